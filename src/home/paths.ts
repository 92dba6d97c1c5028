// Where things are under HANDOFF_HOME. `status` imports this, so it must stay quick to load.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';

/** A file in the state folder that says it has been moved from its old place on macOS. */
export const MOVED_MARK = 'moved';

export const macHomes = () => ({
  old: join(homedir(), 'Library/Application Support/handoff'),
  current: join(homedir(), '.local/share/handoff'),
});

export function homeFolder(): string {
  const named = process.env.HANDOFF_HOME && resolve(process.env.HANDOFF_HOME);
  if (process.platform !== 'darwin') return named || resolve(envPaths('handoff', { suffix: '' }).data);
  const { old, current } = macHomes();
  // An installed launchd agent goes on naming the old folder.
  if (named && named !== old) return named;
  return existsSync(join(current, MOVED_MARK)) || !(named || existsSync(old)) ? current : old;
}

/** Fetched programs, shared by every home. */
export function toolsFolder(): string {
  return join(envPaths('handoff', { suffix: '' }).cache, 'tools');
}

export const loopsFolder = (): string => join(homeFolder(), 'loops');

/** `handoff check` keeps a folder here for each checkout. */
export const checksFolder = (): string => join(homeFolder(), 'checks');

/** No loop's id is like this, since those end in a hyphen and eight digits. */
export const isCheckId = (id: string): boolean => /^check_[0-9a-f]+$/.test(id);

/** What the trials of loops have built and fetched, for later workspaces and loops to start from. */
export const cachesFolder = (): string => join(homeFolder(), 'caches');

/** Folders that are being deleted. */
export const trashFolder = (): string => join(homeFolder(), 'trash');

export function loopPaths(loopId: string) {
  const root = join(isCheckId(loopId) ? checksFolder() : loopsFolder(), loopId);
  return {
    root,
    identity: join(root, 'identity.json'),
    /** The owner's PATH and key, readable by the owner alone. */
    environment: join(root, 'environment.json'),
    /** What gh and git need to act for the loop, which may include a token. Readable by the owner alone. */
    githubLogin: join(root, 'github-login.json'),
    snapshot: join(root, 'status.json'),
    /** An empty file, which tells a loop that has lost its snapshot from a launch that failed. */
    launched: join(root, 'launched'),
    /** Working hours, a timed resume and recurrence. */
    timetable: join(root, 'timetable.json'),
    ledger: join(root, 'ledger.jsonl'),
    repository: join(root, 'repository.git'),
    /** Where the owner's repository is. */
    origin: join(root, 'repository.git', 'origin.json'),
    workspaces: join(root, 'workspaces'),
    packageCache: join(root, 'cache'),
    /** One folder of journal segments for each pass. */
    passes: join(root, 'passes'),
    /** Cached embeddings for `retrieve`. */
    index: join(root, 'index'),
    /** Results and logs of gates. */
    gates: join(root, 'gates'),
    /** How long each gate takes, and what it leaves for later ones. */
    measures: join(root, 'gates', 'measured'),
    /** Cached failing results are valid only while this file is unchanged. */
    gateEpoch: join(root, 'gates', 'epoch'),
    /** A line for each commit on which an item was gated, by which `logs` finds an item's gates. */
    candidates: join(root, 'candidates.log'),
  };
}

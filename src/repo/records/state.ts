// A loop's state as it is kept outside Temporal: the doc set, and the snapshot from which `status` is read.
import { LRUCache } from 'lru-cache';
import { FORMAT } from '../../format.ts';
import type { Snapshot } from '../../home/snapshot.ts';
import { docFiles, parseState, storedState } from '../../loop/doc-set/files.ts';
import { migrate } from '../../loop/doc-set/migration.ts';
import { textsOf } from '../../loop/doc-set/text-refs.ts';
import type { Loop } from '../../loop/schema/loop.ts';
import { doneText } from '../../loop/state/items.ts';
import { statusOf } from '../../loop/status/status.ts';
import type { Repository } from '../repository.ts';
import { readDocs } from './doc-set.ts';
import { getText, putText, readerOf } from './texts.ts';

/** The loop as it was last recorded, checked and in today's format. Null if it has no doc set. */
export async function recordedLoop(repo: Repository): Promise<Loop | null> {
  const files = await readDocs(repo);
  if (!files) return null;
  const stored = storedState(files);
  if (stored.version === FORMAT) return parseState(stored);
  return migrate(stored, { get: (ref) => getText(repo, ref), put: (value) => putText(repo, value) });
}

/** By repository: the state that this process last wrote or read, which the next record will patch. */
const latest = new LRUCache<string, { docs: string; loop: Loop }>({ max: 200 });

export const rememberState = (repo: Repository, docs: string, loop: Loop): void =>
  void latest.set(repo.instance, { docs, loop });

/** The state exactly as the workflow had it. `docs` is a commit that the workflow names, so it needs no checking. */
export async function stateAt(repo: Repository, docs: string): Promise<Loop> {
  const known = latest.get(repo.instance);
  if (known?.docs === docs) return known.loop;
  const loop = storedState((await readDocs(repo, docs)) ?? {});
  rememberState(repo, docs, loop);
  return loop;
}

/** On a pool, the snapshot is a file of the doc set. */
export const SNAPSHOT_FILE = 'status.json';

export async function recordingOf(repo: Repository, loop: Loop) {
  const texts = textsOf(loop);
  const read = await readerOf(repo, texts);

  /** A record that succeeds ends any run of failed ones, so they are left out unless given. */
  function snapshot(lag: string | null = null, records: Loop['faults']['records'] = null): Snapshot {
    const { revision, receipts } = loop;
    const writtenAt = Date.now();
    const status = { ...statusOf({ ...loop, faults: { ...loop.faults, records } }, read, writtenAt), lag };
    return { version: FORMAT, revision, writtenAt, receipts, status };
  }

  function docs(lag: string | null = null) {
    const forMirrors = loop.config.remote && { [SNAPSHOT_FILE]: JSON.stringify(snapshot(lag)) };
    const message = `Record ${doneText(loop)} (${loop.phase.is})`;
    return { files: { ...docFiles(loop, read), ...forMirrors }, texts, message };
  }
  return { snapshot, docs };
}

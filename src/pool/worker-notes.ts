// The notes are what workers need from the owner's machine: git identity, ignore rules, hooks and timetable. They are
// one JSON file on a ref of its own.

import { existsSync } from 'node:fs';
import { mkdir, rename, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { assertKnownFormat, FORMAT } from '../format.ts';
import { writeAtomically } from '../home/files.ts';
import { writeTimetable } from '../home/loop-files.ts';
import { loopPaths } from '../home/paths.ts';
import type { Timetable } from '../loop/state/timetable.ts';
import { TextSettings } from '../repo/checkout/git-settings.ts';
import { COMMIT_EVENTS } from '../repo/checkout/hooks.ts';
import { commitTree } from '../repo/commits.ts';
import { readFileAt } from '../repo/files.ts';
import { editTree, objectId } from '../repo/git/objects.ts';
import { ownerGit } from '../repo/git/run.ts';
import { NOTES, readRef } from '../repo/refs.ts';
import { changeOrigin, type Repository, setGitSettings } from '../repo/repository.ts';
import { removeFolder } from '../repo/workspace/folders.ts';
import type { PackedHooks } from '../verify/gates/hook-files.ts';
import { fetchRefs, type Mirror, swapRefs, withTransferLock } from './transport.ts';

const FILE = 'notes.json';

/** A path in the working tree or in .git/hooks. A file elsewhere in .git could make the worker's git run a command. */
const HookPath = z.string().regex(/^(\.git\/hooks\/)?((?!(\.\.|\.git)(\/|$))[^/]+(\/|$))+$/i);

const Hooks = z.object({
  run: z.partialRecord(z.enum(COMMIT_EVENTS), HookPath),
  named: z.array(z.object({ name: z.enum(COMMIT_EVENTS), command: z.string() })).optional(),
  files: z.record(HookPath, z.string()),
});

const Notes = z.object({
  version: z.number(),
  author: z.object({ name: z.string(), email: z.string() }),
  ignoreRules: z.string(),
  text: TextSettings.prefault({}),
  hooks: Hooks,
  /** Changes when the owner asks for red gates to be run again. */
  epoch: z.string(),
  timetable: z.custom<Timetable>(),
});
type Notes = Omit<z.infer<typeof Notes>, 'version'>;

async function readNotes(repo: Mirror, commit: string): Promise<Notes> {
  const stored = JSON.parse((await readFileAt(repo, commit, FILE)) ?? '{}');
  assertKnownFormat(`Loop ${repo.loopId} on ${repo.remote.key}`, stored);
  return Notes.parse(stored);
}

export async function commitNotes(repo: Repository, notes: Notes, parent: string): Promise<string> {
  const content = Buffer.from(JSON.stringify({ ...notes, version: FORMAT }));
  const tree = await editTree(repo, null, [{ path: FILE, content }]);
  return commitTree(repo, { tree, parents: [parent], message: 'Notes for the workers' });
}

export async function changeNotes(repo: Mirror, change: (notes: Notes) => Partial<Notes>): Promise<void> {
  const swap = async () => {
    await fetchRefs(repo);
    const from = await readRef(repo, NOTES);
    if (!from) return;
    const notes = await readNotes(repo, from);
    const to = await commitNotes(repo, { ...notes, ...change(notes) }, from);
    await swapRefs(repo, [{ ref: NOTES, from, to }]);
  };
  // Tried twice, because another machine may have changed the notes meanwhile.
  const retry = (error: Error) =>
    /stale info|cannot lock ref/.test(error.message) ? swap() : Promise.reject(error);
  await withTransferLock(repo, () => swap().catch(retry));
}

/** Writes each note where the engine reads it. A machine with a checkout keeps its own identity, rules and hooks. */
export async function applyNotes(repo: Mirror, commit: string): Promise<void> {
  const { author, ignoreRules, text, hooks, epoch, timetable } = await readNotes(repo, commit);
  await writeTimetable(repo.loopId, timetable);
  if (repo.ownerGitDir) return;
  const { gates, gateEpoch } = loopPaths(repo.loopId);
  await mkdir(gates, { recursive: true });
  await writeAtomically(gateEpoch, epoch);
  await writeAtomically(join(repo.gitDir, 'info', 'exclude'), ignoreRules);
  await setGitSettings(repo, { text, lfs: false, filters: {} });
  await changeOrigin(repo, { author, hooks: await layOutHooks(repo, hooks) });
}

/** A stand-in for the owner's checkout, which holds nothing but their hooks. */
async function layOutHooks(repo: Mirror, hooks: PackedHooks): Promise<string> {
  const version = objectId(repo, 'blob', Buffer.from(JSON.stringify(hooks)));
  const folder = join(loopPaths(repo.loopId).root, 'hooks', version);
  if (existsSync(folder)) return folder;
  const draft = `${folder}.new`;
  await removeFolder(draft);
  await mkdir(join(draft, '.git', 'hooks'), { recursive: true });
  await ownerGit(draft, ['init', '--quiet', '--template=']);
  await ownerGit(draft, ['config', 'core.hooksPath', '.git/hooks']);
  for (const [at, { name, command }] of (hooks.named ?? []).entries()) {
    await ownerGit(draft, ['config', `hook.${at}.event`, name]);
    await ownerGit(draft, ['config', '--', `hook.${at}.command`, command]);
  }
  for (const [path, content] of Object.entries(hooks.files)) {
    await mkdir(dirname(join(draft, path)), { recursive: true });
    await writeFile(join(draft, path), content, { encoding: 'base64', mode: 0o700 });
  }
  for (const [name, path] of Object.entries(hooks.run))
    if (path !== `.git/hooks/${name}`)
      await symlink(join('..', '..', path), join(draft, '.git', 'hooks', name));
  await rename(draft, folder);
  return folder;
}

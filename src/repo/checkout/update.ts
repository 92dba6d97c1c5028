// Fast-forwards a branch that is checked out, all or nothing. Git writes the files, then the index, then the ref, and
// undoes nothing if it fails on the way. So a journal names the move until it is either complete or rolled back.
import { lstat, readFile, readlink, realpath, rm, rmdir, statfs, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '../../errors.ts';
import { readIfPresent } from '../../home/files.ts';
import { listed } from '../../text.ts';
import { foldersOf } from '../git/objects.ts';
import { configArgs, nulFields, ownerGit } from '../git/run.ts';
import { asUserError } from './checkout.ts';

type Move = { worktree: string; from: string; to: string };

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const journalOf = async (worktree: string) =>
  (await ownerGit(worktree, ['rev-parse', '--path-format=absolute', '--git-path', 'HANDOFF_ACCEPT'])).text;

const headOf = async (worktree: string) => (await ownerGit(worktree, ['rev-parse', 'HEAD'])).text;

async function changedPaths({ worktree, from, to }: Move, filter = 'ADMT'): Promise<string[]> {
  const args = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', `--diff-filter=${filter}`, from, to];
  return nulFields((await ownerGit(worktree, args)).text);
}

/** Null unless a file or a link is there. It never follows a link, which could lead out of the worktree. */
async function entryAt(worktree: string, path: string) {
  const file = join(await realpath(worktree), path);
  if ((await realpath(dirname(file)).catch(() => null)) !== dirname(file)) return null;
  const found = await lstat(file).catch(() => null);
  return found && !found.isDirectory() ? { file, isLink: found.isSymbolicLink() } : null;
}

/** The paths of the move that are not as `from` has them. That includes an ignored file where it adds one. */
async function dirtyPaths(move: Move): Promise<string[]> {
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=no', '--ignore-submodules'];
  const { text } = await ownerGit(move.worktree, args).catch(asUserError(`read ${move.worktree}`));
  const dirty = new Set(nulFields(text).map((entry) => entry.slice('XY '.length)));
  for (const path of await changedPaths(move, 'A')) if (await entryAt(move.worktree, path)) dirty.add(path);
  return (await changedPaths(move)).filter((path) => dirty.has(path));
}

/** Git would refuse too, but a roll-back must know that whatever it finds in these paths is not the owner's. */
export async function assertNoOverwrite(move: Move): Promise<void> {
  await rollBack(move.worktree);
  const dirty = await dirtyPaths(move);
  if (dirty.length === 0) return;
  const why = `Accepting would overwrite uncommitted work in ${listed(dirty)}. So nothing was changed.`;
  throw new UserError(
    `${why} Commit it, or put it aside with "git stash --include-untracked", and accept again.`,
  ).orWithoutFlags(`${why} Commit it or put it aside, and accept again.`);
}

/** Whether git left the file so: absent, or all or the start of one of its versions. Else the owner has edited it since. */
async function isLeftByGit({ worktree, from, to }: Move, path: string): Promise<boolean> {
  const entry = await entryAt(worktree, path);
  if (!entry) return true;
  const content = await (entry.isLink ? readlink(entry.file, 'buffer') : readFile(entry.file));
  for (const commit of [to, from]) {
    const shown = await ownerGit(worktree, ['cat-file', '--filters', `${commit}:${path}`], {
      okCodes: [128],
    });
    if (shown.code === 0 && content.equals(shown.bytes.subarray(0, content.length))) return true;
  }
  return false;
}

/** Undoes the move in the journal, if there is one and the branch never got there. */
async function rollBack(worktree: string): Promise<void> {
  const journal = await journalOf(worktree);
  const [from, to] = readIfPresent(journal)?.split(' ') ?? [];
  if (from && to && from === (await headOf(worktree))) {
    const move = { worktree, from, to };
    const paths: string[] = [];
    for (const path of await dirtyPaths(move)) if (await isLeftByGit(move, path)) paths.push(path);
    // Deleting comes first, because it makes room on a full disk.
    const added = new Set(await changedPaths(move, 'A'));
    for (const path of paths) {
      const entry = await entryAt(worktree, path);
      if (entry) await rm(entry.file);
      const folders = entry && added.has(path) ? foldersOf(path).reverse() : [];
      for (const folder of folders) await rmdir(join(worktree, folder)).catch(() => {});
    }
    const forEach = async (args: string[], some: string[]) =>
      some.length > 0 &&
      ownerGit(worktree, ['--literal-pathspecs', ...args], { input: some.join('\0') }).catch(
        asUserError(`undo an unfinished accept in ${worktree}. Fix this, and accept again to finish it`),
      );
    // The files do not wait for the index, which may be locked or too large to write.
    const kept = paths.filter((path) => !added.has(path));
    await forEach(['checkout-index', '--force', '-z', '--stdin'], kept).catch(() => {});
    const listedPaths = ['--pathspec-from-file=-', '--pathspec-file-nul'];
    const left = new Set(await dirtyPaths(move));
    await forEach(
      ['reset', '--quiet', from, ...listedPaths],
      paths.filter((path) => left.has(path)),
    );
    await forEach(
      ['checkout-index', '--force', '--index', '-z', '--stdin'],
      kept.filter((path) => left.has(path)),
    );
  }
  await rm(journal, { force: true });
}

async function isFull(folder: string): Promise<boolean> {
  const { bavail, bsize } = await statfs(folder);
  return bavail * bsize < 2 ** 20;
}

/** `settings` are git's, for the merge. */
export async function updateCheckout(move: Move, settings: string[]): Promise<void> {
  const { worktree, from, to } = move;
  await assertNoOverwrite(move);
  // Ctrl-C ends git at once, and this process only after the roll-back.
  let interrupt: NodeJS.Signals | undefined;
  const defer = (signal: NodeJS.Signals) => {
    interrupt = signal;
  };
  for (const signal of SIGNALS) process.on(signal, defer);
  try {
    await writeFile(await journalOf(worktree), `${from} ${to}`, { flush: true }).catch((error: Error) => {
      throw new UserError(`Could not write in ${worktree}, so nothing was changed: ${error.message}`);
    });
    const flags = ['--ff-only', '--no-autostash', '--no-overwrite-ignore', '--no-verify-signatures'];
    await ownerGit(worktree, [...configArgs(settings), 'merge', '--quiet', ...flags, to]).catch(
      async (error) => {
        if ((await headOf(worktree)) === to) return;
        // Git says only "unable to write file".
        const cure = (await isFull(worktree)) ? '. The disk is full: make room, and accept again' : '';
        asUserError(`update ${worktree}, and nothing was changed${cure}`)(error);
      },
    );
  } finally {
    await rollBack(worktree).finally(() => {
      for (const signal of SIGNALS) process.off(signal, defer);
      if (interrupt) process.kill(process.pid, interrupt);
    });
  }
}

// Brings the owner's hooks, and the programs that they name, within reach of a sandbox.
import { cp, readdir, readFile, readlink, realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { isProgram } from '../../home/tools.ts';
import { type CommitEvent, commitHooks, type Hook } from '../../repo/checkout/hooks.ts';
import { isWithin, readTextOrEmpty, realPathOf } from '../../sandbox/files/paths.ts';
import { disposableTemp } from '../../sandbox/files/temp.ts';
import type { CommandGrants } from '../../sandbox/shell.ts';
import { copyGrantedFiles, findGrantedFiles } from '../workbench/granted-files.ts';

export type PackedHooks = {
  /** Hook → the file that is run. */
  run: Partial<Record<CommitEvent, string>>;
  /** The hooks that git's settings name. */
  named?: { name: CommitEvent; command: string }[] | undefined;
  /** Path → content, in base64. */
  files: Record<string, string>;
};

/** The owner's hooks and the files that they need, packed for a pool's workers. */
export async function packHooks(checkout: string, isStandIn = false): Promise<PackedHooks> {
  await using temp = await disposableTemp();
  const all = await commitHooks(checkout, isStandIn);
  const hooks: PackedHooks = { run: {}, named: all.filter((hook) => 'command' in hook), files: {} };
  for (const { name, path } of all.filter((hook) => 'path' in hook))
    hooks.run[name] = (await placeHook(checkout, temp.path, path)).path;
  for (const path of await readdir(temp.path, { recursive: true })) {
    if (!path.endsWith('.sample') && (await stat(join(temp.path, path))).isFile())
      hooks.files[path] = await readFile(join(temp.path, path), 'base64');
  }
  return hooks;
}

/** Copies the owner's hook to the same place in the workspace, because hooks find their files from their own path. */
export async function placeHook(checkout: string, workspace: string, hook: string) {
  const [root, real] = await Promise.all([realpath(checkout), realpath(hook)]);
  const path = relative(root, real);
  if (!inWorkingTree(root, real)) {
    const filter = (source: string) => isOwners(root, source);
    await cp(dirname(hook), join(workspace, '.git/hooks'), { recursive: true, dereference: true, filter });
    return { path: join('.git/hooks', basename(hook)), copied: [] };
  }
  // Husky has an untracked folder named "_". Since version 9, the hook is a stub in it that runs the script above.
  const folder = basename(dirname(path)) === '_' ? dirname(dirname(path)) : dirname(path);
  const husky = basename(folder) === '.husky' || folder !== dirname(path) ? ['_', basename(path)] : [];
  const files = await findGrantedFiles(root, [path, ...husky.map((name) => join(folder, name))]);
  await copyGrantedFiles(root, workspace, files);
  return { path, copied: files.map((file) => file.path) };
}

const inWorkingTree = (root: string, path: string): boolean =>
  isWithin(root, path) && !relative(root, path).split(sep).includes('.git');

/** False for a symlink through the working tree and out again, which may be an agent's, from the loop's branch. */
async function isOwners(root: string, source: string): Promise<boolean> {
  const real = await realpath(source).catch(() => null);
  const link = await readlink(source).catch(() => basename(source));
  const target = resolve(await realpath(dirname(source)), link);
  return real !== null && (!inWorkingTree(root, target) || inWorkingTree(root, real));
}

/** Where `pre-commit install` and `lefthook install` record their own program, which need not be on PATH. */
const PYTHON = /^INSTALL_PYTHON='?(\/[^'\n]+)/m;
const LEFTHOOK = /^ *elif "?(\/.+\/lefthook)"? -h /m;
/** The words of a command that may be a script's path. */
const PATHS = /(?<=^|[\s"'])(~|\$HOME)?\/[^\s"';|&]+/g;

/** Read access to the programs that a hook names. A hook in the working tree gets none: an agent may have written it. */
export function programsOf(checkout: string, hook: Hook, home = homedir()): CommandGrants {
  const readable = (paths: string[]) => paths.filter(isProgram).map((path) => `${path}:ro`);
  if ('command' in hook) {
    const paths = hook.command.match(PATHS) ?? [];
    return { paths: readable(paths.map((path) => path.replace(/^[^/]+/, () => home))) };
  }
  if (inWorkingTree(realPathOf(checkout), realPathOf(hook.path))) return {};
  const script = readTextOrEmpty(hook.path);
  const python = PYTHON.exec(script)?.[1];
  return {
    paths: readable(LEFTHOOK.exec(script)?.slice(1) ?? []),
    programs: python ? [dirname(python)] : [],
  };
}

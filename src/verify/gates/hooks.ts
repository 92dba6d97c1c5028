// The owner's commit hooks, run as git would run them, but in the sandbox.
import { cp, readdir, readFile, readlink, realpath, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { commitHooks } from '../../repo/checkout/checkout.ts';
import { readCommit } from '../../repo/commits.ts';
import { isWithin } from '../../sandbox/files/paths.ts';
import { disposableTemp } from '../../sandbox/files/temp.ts';
import { quoted } from '../../sandbox/processes/command.ts';
import { listed } from '../../text.ts';
import { copyGrantedFiles, findGrantedFiles } from '../workbench/granted-files.ts';
import { failuresOf, type Subject, WHOLE_GATE } from './gate.ts';
import type { GateRunner } from './runner.ts';

const MESSAGE_FILE = '.git/COMMIT_EDITMSG';

/** The first hook that rejects the subject as a change staged on `parent`, or that rewrites it. */
export async function runHooks(runner: GateRunner, subject: Subject, parent: string) {
  const { repo } = runner.context;
  const checkout = repo.hooks ?? repo.checkout;
  for (const hook of await commitHooks(checkout)) {
    const bench = await runner.benchAt(subject);
    await bench.workspace.stageOn(parent);
    const { message } = await readCommit(repo, subject.commit);
    // "wx", because a process that an earlier gate left running may have put a symlink there.
    await writeFile(join(bench.workspace.path, MESSAGE_FILE), message, { flag: 'wx' });
    const path = await placeHook(checkout, bench.workspace.path, hook.path);
    const program = /^[\w./-]+$/.test(path) ? `./${path}` : quoted(`./${path}`);
    const command = hook.name === 'commit-msg' ? `${program} ${MESSAGE_FILE}` : program;
    const gate = { name: `${hook.name} hook`, command };
    const result = await runner.execute(subject, bench, gate);
    const rewritten = (await runner.rewritten()).filter((file) => file !== path);
    if (rewritten.length > 0) {
      const note = `It rewrote ${listed(rewritten)}. Make those edits part of the change, so that it has nothing left to do.`;
      return { gate, result, failures: [WHOLE_GATE], note };
    }
    if (!result.green) return { gate, result, failures: failuresOf(result) };
  }
  return null;
}

export type PackedHooks = {
  /** Hook → the file that is run. */
  run: Partial<Record<'pre-commit' | 'commit-msg', string>>;
  /** Path → content, in base64. */
  files: Record<string, string>;
};

/** The owner's hooks and the files that they need, packed for a pool's workers. */
export async function packHooks(checkout: string): Promise<PackedHooks> {
  await using temp = await disposableTemp();
  const hooks: PackedHooks = { run: {}, files: {} };
  for (const { name, path } of await commitHooks(checkout))
    hooks.run[name] = await placeHook(checkout, temp.path, path);
  for (const path of await readdir(temp.path, { recursive: true })) {
    if (!path.endsWith('.sample') && (await stat(join(temp.path, path))).isFile())
      hooks.files[path] = await readFile(join(temp.path, path), 'base64');
  }
  return hooks;
}

/** Copies the owner's hook to the same place in the workspace, because hooks find their files from their own path. */
async function placeHook(checkout: string, workspace: string, hook: string): Promise<string> {
  const [root, real] = await Promise.all([realpath(checkout), realpath(hook)]);
  const path = relative(root, real);
  if (!inWorkingTree(root, real)) {
    const filter = (source: string) => isOwners(root, source);
    await cp(dirname(hook), join(workspace, '.git/hooks'), { recursive: true, dereference: true, filter });
    return join('.git/hooks', basename(hook));
  }
  // Husky's hooks are stubs in an untracked folder named "_", beside the script that they load.
  const files = await findGrantedFiles(root, [basename(dirname(path)) === '_' ? dirname(path) : path]);
  await copyGrantedFiles(root, workspace, files);
  return path;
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

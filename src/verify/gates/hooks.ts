// The owner's commit hooks, run as git would run them, but in the sandbox.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { commitHooks, type Hook } from '../../repo/checkout/hooks.ts';
import { commitTree, overlay, readCommit, treeOf } from '../../repo/commits.ts';
import { changedFiles, pathsOf } from '../../repo/diff.ts';
import { listed, shellQuote } from '../../text.ts';
import type { RunContext } from '../workbench/workbench.ts';
import type { GateFailure } from './failure.ts';
import { failuresOf, type Gate, type Subject, WHOLE_GATE } from './gate.ts';
import { placeHook, programsOf } from './hook-files.ts';
import type { GateRunner } from './runner.ts';

const MESSAGE_FILE = '.git/COMMIT_EDITMSG';
const ARGUMENTS = {
  'pre-commit': '',
  'prepare-commit-msg': ` ${MESSAGE_FILE} message`,
  'commit-msg': ` ${MESSAGE_FILE}`,
};
/** Hooks refuse commits on these, and the loop does not commit on them. */
const SHARED_BRANCH = /^(main|master|trunk|dev(elop(ment)?)?|next|stable|staging|prod(uction)?|release.*)$/;
/** Lefthook's script prints this and exits 0, having checked nothing. */
const NO_LEFTHOOK = "Can't find lefthook in PATH";

export const MESSAGE_REFUSED =
  'It refused the commit message. Report a `subject` and `body` that it accepts.';

export const hooksOf = async ({ repo, settings }: RunContext): Promise<Hook[]> =>
  settings.hooks === false ? [] : commitHooks(repo.hooks ?? repo.checkout, repo.hooks !== undefined);

/** A commit, seen as a change that is staged on `parent`. `branch` is the loop's base branch. */
export type Staged = { subject: Subject; parent: string; branch: string | null };

/** Runs one hook. `edited` reads the message as the hook left it. */
export async function runHook(runner: GateRunner, staged: Staged, hook: Hook, message: string) {
  const { repo, environment, signal, gateTimeoutMs: timeoutMs } = runner.context;
  const workbench = await runner.workbenchAt(staged.subject);
  const { workspace, shell } = workbench;
  const run = async (command: string) => (await shell.run(command, { timeoutMs, signal })).output;
  await workspace.stageOn(staged.parent);
  // "wx", because a process that an earlier gate left running may have put a symlink there.
  await writeFile(join(workspace.path, MESSAGE_FILE), message, { flag: 'wx' });
  const placed =
    'path' in hook ? await placeHook(repo.hooks ?? repo.checkout, workspace.path, hook.path) : null;
  // Hooks check the branch's name, and copy a ticket from it.
  if (staged.branch && !SHARED_BRANCH.test(staged.branch))
    await run(`git branch -M -- ${shellQuote(staged.branch)}`);
  const program = 'command' in hook ? hook.command : shellQuote(`./${placed?.path}`);
  const gate: Gate = {
    name: `${hook.name} hook`,
    command: program + ARGUMENTS[hook.name],
    env: {
      // Many hooks do nothing in CI.
      CI: '',
      GIT_AUTHOR_NAME: repo.author.name,
      GIT_AUTHOR_EMAIL: repo.author.email,
    },
    // A pool's hooks come from another machine, so they get none of the worker's files.
    extra: repo.hooks ? {} : programsOf(repo.checkout, hook, environment.HOME),
  };
  const ran = await runner.execute(staged.subject, workbench, gate);
  const result = {
    ...ran,
    rewrote: [],
    ...(ran.output.includes(NO_LEFTHOOK) && { green: false, exitCode: 127 }),
  };
  return {
    gate,
    result,
    copied: placed?.copied ?? [],
    edited: () => run(`cat ${MESSAGE_FILE}`),
    run,
    workbench,
  };
}

/** The subject with `paths` as they are in `tree`. */
export async function restaged(runner: GateRunner, staged: Staged, tree: string, paths: string[]) {
  const { repo } = runner.context;
  if (paths.length === 0) return staged;
  const overlaid = await overlay(repo, { onto: staged.subject.commit, from: tree, paths });
  const shape = { ...(await readCommit(repo, staged.subject.commit)), tree: await treeOf(repo, overlaid) };
  return { ...staged, subject: { ...staged.subject, commit: await commitTree(repo, shape) } };
}

/**
 * Runs a pre-commit hook, and takes what it rewrote into the change: the change's own files, and any that it staged.
 * If it failed, the other tracked files count too, as the owner would add those before they tried again.
 */
export async function runPreCommit(runner: GateRunner, staged: Staged, hook: Hook) {
  const { repo } = runner.context;
  const { gate, result, copied, run, workbench } = await runHook(runner, staged, hook, '');
  const { tree } = await workbench.snapshot();
  const changes = result.end === 'exit' ? await changedFiles(repo, staged.subject.commit, tree) : [];
  if (changes.length === 0) return { gate, result, rewritten: [], staged };
  const index = await run('git -c core.quotePath=false diff --cached --name-only --no-renames');
  const tracked = changes.flatMap(({ status, oldPath }) => (status === 'added' ? [] : [oldPath]));
  const taken = new Set([...index.split('\n'), ...(result.green ? [] : tracked)]);
  const rewritten = [...new Set(pathsOf(changes))].filter(
    (path) => taken.has(path) && !copied.includes(path),
  );
  return { gate, result, rewritten, staged: await restaged(runner, staged, tree, rewritten) };
}

/** The first hook that rejects the change, or that has something left to rewrite. */
export async function runHooks(runner: GateRunner, staged: Staged): Promise<GateFailure | null> {
  for (const hook of await hooksOf(runner.context)) {
    if (hook.name === 'pre-commit') {
      const { gate, result, rewritten, staged: next } = await runPreCommit(runner, staged, hook);
      // A hook that stamps every commit, with a date or a counter, always has something to rewrite.
      const stamps = async () =>
        result.green && (await runPreCommit(runner, next, hook)).rewritten.length > 0;
      if (rewritten.length > 0 && !(await stamps())) {
        const note = `It rewrote ${listed(rewritten)}. Make those edits part of the change, so that it has nothing left to do.`;
        return { gate, result, failures: [WHOLE_GATE], note };
      }
      if (!result.green) return { gate, result, failures: failuresOf(result) };
    } else if (hook.name === 'commit-msg') {
      const { message } = await readCommit(runner.context.repo, staged.subject.commit);
      const { gate, result } = await runHook(runner, staged, hook, message);
      const note = `${MESSAGE_REFUSED} It was:\n${message.trim()}`;
      if (!result.green) return { gate, result, failures: failuresOf(result), note };
    }
  }
  return null;
}

// What happens to the owner's own change when they commit it. An item's goes through it before inspection and the gates.
import type { Checks } from '../../loop/schema/texts.ts';
import type { Hook } from '../../repo/checkout/hooks.ts';
import { treeOf } from '../../repo/commits.ts';
import { changedFiles } from '../../repo/diff.ts';
import { subjectOf } from '../gates/gate.ts';
import { restaged, runPreCommit, type Staged } from '../gates/hooks.ts';
import { GateRunner } from '../gates/runner.ts';
import type { RunContext } from '../workbench/workbench.ts';
import { type Draft, submitMessage, wordings } from './message.ts';

/** A chain of formatters that stops at the first rewrite needs one round for each. */
const MOST_ROUNDS = 4;

/** Runs the formatter. Only the change's own files are kept, so that an old lapse elsewhere stays out of it. */
export async function runFormatter(runner: GateRunner, staged: Staged, command: string) {
  const { repo } = runner.context;
  const { subject, parent } = staged;
  const workbench = await runner.workbenchAt(subject);
  await workbench.workspace.stageOn(parent);
  const gate = { name: 'format', command };
  const result = await runner.execute(subject, workbench, gate);
  const own = new Set((await changedFiles(repo, parent, subject.commit)).map(({ path }) => path));
  const paths = result.end === 'exit' ? (result.rewrote ?? []).filter((path) => own.has(path)) : [];
  return { gate, result, staged: await restaged(runner, staged, (await workbench.snapshot()).tree, paths) };
}

type DraftCommit = { commit: string; base: string; branch: string | null; checks: Checks; hooks: Hook[] };

/** The tree and the message to commit. Nothing is refused here: verification runs the hooks again, and judges. */
export async function prepareCommit(context: RunContext, change: DraftCommit, draft: Draft) {
  const { checks, hooks } = change;
  await using runner = new GateRunner(context, 'gate');
  let staged: Staged = {
    subject: subjectOf(change.commit, checks),
    parent: change.base,
    branch: change.branch,
  };
  if (checks.format) staged = (await runFormatter(runner, staged, checks.format)).staged;
  for (const hook of hooks.filter(({ name }) => name === 'pre-commit')) {
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const ran = await runPreCommit(runner, staged, hook);
      staged = ran.staged;
      if (ran.result.green || ran.rewritten.length === 0) break;
    }
  }
  const tree = await treeOf(context.repo, staged.subject.commit);
  const messages = await wordings(context.repo, draft, staged);
  for (const wording of messages) {
    const { message, refusal } = await submitMessage(runner, staged, hooks, wording);
    if (!refusal) return { tree, message };
  }
  return { tree, message: messages[0] ?? '' };
}

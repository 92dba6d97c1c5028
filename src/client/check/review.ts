// `handoff check --review`: a loop's review, of a change that no loop made.

import { rm } from 'node:fs/promises';
import { openJournal } from '../../agents/journal/journal.ts';
import { UserError } from '../../errors.ts';
import { passPath } from '../../home/loop-files.ts';
import { loopPaths } from '../../home/paths.ts';
import { newCharter } from '../../loop/phases/begin.ts';
import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { Checks, Mutants } from '../../loop/schema/texts.ts';
import { budgetOf, configOf, timeoutsOf } from '../../loop/state/limits.ts';
import { passFolder } from '../../loop/state/names.ts';
import { NO_USAGE } from '../../loop/state/usage.ts';
import { backgroundOf } from '../../passes/background.ts';
import { SetbackError, withLogins } from '../../passes/conversation.ts';
import { reviewChange } from '../../passes/review.ts';
import { treeOf } from '../../repo/commits.ts';
import { changedFiles, pathsOf } from '../../repo/diff.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import { fenced, paragraphs } from '../../text.ts';
import { sanitize } from '../../verify/workbench/sanitize.ts';
import type { RunContext } from '../../verify/workbench/workbench.ts';

const GOAL = 'Check a branch that was written outside any loop. Only its commit messages say what it is for.';

type ChangeToReview = Record<'commit' | 'parent' | 'messages', string> & {
  item: ItemSpec;
  mutants: Mutants;
  checks: Checks;
};

export type Reviewer = Awaited<ReturnType<typeof openReviewer>>;

/** The repository's instructions to agents are read from `base`, since a branch must not brief its own reviewer. */
export async function openReviewer(opened: RunContext, base: string) {
  const context = await withLogins(opened);
  const { repo, settings, environment } = context;
  const { loopId: loop } = repo;
  // Each check has the whole budget.
  const { ledger, passes } = loopPaths(loop);
  await Promise.all([ledger, passes].map((path) => rm(path, { recursive: true, force: true })));
  const config = configOf(settings);
  const budget = budgetOf({ config, raisedBudget: {}, items: [], usage: NO_USAGE });
  const limits = {
    budget,
    spent: NO_USAGE,
    deadline: Date.now() + budget.time,
    timeouts: timeoutsOf({ config, trial: { ms: 0 } }),
  };
  let count = 0;

  async function review(change: ChangeToReview, earlierTests: string[]) {
    const { commit, parent, item, mutants, checks } = change;
    const folder = passPath(loop, passFolder(++count, 'review', item.id));
    const journal = await openJournal(folder, 'check', 1, redactor(environment));
    const input = { loop, tip: base, checks, ...limits };
    const pass = { ...context, onCommand: undefined, input, role: 'review' as const, item: item.id, journal };
    const background = await backgroundOf(pass, {
      charter: newCharter({ goal: GOAL }),
      verdicts: [],
      atHand: pathsOf(await changedFiles(repo, parent, commit)).join(' '),
    });
    const work = { base: parent, commit, tree: await treeOf(repo, commit) };
    const history = { attempts: [], unproven: false, earlierTests, droppedTests: [], isMerge: false };
    return reviewChange(pass, background, {
      work,
      item,
      mutants,
      summary: change.messages,
      ...history,
    }).catch((error) => {
      throw error instanceof SetbackError
        ? new UserError(`The review failed. ${sanitize(context, error.message)}`)
        : error;
    });
  }

  return async (change: ChangeToReview) => {
    const first = await review(change, []);
    // As in a loop, the reviewer is told once that its test is no objection.
    const verdict = first.is === 'unfounded' ? await review(change, [first.why]) : first;
    if (verdict.is === 'silent') throw new UserError(sanitize(context, verdict.detail));
    if (verdict.is !== 'changes') return verdict;
    const detail = paragraphs(verdict.detail, verdict.test && fenced(verdict.test.text));
    return { ...verdict, detail: sanitize(context, detail, 20_000) };
  };
}

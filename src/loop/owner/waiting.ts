// Why a loop stands still: its waits, and what follows from the rest of its state.
import type { Loop, Wait } from '../schema/loop.ts';
import { readyItems } from '../state/items.ts';
import { jobsOf } from '../state/jobs.ts';
import { spentBudget } from '../state/limits.ts';
import { isOver } from '../state/phases.ts';
import { pullRequestObstacle } from '../state/pull-request.ts';
import { openQuestions } from '../state/questions.ts';
import { endOf, hasWait, isFault } from '../state/waits.ts';

const MOST_FAILED_RECORDS = 3;

export type WaitReason =
  | Exclude<Wait, { is: 'branchCheck' }>
  | { is: 'cannotRecord'; error: string }
  | { is: 'budgetSpent' | 'pullRequest'; text: string }
  | { is: 'questions'; count: number };

/** The one that lasts longest comes first. */
export const faultsOf = ({ waits }: Loop) =>
  waits.filter(isFault).sort((a, b) => Number(endOf(a) < endOf(b)) - Number(endOf(b) < endOf(a)));

/** Empty if the loop is not waiting. */
export function reasonsToWait(loop: Loop, now: number): WaitReason[] {
  if (isOver(loop)) return [];
  if (hasWait(loop, 'paused')) return [{ is: 'paused' }];
  if (hasWait(loop, 'ruleFailed')) return faultsOf(loop);
  if (loop.phase.is === 'signoff') return [];
  if (hasWait(loop, 'offHours')) return [{ is: 'offHours' }];
  if (jobsOf(loop).length > 0) return [];
  if (hasWait(loop, 'branchCheck')) return cannotRecord(loop);
  const reasons = [...faultsOf(loop), ...budgetSpent(loop, now)];
  return reasons.length > 0 ? reasons : [{ is: 'questions', count: openQuestions(loop).length }];
}

/** Why the loop cannot go on without its owner, apart from questions. A wait that ends by itself does not count. */
export function stallOf(loop: Loop, now: number): WaitReason | undefined {
  const [fault] = faultsOf(loop);
  if (fault) return Number.isFinite(endOf(fault)) ? undefined : fault;
  const text = pullRequestObstacle(loop);
  return (
    cannotRecord(loop)[0] ?? budgetSpent(loop, now)[0] ?? (text ? { is: 'pullRequest', text } : undefined)
  );
}

function budgetSpent(loop: Loop, now: number): WaitReason[] {
  const text = loop.phase.is === 'running' && spentBudget(loop, now);
  return text && readyItems(loop).length > 0 ? [{ is: 'budgetSpent', text }] : [];
}

/** A record is what checks the owner's branch, so while records fail, no pass starts and nothing is delivered. */
function cannotRecord(loop: Loop): WaitReason[] {
  const { records } = loop.faults;
  const isStuck = hasWait(loop, 'branchCheck') && records && records.count >= MOST_FAILED_RECORDS;
  return isStuck ? [{ is: 'cannotRecord', error: records.error }] : [];
}

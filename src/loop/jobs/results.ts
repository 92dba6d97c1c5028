// Applies the end of a job, or of a record, to the loop.

import { afterBranchCheck } from '../items/rewrites.ts';
import type { Loop } from '../schema/loop.ts';
import type { ErrorDetails, PassResult, Recorded, Spent } from '../schema/outcomes.ts';
import { updateItem } from '../state/items.ts';
import { allJobsOf, type Job, type PassJob } from '../state/jobs.ts';
import { PASSES_LOGGED } from '../state/limits.ts';
import { shortError } from '../state/sizes.ts';
import { addUsage, totalCost } from '../state/usage.ts';
import { endWaits } from '../state/waits.ts';
import { afterActivityError, afterRuleError, afterSetback, forgetErrors } from './faults.ts';
import { definitionOf } from './table.ts';

/** A job that is not a pass spends nothing. A pass that throws still reports what it spent, if it can. */
export type JobResult =
  | PassResult<{ is: string }>
  | { is: 'ended'; outcome: unknown; spent?: undefined }
  | { is: 'interrupted'; spent?: Spent }
  | ({ is: 'error'; error: string } & ErrorDetails);

/** Never throws. The outcome counts only if the job is still wanted, but what it spent counts either way. */
export function afterJob(loop: Loop, job: Job, result: JobResult, now: number): Loop {
  let next = loop;
  try {
    const isWanted = allJobsOf(loop).some(({ key }) => key === job.key);
    if (result.spent && 'pass' in job) next = charge(loop, job, result, result.spent);
    return isWanted ? applyResult(next, job, result, now) : next;
  } catch (error) {
    // No wait blocks a request or a notification, so those must end, or they would be run again at once.
    const mustEnd = 'request' in job || job.is === 'notify' || job.is === 'fullGates';
    return mustEnd ? afterActivityError(next, job, `${error}`, now) : afterRuleError(next, error);
  }
}

function applyResult(loop: Loop, job: Job, result: JobResult, now: number): Loop {
  switch (result.is) {
    case 'ended': {
      const faults = { ...loop.faults, crashes: undefined, ...('pass' in job && { backoffs: 0 }) };
      const next = { ...loop, faults };
      return definitionOf(job).rule(forgetErrors(next, job), result.outcome, job);
    }
    case 'setback':
      return afterSetback(loop, job, result.setback, now);
    case 'error':
      return afterActivityError(loop, job, result.error, now, result);
    case 'interrupted':
      return loop;
  }
}

function charge(loop: Loop, job: PassJob, result: JobResult, { usage, ...measures }: Spent): Loop {
  const item = 'item' in job ? job.item : null;
  const ending = result.is === 'error' ? 'interrupted' : result.is;
  const outcome = result.is === 'ended' && result.spent ? result.outcome.is : ending;
  const record = { pass: job.pass, role: job.is, item, outcome, ...measures, ...totalCost(usage) };
  const passLog = [...loop.passLog, record].slice(-PASSES_LOGGED);
  const charged = { ...loop, passLog, usage: addUsage(loop.usage, usage) };
  return item ? updateItem(charged, item, (spender) => ({ usage: addUsage(spender.usage, usage) })) : charged;
}

export function afterRecord(loop: Loop, recorded: Loop, found: Omit<Recorded, 'docs'>): Loop {
  const checked = endWaits(loop, (wait) => wait.is === 'branchCheck' && wait.revision <= recorded.revision);
  const next = loop.faults.records ? { ...checked, faults: { ...loop.faults, records: null } } : checked;
  return afterBranchCheck(next, recorded, found);
}

export function afterFailedRecord(loop: Loop, error: string): Loop {
  const records = { count: (loop.faults.records?.count ?? 0) + 1, error: shortError(error) };
  return { ...loop, faults: { ...loop.faults, records } };
}

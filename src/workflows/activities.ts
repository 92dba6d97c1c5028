// How the workflow calls its activities.
import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  CancellationScope,
  proxyActivities,
  rootCause,
  scheduleActivity,
  sleep,
  TimeoutFailure,
  uuid4,
} from '@temporalio/workflow';
import { UserError } from '../errors.ts';
import type { Activities, RunInput } from '../loop/jobs/activities.ts';
import type { JobResult } from '../loop/jobs/results.ts';
import { definitionOf } from '../loop/jobs/table.ts';
import type { Loop, LoopConfig } from '../loop/schema/loop.ts';
import type { ErrorDetails } from '../loop/schema/outcomes.ts';
import type { Job } from '../loop/state/jobs.ts';
import { passQueue, stepQueue } from '../loop/state/names.ts';
import { summaryOf } from './visibility.ts';

type Routing = Pick<LoopConfig, 'remote'> & Partial<Pick<LoopConfig, 'timeouts'>>;

/** A job is tried this often. After that the rules hear of it, so that a step that kills its worker shows. */
const MOST_TRIES = 5;

function optionsFor({ remote, timeouts }: Routing, summary: string, isPass = false): ActivityOptions {
  const { WAIT_CANCELLATION_COMPLETED, TRY_CANCEL } = ActivityCancellationType;
  return {
    summary,
    taskQueue: remote && (isPass ? passQueue : stepQueue)(remote),
    // A result's signature is bound to this id, and the default ids repeat after continue-as-new.
    activityId: uuid4(),
    // A cancelled pass is waited for: it saves its work, and says what it spent.
    cancellationType: isPass ? WAIT_CANCELLATION_COMPLETED : TRY_CANCEL,
    // A dead worker is noticed by its heartbeats. Passes and gates keep their own, shorter, timeouts.
    heartbeatTimeout: remote ? (timeouts?.worker ?? '30s') : '6s',
    startToCloseTimeout: '60d',
    // These retries are for crashes. An activity that keeps throwing gives up by itself.
    retry: { initialInterval: '200ms', maximumInterval: '2s' },
  };
}

/** Good for one call, since it fixes the activity's id. */
export const activities = (routing: Routing, summary: string) =>
  proxyActivities<Activities>(optionsFor(routing, summary));

/** A result that this home did not sign arrives as null. */
export function signed<Result>(result: Result | null | undefined): Result {
  if (result == null) throw new Error('An activity was answered by a worker of another home.');
  return result;
}

export const causeOf = (error: unknown): string =>
  error instanceof ActivityFailure ? `${rootCause(error)}` : Object(error).message;

const isErrorDetails = (detail: unknown): detail is ErrorDetails => 'isLocal' in Object(detail);

/** Never rejects. `input` is called first, and may throw. */
export async function runJob(loop: Loop, job: Job, input: () => object): Promise<JobResult> {
  const scope = CancellationScope.current();
  try {
    const options = optionsFor(loop.config, summaryOf(loop, job), 'pass' in job);
    // A poll waits by being retried.
    if (job.is !== 'poll') options.retry = { ...options.retry, maximumAttempts: MOST_TRIES };
    const result = signed(await scheduleActivity<JobResult>(definitionOf(job).activity, [input()], options));
    return 'pass' in job ? result : { is: 'ended', outcome: result };
  } catch (error) {
    const { cause } = Object(error);
    const details = cause instanceof ApplicationFailure ? cause.details?.find(isErrorDetails) : undefined;
    if (scope.consideredCancelled) return { is: 'interrupted', spent: details?.spent };
    if (cause instanceof TimeoutFailure)
      return {
        is: 'error',
        error: 'Its worker keeps dying or hanging, perhaps for lack of memory.',
        crashed: true,
      };
    return { is: 'error', error: causeOf(error), isLocal: error instanceof UserError, ...details };
  }
}

/**
 * The state comes in pages, so that no payload limits its size. Loading outlasts a full disk or an unreachable remote,
 * but an error that the owner must fix, such as a damaged doc set, fails the run.
 */
export async function loadState(input: RunInput, onError: (error: string) => void) {
  const { id: loop, restart } = input;
  for (let tries = 1; ; tries++) {
    try {
      const docs =
        input.docs ?? signed(await activities(input, 'Recover the state').recover({ loop, restart })).docs;
      for (let json = ''; ; ) {
        const page = signed(
          await activities(input, 'Load the state').load({ loop, docs, offset: json.length }),
        );
        json += page.json;
        if (!page.more) return { json, docs, offHours: page.offHours };
      }
    } catch (error) {
      if (Object(error).cause?.type === 'UserError') throw error;
      onError(causeOf(error));
      await sleep(Math.min(2000 * tries, 60_000), { summary: 'Wait to load the state' });
    }
  }
}

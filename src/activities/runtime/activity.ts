import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import { UserError } from '../../errors.ts';
import type { ErrorDetails, Spent } from '../../loop/schema/outcomes.ts';
import { assertFitsPayload, shortError } from '../../loop/state/sizes.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import { leave } from './benchmark-lock.ts';
import { isMachineFault } from './machine-faults.ts';
import { workerContext } from './worker-context.ts';

const HEARTBEAT_MS = 500;
const HANDOVER_MS = 30_000;
const MOST_ATTEMPTS = 3;

/** By activity: what its attempts have spent so far. */
const spending = new LRUCache<string, ErrorDetails>({ max: 1000 });

/** Remembers what was spent, so that the workflow learns it even if the activity throws. */
export function noteSpent(spent: Spent, ranAgent: boolean): Spent {
  spending.set(Context.current().info.activityId, { spent, ranAgent });
  return spent;
}

/**
 * Heartbeats while `body` runs. An error that retries have not cured goes to the workflow, which tells the owner.
 * With `bestEffort`, `body` runs even if the loop's storage cannot be reached, and nothing that it writes is shared.
 */
export function activity<Input extends { loop: string }, Output>(
  body: (input: Input) => Promise<Output>,
  { bestEffort = false } = {},
) {
  return async (input: Input): Promise<Output> => {
    if (input == null) throw ApplicationFailure.nonRetryable('This input was not signed by this home.');
    const context = Context.current();
    const beating = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    let hasResult = false;
    /** Any other error comes from reaching the loop's storage. */
    let bodyError: unknown;
    const noteError = (error: unknown) => {
      bodyError = error;
      throw error;
    };
    try {
      const run = () => workerContext().run(input, () => body(input).catch(noteError), bestEffort);
      const output = await inPlaceOfEarlierAttempt(context, run);
      hasResult = true;
      assertFitsPayload('Its result', output);
      return output;
    } catch (error) {
      if (context.cancellationSignal.aborted) return await context.cancelled;
      const known = spending.get(context.info.activityId);
      // Only the rules may run an agent again, since they count it.
      const givesUp = known?.ranAgent || error instanceof UserError || context.info.attempt >= MOST_ATTEMPTS;
      const isLocal = hasResult || (error === bodyError && !(await isMachineFault(error, input.loop)));
      throw await withoutKeys(error, context, givesUp, { ...known, isLocal });
    } finally {
      clearInterval(beating);
      leave(context.cancellationSignal);
    }
  };
}

/** A failure goes into the history, which others can read, and the doc set. So it is redacted and cut short. */
async function withoutKeys(error: unknown, { info }: Context, nonRetryable: boolean, details: ErrorDetails) {
  const environment = workerContext().environment(info.workflowExecution?.workflowId ?? '');
  const redact = redactor(await environment.catch(() => ({})));
  const { message, type, stack = '' } = ApplicationFailure.fromError(error);
  const failure = ApplicationFailure.create({
    message: shortError(redact(message)),
    type: type ?? undefined,
    nonRetryable,
    details: [details],
  });
  return Object.assign(failure, { stack: shortError(redact(stack)) });
}

/** By activity id: its latest attempt in this process. */
const attempts = new Map<string, { info: Context['info']; ended: Promise<unknown> }>();

const untilEnded = (earlier: { ended: Promise<unknown> }[]) =>
  Promise.race([
    Promise.allSettled(earlier.map(({ ended }) => ended)),
    sleep(HANDOVER_MS, null, { ref: false }),
  ]);

/** The activities of a run that has failed find out at their next heartbeat, and then save their work. */
export async function untilEarlierRunsEnd(): Promise<void> {
  const { workflowId, runId } = Context.current().info.workflowExecution ?? {};
  const isEarlier = ({ workflowExecution: run }: Context['info']) =>
    run?.workflowId === workflowId && run?.runId !== runId;
  await untilEnded([...attempts.values()].filter(({ info }) => isEarlier(info)));
}

/**
 * Temporal does not stop an attempt that has timed out, as after a laptop's sleep. That attempt finds out at its next
 * heartbeat, and the retry waits while it saves its work. If it hangs, its separate lease and journal keep it harmless.
 */
async function inPlaceOfEarlierAttempt<Output>(context: Context, body: () => Promise<Output>) {
  const { activityId } = context.info;
  const earlier = attempts.get(activityId);
  const own = (async () => {
    if (earlier) await untilEnded([earlier]);
    context.cancellationSignal.throwIfAborted();
    return body();
  })();
  attempts.set(activityId, { info: context.info, ended: own });
  return own.finally(() => {
    if (attempts.get(activityId)?.ended === own) attempts.delete(activityId);
  });
}

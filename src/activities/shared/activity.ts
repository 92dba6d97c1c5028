import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { storedEnvironment } from '../../home/environment.ts';
import { Mistake } from '../../loop/mistake.ts';
import type { Order } from '../../loop/orders.ts';
import { openRepository } from '../../repo/repository.ts';
import { getText } from '../../repo/texts.ts';
import type { Site } from '../../verify/workbench.ts';

const HEARTBEAT_MS = 500;
const HANDOVER_MS = 30_000;
const MOST_ATTEMPTS = 3;

/** Heartbeats while `body` runs. An error that retries have not cured goes to the workflow, which tells the owner. */
export function activity<Input, Output>(body: (order: Input) => Promise<Output>) {
  return async (order: Input): Promise<Output> => {
    if (order == null) throw ApplicationFailure.nonRetryable('This order was not signed by this home.');
    const context = Context.current();
    const beating = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return await inPlaceOfEarlierAttempt(context, () => body(order));
    } catch (error) {
      if (context.cancellationSignal.aborted) return await context.cancelled;
      const givesUp = error instanceof Mistake || context.info.attempt >= MOST_ATTEMPTS;
      throw ApplicationFailure.fromError(error, { nonRetryable: givesUp });
    } finally {
      clearInterval(beating);
    }
  };
}

const attempts = new Map<string, Promise<unknown>>();

/**
 * Temporal does not stop an attempt that has timed out, as after a laptop's sleep. That one hears of it at its next
 * heartbeat, and its retry waits while it saves its work. Should it hang, its own lease and journal fence it off.
 */
async function inPlaceOfEarlierAttempt<Output>(context: Context, body: () => Promise<Output>) {
  const { activityId } = context.info;
  const earlier = attempts.get(activityId);
  const own = (async () => {
    if (earlier)
      await Promise.race([Promise.allSettled([earlier]), sleep(HANDOVER_MS, null, { ref: false })]);
    context.cancellationSignal.throwIfAborted();
    return body();
  })();
  attempts.set(activityId, own);
  try {
    return await own;
  } finally {
    if (attempts.get(activityId) === own) attempts.delete(activityId);
  }
}

export async function openSite({ loop, settings, grants, timeouts }: Order): Promise<Site> {
  const repo = await openRepository(loop);
  return {
    repo,
    settings: await getText(repo, settings),
    environment: await storedEnvironment(loop),
    grants,
    gateTimeoutMs: timeouts.gate,
    signal: Context.current().cancellationSignal,
  };
}

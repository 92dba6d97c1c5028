import { ApplicationFailure, Context } from '@temporalio/activity';
import { storedEnvironment } from '../../home/environment.ts';
import { Mistake } from '../../loop/mistake.ts';
import type { Order } from '../../loop/orders.ts';
import { openRepository } from '../../repo/repository.ts';
import { getText } from '../../repo/texts.ts';
import type { Site } from '../../verify/workbench.ts';

const HEARTBEAT_MS = 500;
const MOST_ATTEMPTS = 3;

/** Heartbeats while `body` runs. An error that retries have not cured goes to the workflow, which tells the owner. */
export function activity<Input, Output>(body: (order: Input) => Promise<Output>) {
  return async (order: Input): Promise<Output> => {
    if (order == null) throw ApplicationFailure.nonRetryable('This order was not signed by this home.');
    const context = Context.current();
    const beating = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return await body(order);
    } catch (error) {
      if (context.cancellationSignal.aborted) return await context.cancelled;
      const givesUp = error instanceof Mistake || context.info.attempt >= MOST_ATTEMPTS;
      throw ApplicationFailure.fromError(error, { nonRetryable: givesUp });
    } finally {
      clearInterval(beating);
    }
  };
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

// Ends the retries of a step that takes its worker down every time. Any other crash costs a step nothing.
//
// A count alone cannot tell the two apart, since a crash ends every step that is running. So a step that has been
// through several crashes is a suspect, and is tested: suspects run one at a time, each after a wait. A worker that dies
// while no step runs clears them. The count travels in the heartbeat, which Temporal gives to the next attempt.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '@temporalio/activity';
import { z } from 'zod';

const SUSPECT_AFTER = 3;
const MOST_CRASHES = 5;
/** After a crash, the steps come back within this time of each other. */
const REGROUP_MS = 2000;
const QUIET_MS = 10_000;
/** Heartbeats are throttled, so a suspect reports its start this much earlier. */
const ANNOUNCE_MS = 6000;

/** `crashes` is the step's count if `worker` dies now. */
const Heartbeat = z.object({ worker: z.string(), crashes: z.number() });
const worker = randomUUID();

let running = 0;
let lastSuspect: Promise<unknown> = Promise.resolve();

export class CrashError extends Error {}

export function watchCrashes(context: Context) {
  const earlier = Heartbeat.safeParse(context.info.heartbeatDetails).data;
  const crashes = earlier && earlier.worker !== worker ? earlier.crashes : 0;
  const since = performance.now();
  let stage: 'waiting' | 'running' | 'ended' = 'waiting';

  function heartbeat(): void {
    const isCleared = stage === 'ended' || (running === 0 && performance.now() - since > REGROUP_MS);
    context.heartbeat({ worker, crashes: isCleared ? 0 : crashes + Number(stage === 'running') });
  }

  async function start<Output>(body: () => Promise<Output>): Promise<Output> {
    stage = 'running';
    running += 1;
    if (context.info.attempt > 1) heartbeat();
    try {
      return await body();
    } finally {
      stage = 'ended';
      running -= 1;
    }
  }

  async function run<Output>(body: () => Promise<Output>): Promise<Output> {
    if (crashes < SUSPECT_AFTER) return start(body);
    if (crashes >= MOST_CRASHES)
      throw new CrashError(
        `the worker died ${crashes} times in a row while it ran, perhaps for lack of memory`,
      );

    const wait = (ms: number) => sleep(ms, null, { signal: context.cancellationSignal });
    const before = lastSuspect;
    const own = Promise.race([before, context.cancelled])
      .then(() => wait(QUIET_MS))
      .then(() => start(() => wait(ANNOUNCE_MS).then(body)));
    lastSuspect = Promise.allSettled([before, own]).then(() => {});
    return own;
  }

  return { heartbeat, run };
}

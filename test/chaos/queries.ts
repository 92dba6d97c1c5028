// Queries the loops' workflows while processes are being killed, as the Temporal UI or a user may. A query changes how
// a worker batches a run's events, and replay must not depend on that.
import { setTimeout as sleep } from 'node:timers/promises';
import { openClient } from '../../src/service/temporal/client.ts';
import { serviceEndpoint } from '../../src/service/temporal/endpoint.ts';

/** For each loop. Gaps are spread evenly up to this, which gives about three queries a second. */
const LONGEST_GAP_MS = 650;
/** A query that is sent this soon after a worker's death waits on its sticky queue, and then goes to the next worker. */
const AFTER_KILL_MS = 1000;
const DEADLINE_MS = 8000;

export function statusQueries(random: () => number) {
  const count = { answered: 0, failed: 0, afterKill: 0 };
  const inFlight = new Set<Promise<unknown>>();
  /** By address, since a restarted server may have other ports. */
  const clients = new Map<string, ReturnType<typeof openClient>>();

  async function query(loopId: string): Promise<void> {
    const endpoint = await serviceEndpoint();
    const { address } = endpoint.connectionOptions;
    if (!clients.has(address)) clients.set(address, openClient(endpoint));
    const { client } = clients.get(address);
    await client.withDeadline(Date.now() + DEADLINE_MS, () =>
      client.workflow.getHandle(loopId).query('status'),
    );
  }

  /** Does not wait for the answer, and ignores what it says. */
  function send(loopId: string, delayMs = 0): void {
    const sent = sleep(delayMs)
      .then(() => query(loopId))
      .then(
        () => count.answered++,
        () => count.failed++,
      )
      .finally(() => inFlight.delete(sent));
    inFlight.add(sent);
  }

  return {
    count,

    async sendUntilAborted(loopId: string, signal: AbortSignal): Promise<void> {
      for (; !signal.aborted; await sleep(random() * LONGEST_GAP_MS)) send(loopId);
    },

    sendAfterKill(loopId: string): void {
      for (const delayMs of [0, random() * AFTER_KILL_MS]) {
        send(loopId, delayMs);
        count.afterKill++;
      }
    },

    async [Symbol.asyncDispose]() {
      await Promise.all(inFlight);
      for (const opened of clients.values()) await opened[Symbol.asyncDispose]();
    },
  };
}

// Makes a run's commands independent of how its events were batched.
//
// Temporal can hand the same events to a workflow in different groups, and in a different order within a group: a query
// makes a worker apply half of a task's events early, while a replay applies them all at once, signals first. So no
// event may cause a command directly. Each is only put in this inbox. A local activity then says which of them are taken,
// in what order and at what time, and its result is in the history, so a replay takes exactly the same ones.
// A local activity never runs during a query, which leaves a query unable to change anything.
import { condition, proxyLocalActivities, sleep, workflowInfo } from '@temporalio/workflow';
import type { Batch, LocalActivities } from '../loop/jobs/activities.ts';
import type { Loop } from '../loop/schema/loop.ts';

const { takeEvents } = proxyLocalActivities<LocalActivities>({ startToCloseTimeout: '1m' });

type Handler = (loop: Loop, now: number, malformed?: string) => Loop;

export class Inbox {
  readonly #events = new Map<string, { handler: Handler; message?: unknown }>();

  get isEmpty(): boolean {
    return this.#events.size === 0;
  }

  /** `id` must be the same in a replay. `message` is checked against its schema, which needs zod and so the worker. */
  put(id: string, handler: Handler, message?: unknown): void {
    this.#events.set(id, { handler, message });
  }

  /** Waits for at least one event. Each of `changes` applies one. */
  async take(): Promise<Omit<Batch, 'events'> & { changes: ((loop: Loop, now: number) => Loop)[] }> {
    await condition(() => !this.isEmpty);
    const { events, ...moment } = await this.#recordBatch();
    const changes = events.map(({ id, malformed }) => {
      const event = this.#events.get(id);
      if (!event) throw new Error(`The history names an event that did not arrive: ${id}`);
      this.#events.delete(id);
      return (loop: Loop, now: number) => event.handler(loop, now, malformed);
    });
    return { ...moment, changes };
  }

  async #recordBatch(): Promise<Batch> {
    for (;;) {
      const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
      const events = [...this.#events].map(([id, { message }]) => ({ id, message }));
      const history = { length: historyLength, size: historySize, isLong: continueAsNewSuggested };
      // It is cancelled when its worker shuts down, and null if another home's worker ran it.
      const batch = await takeEvents(events, history).catch(() => null);
      if (batch) return batch;
      await sleep('1s');
    }
  }
}

// Keeps the doc set and the status snapshot up to date with the state, one record at a time.
import { STALE_RUN } from '../loop/jobs/activities.ts';
import { afterFailedRecord, afterRecord } from '../loop/jobs/results.ts';
import type { Loop } from '../loop/schema/loop.ts';
import { diff } from '../loop/state/patch.ts';
import { hasWait } from '../loop/state/waits.ts';
import { activities, causeOf, signed } from './activities.ts';
import type { Inbox } from './inbox.ts';

/** A record costs more for a larger plan. A busy loop records at most this often, which leaves it time to work. */
const intervalOf = ({ items }: Loop): number => Math.max(500, 2 * items.length);

export class Recorder {
  readonly #inbox: Inbox;
  /** The last state that was recorded, and the doc set's commit that holds it. */
  saved: { loop: Loop; docs: string };
  #isRecording = false;
  #lastTried: Loop | undefined;
  /** When the changes that are waiting will be recorded. Infinity if none are. */
  dueAt = Number.POSITIVE_INFINITY;

  constructor(inbox: Inbox, saved: Recorder['saved']) {
    this.#inbox = inbox;
    this.saved = saved;
  }

  hasSaved(loop: Loop): boolean {
    return !this.#isRecording && this.saved.loop === loop;
  }

  /** Starts a record if one is due. */
  update(loop: Loop, now: number, isIdle: boolean): void {
    if (this.#isRecording || this.saved.loop === loop) return;
    const failures = loop.faults.records?.count ?? 0;
    // A command is waiting for its receipt, or the loop for the check of its branch.
    const isAwaited =
      loop.receipts !== this.#lastTried?.receipts ||
      (failures === 0 && (isIdle || hasWait(loop, 'branchCheck')));
    const delay = failures > 0 ? Math.min(2000 * failures, 60_000) : intervalOf(loop);
    this.dueAt = Math.min(this.dueAt, isAwaited ? now : now + delay);
    if (this.dueAt <= now) void this.#record(loop);
  }

  async #record(recorded: Loop): Promise<void> {
    this.#isRecording = true;
    this.#lastTried = recorded;
    this.dueAt = Number.POSITIVE_INFINITY;
    const input = { loop: recorded.id, docs: this.saved.docs, patch: diff(this.saved.loop, recorded) };
    const { record } = activities(recorded.config, 'Record the doc set and the status');
    const result = await record(input)
      .then(signed)
      .catch((error) => ({ error }));
    this.#inbox.put('record', (loop) => {
      this.#isRecording = false;
      if ('error' in result) {
        // The run fails, and is restarted from the doc set.
        if (result.error.cause?.type === STALE_RUN) throw result.error;
        return afterFailedRecord(loop, causeOf(result.error));
      }
      this.saved = { loop: recorded, docs: result.docs };
      return afterRecord(loop, recorded, result);
    });
  }
}

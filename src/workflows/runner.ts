// Keeps the jobs that are running equal to those that the rules want.
// Its state changes, and it issues commands, only between two batches of events: see inbox.ts.
import { CancellationScope, sleep } from '@temporalio/workflow';
import { advance, nextDeadline } from '../loop/jobs/advance.ts';
import { afterJob } from '../loop/jobs/results.ts';
import { definitionOf } from '../loop/jobs/table.ts';
import type { Loop } from '../loop/schema/loop.ts';
import { allJobsOf, type Job } from '../loop/state/jobs.ts';
import { isFinished } from '../loop/state/phases.ts';
import { assertFitsPayload } from '../loop/state/sizes.ts';
import { setWait } from '../loop/state/waits.ts';
import { runJob } from './activities.ts';
import { watchHistory } from './history.ts';
import type { Inbox } from './inbox.ts';
import { Recorder } from './recorder.ts';
import { publishProgress } from './visibility.ts';

/** Once a workflow task has started jobs with this much input, the rest wait for the next task. */
const INPUT_BYTES_PER_TASK = 500_000;

export class Runner {
  loop: Loop;
  readonly #inbox: Inbox;
  readonly #recorder: Recorder;
  readonly #running = new Map<string, { job: Job; scope: CancellationScope }>();
  #now = 0;
  #timer: { at: number; scope: CancellationScope } | null = null;
  #timersStarted = 0;
  /** The length of the history identifies the workflow task. */
  #task = { historyLength: 0, inputBytes: 0 };

  constructor(inbox: Inbox, { json, docs, offHours }: { json: string; docs: string; offHours: boolean }) {
    const loaded: Loop = JSON.parse(json);
    // Working hours may have begun or ended while the loop had no workflow. A signal in the inbox may be newer still.
    this.loop = setWait(loaded, 'offHours', offHours);
    this.#inbox = inbox;
    this.#recorder = new Recorder(inbox, { loop: loaded, docs });
    // The copy makes the loop advance.
    inbox.put('start', (loop) => ({ ...loop }));
  }

  /** Returns when the loop is finished or the history is long, with nothing running and everything recorded. */
  async run(): Promise<{ isFinished: boolean; docs: string }> {
    const drainDeadline = watchHistory();
    for (;;) {
      const { changes, now, history, build } = await this.#inbox.take();
      this.#now = Math.max(this.#now, now);
      if (history.length !== this.#task.historyLength)
        this.#task = { historyLength: history.length, inputBytes: 0 };
      for (const change of changes) this.#apply(change);
      if (nextDeadline(this.loop) <= this.#now) this.loop = advance(this.loop, this.#now);

      // The next run loads the recorded state, so this one cannot end while records fail.
      const drainAt = this.loop.faults.records
        ? null
        : drainDeadline(history, this.#now, this.#running.size === 0);
      const hasDeferred = this.#reconcile(drainAt);
      const isIdle = this.#running.size === 0 && !hasDeferred;
      publishProgress(this.loop, this.#now, build);
      this.#recorder.update(this.loop, this.#now, isIdle);

      const mayEnd = isIdle && this.#inbox.isEmpty && this.#recorder.hasSaved(this.loop);
      if (mayEnd && (isFinished(this.loop) || drainAt !== null)) {
        const hasJobs = allJobsOf(this.loop).length > 0;
        return { isFinished: isFinished(this.loop) && !hasJobs, docs: this.#recorder.saved.docs };
      }
      const others = [hasDeferred && this.#now, drainAt !== null && drainAt > this.#now && drainAt];
      this.#wakeAt(
        Math.min(nextDeadline(this.loop), this.#recorder.dueAt, ...others.filter((at) => at !== false)),
      );
    }
  }

  #apply(change: (loop: Loop, now: number) => Loop): void {
    const changed = change(this.loop, this.#now);
    if (changed !== this.loop) this.loop = advance(changed, this.#now);
  }

  /** Returns true if a job had to wait for the next workflow task. */
  #reconcile(drainAt: number | null): boolean {
    const isInterrupting = drainAt !== null && this.#now >= drainAt;
    // An interrupted job goes on in the next run, as after a pause. But a notification would be sent twice.
    const jobs = allJobsOf(this.loop).filter(
      ({ is }) => !isInterrupting || ['land', 'replay', 'notify'].includes(is),
    );
    const wanted = new Set(jobs.map(({ key }) => key));
    const saving = new Set<string>();
    for (const [key, { job, scope }] of this.#running) {
      if (wanted.has(key)) continue;
      if (!scope.consideredCancelled) scope.cancel();
      if (job.is === 'work') saving.add(job.item);
    }

    // While draining, no item starts a pass, and once the last pass has ended, nothing starts.
    const hasPass = [...this.#running.values()].some(({ job }) => 'pass' in job);
    const mayStart = (job: Job) =>
      drainAt === null || (!isInterrupting && hasPass && !('pass' in job && 'item' in job));
    for (const job of jobs) {
      // An item's next job must wait for what its cancelled pass is still saving.
      if (this.#running.has(job.key) || ('item' in job && saving.has(job.item)) || !mayStart(job)) continue;
      if (this.#task.inputBytes >= INPUT_BYTES_PER_TASK) return true;
      void this.#start(job);
    }
    return false;
  }

  async #start(job: Job): Promise<void> {
    const scope = new CancellationScope();
    this.#running.set(job.key, { job, scope });
    const result = await scope.run(() => runJob(this.loop, job, () => this.#inputOf(job)));
    this.#inbox.put(`job ${job.key}`, (loop, now) => {
      this.#running.delete(job.key);
      return afterJob(loop, job, result, now);
    });
  }

  #inputOf(job: Job): object {
    const input = definitionOf(job).input(this.loop, job, this.#now);
    this.#task.inputBytes += assertFitsPayload('Its input', input);
    return input;
  }

  #wakeAt(at: number): void {
    if (this.#timer?.at === at) return;
    this.#timer?.scope.cancel();
    this.#timer = null;
    if (!Number.isFinite(at)) return;
    const timer = { at, scope: new CancellationScope() };
    const id = `timer ${++this.#timersStarted}`;
    const summary = at === this.#recorder.dueAt ? 'Gather changes to record' : 'Wait';
    const onFired = (loop: Loop) => {
      if (this.#timer === timer) this.#timer = null;
      return loop;
    };
    this.#timer = timer;
    timer.scope
      .run(() => sleep(Math.max(1, at - this.#now), { summary }))
      .then(
        () => this.#inbox.put(id, onFired),
        () => {},
      );
  }
}

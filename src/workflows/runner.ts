// Keeps what is running equal to what the rules want running.
import {
  ApplicationFailure,
  CancellationScope,
  condition,
  rootCause,
  sleep,
  TemporalFailure,
} from '@temporalio/workflow';
import { afterPass, charge } from '../loop/items/lifecycle.ts';
import { afterRecord } from '../loop/items/owner-commits.ts';
import { advance } from '../loop/jobs/advance.ts';
import { afterFailedRecord, afterTrouble } from '../loop/jobs/faults.ts';
import type { Loop } from '../loop/schema/loop.ts';
import type { PassResult, Spent } from '../loop/schema/outcomes.ts';
import { allJobsOf, type Job, type PassJob } from '../loop/state/jobs.ts';
import { isFinished } from '../loop/state/phases.ts';
import { nextNoticeAt } from '../loop/status/notices.ts';
import { record } from './activities.ts';
import { watchHistory } from './history.ts';
import { tellStory } from './story.ts';

type Change = (loop: Loop) => Loop;
type Rule<J extends Job, Outcome> = (loop: Loop, outcome: Outcome, job: J) => Loop;

/** `accept` is applied only if the job is still wanted; `always` is applied regardless. */
export type Finished = { accept: Change; always?: Change };

/** A record's cost follows the size of the plan. A busy loop gets one at most this often, and so has time to work. */
const recordEveryMs = ({ items }: Loop): number => Math.max(500, 2 * items.length);

const FOREIGN = 'An activity was answered by a worker of another home.';

function signed<Result>(result: Result | null | undefined): Result {
  if (result == null) throw new TemporalFailure(FOREIGN);
  return result;
}

export function step<J extends Job, Outcome>(job: J, result: Outcome, rule: Rule<J, Outcome>): Finished {
  const outcome = signed(result);
  return { accept: (loop) => rule(loop, outcome, job) };
}

export function pass<J extends PassJob, Outcome extends { is: string }>(
  job: J,
  result: PassResult<Outcome>,
  rule: Rule<J, Outcome>,
): Finished {
  const ending = signed(result);
  return {
    always: (loop) => charge(loop, job, ending),
    accept: (loop) => afterPass(loop, job, ending, rule, Date.now()),
  };
}

const isSpent = (detail: unknown): detail is Spent => 'usage' in Object(detail);

/** A pass that ends by throwing says in its failure what it had spent. */
function chargeFor(job: Job, { cause }: TemporalFailure): Change | undefined {
  const spent = cause instanceof ApplicationFailure && cause.details?.find(isSpent);
  return spent && 'pass' in job ? (loop) => charge(loop, job, { is: 'interrupted', spent }) : undefined;
}

export class Runner {
  loop: Loop;
  readonly #perform: (loop: Loop, job: Job) => Promise<Finished>;
  readonly #running = new Map<string, { job: Job; scope: CancellationScope }>();
  #recorded: Pick<Loop, 'revision' | 'receipts'> = { revision: -1, receipts: [] };
  #recording = false;
  #stirred = false;

  constructor(start: Loop, perform: (loop: Loop, job: Job) => Promise<Finished>) {
    this.loop = advance(start, Date.now());
    this.#perform = perform;
  }

  update(change: Change): void {
    const changed = change(this.loop);
    if (changed !== this.loop) this.loop = advance(changed, Date.now());
    this.#stirred = true;
  }

  /** Returns with nothing running: when the loop is over, or when its history has grown long. */
  async run(): Promise<'over' | 'long'> {
    const drainEnd = watchHistory(this.loop);
    for (;;) {
      const { loop } = this;
      const cutAt = drainEnd(this.#running.size === 0);
      const isCut = cutAt !== null && Date.now() >= cutAt;
      const passing = [...this.#running.values()].some(({ job }) => 'pass' in job);
      // In a drain no item starts a pass, and once the last pass has ended, nothing starts.
      const mayStart = (job: Job) =>
        cutAt === null || (!isCut && passing && !('pass' in job && 'item' in job));
      // What is cut short goes on in the next run, as after a pause. A notification would be sent twice.
      const wanted = allJobsOf(loop).filter(({ is }) => !isCut || is === 'land' || is === 'notify');
      this.#reconcile(wanted, mayStart);
      tellStory(loop);

      const unrecorded = loop.revision > this.#recorded.revision;
      if (this.#running.size === 0 && !this.#recording) {
        if (cutAt !== null) return 'long';
        if (!unrecorded && isFinished(loop)) return 'over';
      }
      if (unrecorded && !this.#recording) void this.#record();
      await this.#nextEvent(isCut ? null : cutAt);
    }
  }

  async #nextEvent(cutAt: number | null): Promise<void> {
    this.#stirred = false;
    const { hold, notices } = this.loop;
    const noticeAt = notices.sending ? null : nextNoticeAt(this.loop);
    const until = Math.min(...[hold?.until, noticeAt, cutAt].filter((time) => time != null));
    if (!Number.isFinite(until)) return condition(() => this.#stirred);
    const other = until === cutAt ? 'Let jobs end before a new run' : 'Wait to notify the owner';
    const summary = until === hold?.until ? `Wait: ${hold.reason}` : other;
    const stirred = await condition(() => this.#stirred, Math.max(1, until - Date.now()), { summary });
    if (!stirred) this.loop = advance(this.loop, Date.now());
  }

  #reconcile(jobs: Job[], mayStart: (job: Job) => boolean): void {
    const wanted = new Map(jobs.map((job) => [job.key, job]));
    const saving = new Set<string>();
    for (const [key, { job, scope }] of this.#running) {
      if (wanted.has(key)) continue;
      if (!scope.consideredCancelled) scope.cancel();
      if (job.is === 'work') saving.add(job.item);
    }
    for (const [key, job] of wanted) {
      // An item's next pass goes on from what its cancelled one saves.
      const follows = 'item' in job && saving.has(job.item);
      if (!this.#running.has(key) && !follows && mayStart(job)) void this.#start(job);
    }
  }

  async #start(job: Job): Promise<void> {
    const scope = new CancellationScope();
    this.#running.set(job.key, { job, scope });
    const { always, accept } = await scope
      .run(() => this.#perform(this.loop, job))
      .catch((error): Finished => {
        if (!(error instanceof TemporalFailure)) throw error;
        const always = chargeFor(job, error);
        if (scope.consideredCancelled) return { always, accept: (loop) => loop };
        return { always, accept: (loop) => afterTrouble(loop, job, `${rootCause(error)}`, Date.now()) };
      });
    this.#running.delete(job.key);
    const wanted = allJobsOf(this.loop).some(({ key }) => key === job.key);
    this.update((loop) => {
      const charged = always?.(loop) ?? loop;
      return wanted ? accept(charged) : charged;
    });
  }

  async #record(): Promise<void> {
    this.#recording = true;
    const awaited = () =>
      this.#running.size === 0 ||
      this.loop.lookAtBranch !== null ||
      this.loop.receipts !== this.#recorded.receipts;
    if (!awaited())
      await condition(awaited, recordEveryMs(this.loop), { summary: 'Gather changes to record' });

    const { receipts } = this.loop;
    let cause = FOREIGN;
    const recorded = await record(this.loop).catch((error) => {
      cause = `${rootCause(error)}`;
    });
    if (recorded) this.#recorded = { revision: recorded.revision, receipts };
    else await sleep('2s', { summary: 'Wait to record again' });
    this.#recording = false;
    this.update((loop) => (recorded ? afterRecord(loop, recorded) : afterFailedRecord(loop, cause)));
  }
}

// What the workflow may ask of a worker. It is declared here so that neither side imports the other.
import type { NotifyInput } from '../owner/notices.ts';
import type { Loop, Restart } from '../schema/loop.ts';
import type * as outcomes from '../schema/outcomes.ts';
import type { Patch } from '../state/patch.ts';
import type { ScheduleTrigger } from '../state/timetable.ts';
import type * as inputs from './inputs.ts';
import type { PollInput, PullRequestInput, ReplyInput } from './pull-request-inputs.ts';

/** The type of a record's failure if the doc set is ahead of the run, as after a reset in Temporal. */
export const STALE_RUN = 'StaleRun';

type PassPromise<Outcome> = Promise<outcomes.PassResult<Outcome>>;

export type Activities = {
  discover(input: inputs.DiscoveryInput): PassPromise<outcomes.Discovered>;
  tryBase(input: inputs.TrialInput): PassPromise<outcomes.Tried>;
  tryItem(input: inputs.ItemTrialInput): Promise<outcomes.TriedItem>;
  work(input: inputs.ItemInput): PassPromise<outcomes.Worked>;
  precheck(input: inputs.PrecheckInput): Promise<outcomes.Prechecked>;
  review(input: inputs.ItemInput): PassPromise<outcomes.Reviewed>;
  reflect(input: inputs.ItemInput): PassPromise<outcomes.Reflected>;
  split(input: inputs.ItemInput): PassPromise<outcomes.Split>;
  steer(input: inputs.SteerInput): PassPromise<outcomes.Steered>;
  ask(input: inputs.SteerInput): PassPromise<outcomes.Replied>;
  build(input: inputs.CandidateInput): Promise<outcomes.Built>;
  verify(input: inputs.CandidateInput & { commit: string }): Promise<outcomes.Verified>;
  land(input: { loop: string; from: string; to: string }): Promise<{ tip: string }>;
  replay(input: inputs.ReplayInput): Promise<outcomes.Replayed>;
  runFullGates(input: ReturnType<typeof inputs.fullGatesInput>): Promise<outcomes.FullyGated>;
  bisect(input: ReturnType<typeof inputs.bisectInput>): Promise<outcomes.Bisected>;
  audit(input: inputs.AuditInput): PassPromise<outcomes.Audited>;
  deliver(input: inputs.DeliveryInput): Promise<outcomes.Delivered>;
  poll(input: PollInput): Promise<outcomes.PullRequestOutcome>;
  push(input: PullRequestInput): Promise<outcomes.PullRequestOutcome>;
  reply(input: ReplyInput): Promise<outcomes.PullRequestOutcome>;
  notify(input: NotifyInput): Promise<{ error: string | null }>;

  /** Brings the doc set up to date with git, after a run that ended without recording all that it did. */
  recover(input: { loop: string; restart?: Omit<Restart, 'at'> }): Promise<{ docs: string }>;
  /** One page of the JSON of the state in the doc set's commit `docs`. */
  load(input: {
    loop: string;
    docs: string;
    offset: number;
  }): Promise<{ json: string; more: boolean; offHours: boolean }>;
  /** Records the state that results from applying `patch` to the one in the commit `docs`. */
  record(input: { loop: string; docs: string; patch: Patch }): Promise<outcomes.Recorded>;
  /** Fires a schedule trigger. Running Temporal Schedules have stored this name. */
  ring(trigger: ScheduleTrigger): Promise<void>;
};

/** The input of one run of a loop's workflow. The state itself is loaded from the doc set. */
export type RunInput = {
  version: number;
  id: string;
  /** The owner's checkout, or on a pool, the git remote. */
  repository: string;
  remote?: string | undefined;
  /** The doc set's commit to start from. Null to recover the latest state first. */
  docs: string | null;
  restart?: Omit<Restart, 'at'>;
};

/** What the `status` query gives: the state, or until that is loaded, why the last try failed. */
export type QueryResult = Loop | { loadError: string | null };

/** The events that the workflow takes next, in this order, and all else that it needs to know of the moment. */
export type Batch = {
  /** `malformed` is set for a message that fails its schema. */
  events: { id: string; malformed?: string }[];
  now: number;
  history: { length: number; size: number; isLong: boolean };
  /** A hash of the workflow code of the worker that took them. */
  build: string;
};

export type LocalActivities = {
  takeEvents(events: { id: string; message?: unknown }[], history: Batch['history']): Promise<Batch>;
};

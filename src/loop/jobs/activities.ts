// What the workflow may ask of a worker. Stated here, so that neither side imports the other.

import type * as outcomes from '../schema/outcomes.ts';
import type { ScheduleTrigger } from '../state/timetable.ts';
import type { NotifyInput } from '../status/notices.ts';
import type * as orders from './inputs.ts';

type Pass<Outcome> = Promise<outcomes.PassResult<Outcome>>;

export type Activities = {
  discover(order: orders.DiscoveryInput): Pass<outcomes.Discovered>;
  tryBase(order: orders.TrialInput): Pass<outcomes.Tried>;
  work(order: orders.ItemInput): Pass<outcomes.Worked>;
  review(order: orders.ItemInput): Pass<outcomes.Reviewed>;
  reflect(order: orders.ItemInput): Pass<outcomes.Reflected>;
  split(order: orders.ItemInput): Pass<outcomes.Split>;
  steer(order: orders.SteerInput): Pass<outcomes.Steered>;
  ask(order: orders.SteerInput): Pass<outcomes.Replied>;
  build(order: orders.CandidateInput): Promise<outcomes.Built>;
  verify(order: orders.CandidateInput & { commit: string }): Promise<outcomes.Verified>;
  land(order: { loop: string; from: string; to: string }): Promise<{ tip: string }>;
  audit(order: orders.AuditInput): Pass<outcomes.Audited>;
  deliver(order: orders.DeliveryInput): Promise<outcomes.Delivered>;
  notify(order: NotifyInput): Promise<{ trouble: string | null }>;
  record(order: { loop: string }): Promise<outcomes.Recorded>;
  ring(bell: ScheduleTrigger): Promise<void>;
};

// What the workflow may ask of a worker. Stated here, so that neither side imports the other.
import type { NoticeOrder } from './notices.ts';
import type {
  AuditOrder,
  CandidateOrder,
  DeliveryOrder,
  DiscoveryOrder,
  ItemOrder,
  SteerOrder,
  TrialOrder,
} from './orders.ts';
import type {
  Audited,
  Built,
  Delivered,
  Discovered,
  PassResult,
  Recorded,
  Reflected,
  Replied,
  Reviewed,
  Split,
  Steered,
  Tried,
  Verified,
  Worked,
} from './outcomes.ts';
import type { Bell } from './timetable.ts';

export type Activities = {
  discover(order: DiscoveryOrder): Promise<PassResult<Discovered>>;
  tryBase(order: TrialOrder): Promise<PassResult<Tried>>;
  work(order: ItemOrder): Promise<PassResult<Worked>>;
  review(order: ItemOrder): Promise<PassResult<Reviewed>>;
  reflect(order: ItemOrder): Promise<PassResult<Reflected>>;
  split(order: ItemOrder): Promise<PassResult<Split>>;
  steer(order: SteerOrder): Promise<PassResult<Steered>>;
  ask(order: SteerOrder): Promise<PassResult<Replied>>;
  build(order: CandidateOrder): Promise<Built>;
  verify(order: CandidateOrder & { commit: string }): Promise<Verified>;
  land(order: { loop: string; from: string; to: string }): Promise<{ tip: string }>;
  audit(order: AuditOrder): Promise<PassResult<Audited>>;
  deliver(order: DeliveryOrder): Promise<Delivered>;
  notify(order: NoticeOrder): Promise<{ trouble: string | null }>;
  record(order: { loop: string }): Promise<Recorded>;
  ring(bell: Bell): Promise<void>;
};

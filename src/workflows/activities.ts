import { ActivityCancellationType, proxyActivities, uuid4 } from '@temporalio/workflow';
import type { Activities } from '../loop/activities.ts';
import type { Job } from '../loop/jobs.ts';
import type { Loop } from '../loop/state.ts';
import type { Bell } from '../loop/timetable.ts';
import { summaryOf } from './story.ts';

function proxy(summary: string, cancellationType: ActivityCancellationType): Activities {
  return proxyActivities<Activities>({
    summary,
    // A result's signature is bound to this id. The default ones repeat after continue-as-new.
    activityId: uuid4(),
    cancellationType,
    // A dead worker is noticed by its heartbeats. Passes and gates keep their own, shorter, timeouts.
    heartbeatTimeout: '6s',
    startToCloseTimeout: '60d',
    // Crashes are retried without end. An activity that keeps throwing gives up by itself.
    retry: { initialInterval: '200ms', maximumInterval: '2s' },
  });
}

/** A cancelled pass is waited for: it saves its work, and says what it spent. */
export function activitiesFor(loop: Loop, job: Job): Activities {
  const { WAIT_CANCELLATION_COMPLETED, TRY_CANCEL } = ActivityCancellationType;
  return proxy(summaryOf(loop, job), 'pass' in job ? WAIT_CANCELLATION_COMPLETED : TRY_CANCEL);
}

export function record(loop: Loop) {
  const { record } = proxy('Record the doc set and the status', ActivityCancellationType.TRY_CANCEL);
  return record({ loop: loop.id });
}

export function ring(bell: Bell) {
  return proxy(`Keep the schedule: ${bell.kind}`, ActivityCancellationType.TRY_CANCEL).ring(bell);
}

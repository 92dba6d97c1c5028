import { ActivityCancellationType, proxyActivities, uuid4 } from '@temporalio/workflow';
import type { Activities } from '../loop/jobs/activities.ts';
import type { Loop, LoopConfig } from '../loop/schema/loop.ts';
import type { Job } from '../loop/state/jobs.ts';
import { passQueue, stepQueue } from '../loop/state/names.ts';
import type { ScheduleTrigger } from '../loop/state/timetable.ts';
import { summaryOf } from './story.ts';

type Place = Pick<LoopConfig, 'remote'> & Partial<Pick<LoopConfig, 'timeouts'>>;

function proxy({ remote, timeouts }: Place, summary: string, isPass = false): Activities {
  const { WAIT_CANCELLATION_COMPLETED, TRY_CANCEL } = ActivityCancellationType;
  return proxyActivities<Activities>({
    summary,
    taskQueue: remote && (isPass ? passQueue : stepQueue)(remote),
    // A result's signature is bound to this id. The default ones repeat after continue-as-new.
    activityId: uuid4(),
    // A cancelled pass is waited for: it saves its work, and says what it spent.
    cancellationType: isPass ? WAIT_CANCELLATION_COMPLETED : TRY_CANCEL,
    // A dead worker is noticed by its heartbeats. Passes and gates keep their own, shorter, timeouts.
    heartbeatTimeout: remote ? (timeouts?.worker ?? '30s') : '6s',
    startToCloseTimeout: '60d',
    // Crashes are retried without end. An activity that keeps throwing gives up by itself.
    retry: { initialInterval: '200ms', maximumInterval: '2s' },
  });
}

export const activitiesFor = (loop: Loop, job: Job): Activities =>
  proxy(loop.terms, summaryOf(loop, job), 'pass' in job);

export const record = (loop: Loop) =>
  proxy(loop.terms, 'Record the doc set and the status').record({ loop: loop.id });

export const ring = (bell: ScheduleTrigger) => proxy(bell, `Keep the schedule: ${bell.kind}`).ring(bell);

// After every event, the loop takes each step that needs no activity and no owner.

import { advanceQueue } from '../items/merge-queue.ts';
import { startPasses } from '../items/scheduler.ts';
import { advanceNotices, nextNoticeAt } from '../owner/notices.ts';
import { takeStandingAnswers } from '../owner/standing-answers.ts';
import { takeDefaults } from '../owner/verdicts.ts';
import { advanceDelivery } from '../phases/delivery.ts';
import { advanceFullGates } from '../phases/full-gates.ts';
import { advancePullRequest, endPullRequest } from '../phases/pull-request.ts';
import { askAboutGatesOff } from '../phases/red-gates.ts';
import { advanceRound } from '../phases/signoff-round.ts';
import type { Loop } from '../schema/loop.ts';
import { jobsOf } from '../state/jobs.ts';
import { workedMs } from '../state/limits.ts';
import { isActive } from '../state/phases.ts';
import { followed } from '../state/pull-request.ts';
import { endOf, endWaits, hasWait } from '../state/waits.ts';
import { afterRuleError } from './faults.ts';

export function advance(loop: Loop, now: number): Loop {
  let next = endWaits(loop, (wait) => endOf(wait) <= now);
  try {
    if (!hasWait(next, 'ruleFailed')) next = takeSteps(next, now);
  } catch (error) {
    next = afterRuleError(next, error);
  }
  const workingSince = jobsOf(next).length > 0 ? now : null;
  const clock = { ...next.clock, workedMs: workedMs(next, now), workingSince };
  return { ...advanceNotices(next, now), clock, revision: loop.revision + 1 };
}

function takeSteps(loop: Loop, now: number): Loop {
  let next = advanceRound(takeDefaults(loop, now));
  if (isActive(next)) next = takeStandingAnswers(next, now);
  if (next.phase.is === 'running') next = askAboutGatesOff(next);
  next = endPullRequest(next);
  if (isActive(next) && !next.rewrite)
    next = startPasses(advanceDelivery(advanceFullGates(advanceQueue(next))), now);
  return advancePullRequest(next, now);
}

/** When the loop must advance even if nothing happens: a wait ends, or a notification or a retry is due. Infinity if never. */
export function nextDeadline(loop: Loop): number {
  const noticeAt = loop.notices.sending ? null : nextNoticeAt(loop);
  const retryAt = hasWait(loop, 'ruleFailed') ? null : followed(loop)?.trouble?.retryAt;
  return Math.min(
    ...[noticeAt, retryAt].map((at) => at ?? Number.POSITIVE_INFINITY),
    ...loop.waits.map(endOf),
  );
}

// After every event, the loop takes each step that needs no activity and no owner.

import { advanceLine } from '../items/merge-queue.ts';
import { startPasses } from '../items/scheduler.ts';
import { takeDefaults } from '../owner/verdicts.ts';
import { advanceClosing } from '../phases/delivery.ts';
import { askAboutGatesOff } from '../phases/red-gates.ts';
import { advanceRound } from '../phases/signoff-round.ts';
import type { Loop } from '../schema/loop.ts';
import { jobsOf } from '../state/jobs.ts';
import { workedMs } from '../state/limits.ts';
import { advanceNotices } from '../status/notices.ts';
import { releaseHold } from './faults.ts';

export function advance(loop: Loop, now: number): Loop {
  let next = releaseHold(loop, now);
  if (next.phase === 'signoff')
    next = advanceRound(next.round?.takeDefaults ? takeDefaults(next, now) : next);
  if (next.phase === 'running') next = askAboutGatesOff(next);
  if (next.phase === 'running' || next.phase === 'delivered') {
    next = startPasses(advanceClosing(advanceLine(next)), now);
  }
  const workingSince = jobsOf(next).length > 0 ? now : null;
  const clock = { ...next.clock, workedMs: workedMs(next, now), workingSince };
  return { ...advanceNotices(next, now), clock, revision: loop.revision + 1 };
}

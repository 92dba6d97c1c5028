// Why a loop stands still.

import { counted } from '../../text.ts';
import { readyItems } from '../items/scheduler.ts';
import type { Hold, Loop } from '../schema/loop.ts';
import { jobsOf } from '../state/jobs.ts';
import { spentBudget } from '../state/limits.ts';
import { openQuestions } from '../state/questions.ts';

const MOST_FAILED_RECORDS = 3;

export type Waiting = {
  reason: Hold['reason'] | 'schedule' | 'paused';
  until: string | null;
  detail: string;
};

export function waitingOf(loop: Loop, now: number): Waiting | null {
  const { phase, hold } = loop;
  if (phase !== 'discovering' && phase !== 'signoff' && phase !== 'running') return null;
  if (loop.paused) return { reason: 'paused', until: null, detail: 'Paused by its owner.' };
  if (phase === 'signoff') return null;
  if (loop.offHours) return { reason: 'schedule', until: null, detail: 'Outside its working hours.' };
  if (jobsOf(loop).length > 0) return null;
  if (loop.lookAtBranch !== null) {
    const detail = recordTrouble(loop);
    return detail === null ? null : { reason: 'owner', until: null, detail };
  }
  if (hold) {
    const until = hold.until === null ? null : new Date(hold.until).toISOString();
    return { reason: hold.reason, until, detail: hold.detail };
  }
  const spent = lackOfBudget(loop, now);
  if (spent) return { reason: 'budget', until: null, detail: spent };
  return { reason: 'owner', until: null, detail: `${counted(openQuestions(loop).length, 'open question')}.` };
}

/** Why the loop cannot go on without its owner, other than a question. A wait that ends by itself is no news. */
export function stallOf(loop: Loop, now: number): string | null {
  if (loop.hold) return loop.hold.until === null ? loop.hold.detail : null;
  return recordTrouble(loop) ?? (loop.phase === 'running' ? lackOfBudget(loop, now) : null);
}

function lackOfBudget(loop: Loop, now: number): string | null {
  const spent = spentBudget(loop, now);
  return spent && readyItems(loop).length > 0 ? spent : null;
}

/** It is a record that looks at the owner's branch, so without one no pass starts and nothing is delivered. */
function recordTrouble({ lookAtBranch, unrecorded }: Loop): string | null {
  if (lookAtBranch === null || !unrecorded || unrecorded.failures < MOST_FAILED_RECORDS) return null;
  return `The loop cannot record its progress. Mend this, then resume: ${unrecorded.cause}`;
}

// When the owner is notified. A notice lives as long as its cause, so one that is settled in time is never sent,
// and a cause that comes back is told again.

import type { Loop, Notice } from '../schema/loop.ts';
import { itemOf } from '../state/items.ts';
import { jobsOf } from '../state/jobs.ts';
import { isFinished } from '../state/phases.ts';
import { inRound, openQuestions } from '../state/questions.ts';
import { stallOf } from './waiting.ts';

const MOST_QUOTED = 5;

export const NO_NOTICES: Loop['notices'] = { pending: [], sending: null, trouble: null };

/** The causes that are not a question's id. */
const [SIGNOFF, STALLED, DELIVERED] = ['signoff', 'stalled', 'delivered'];

function causesOf(loop: Loop, now: number): string[] {
  if (isFinished(loop)) return [];
  const known = loop.notices.pending.some(({ cause }) => cause === STALLED);
  return [
    ...(loop.phase === 'signoff' ? [SIGNOFF] : []),
    ...(loop.phase === 'delivered' ? [DELIVERED] : []),
    ...(stallOf(loop, now) && (known || jobsOf(loop).length === 0) ? [STALLED] : []),
    ...openQuestions(loop).flatMap(({ id, topic }) => (inRound(topic) ? [] : [id])),
  ];
}

export function advanceNotices(loop: Loop, now: number): Loop {
  const { notices, terms } = loop;
  if (!terms.notify) return { ...loop, notices: NO_NOTICES };
  const { gather, remind } = terms.notify;
  const told = (cause: string): Notice => {
    const reminds = remind !== null && cause !== STALLED && cause !== DELIVERED;
    return { cause, due: reminds ? now + remind : null, isReminder: true };
  };
  // A change of plan was asked for a moment ago, so the owner knows of it.
  const steered = new Set(loop.questions.flatMap(({ id, topic }) => (topic.is === 'steer' ? [id] : [])));
  const known = new Map(notices.pending.map((notice) => [notice.cause, notice]));
  const pending = causesOf(loop, now).map(
    (cause) =>
      known.get(cause) ??
      (steered.has(cause) ? told(cause) : { cause, due: now + gather, isReminder: false }),
  );
  if (notices.sending || !pending.some(({ due }) => due !== null && due <= now)) {
    return { ...loop, notices: { ...notices, pending } };
  }

  // All that would soon be due goes along.
  const goes = ({ due }: Notice) => due !== null && due <= now + gather;
  const batch = pending.filter(goes);
  const sending = {
    at: now,
    causes: batch.map(({ cause }) => cause),
    isReminder: batch.every(({ isReminder }) => isReminder),
  };
  const after = (notice: Notice) => (notice.isReminder ? { ...notice, due: null } : told(notice.cause));
  const left = pending.map((notice) => (goes(notice) ? after(notice) : notice));
  return { ...loop, notices: { ...notices, sending, pending: left } };
}

/** When the next notification is due, or was, if one is being sent. */
export function nextNoticeAt({ notices: { pending, sending } }: Loop): number | null {
  const times = pending.flatMap(({ due }) => due ?? []);
  return sending?.at ?? (times.length > 0 ? Math.min(...times) : null);
}

export function afterNotifying(loop: Loop, { trouble }: { trouble: string | null }): Loop {
  return { ...loop, notices: { ...loop.notices, sending: null, trouble } };
}

export function noticeOrder(loop: Loop, now: number) {
  const { at = now, causes = [], isReminder = false } = loop.notices.sending ?? {};
  const questions = openQuestions(loop).filter(({ id }) => causes.includes(id));
  const landed = loop.items.filter(({ stage, passes }) => stage.is === 'done' && passes > 0);
  return {
    loop: loop.id,
    name: loop.name,
    at,
    isReminder,
    signoff: causes.includes(SIGNOFF),
    stalled: causes.includes(STALLED) ? stallOf(loop, now) : null,
    delivered: causes.includes(DELIVERED) ? { done: landed.length } : null,
    questionCount: questions.length,
    questions: questions
      .slice(0, MOST_QUOTED)
      .map(({ id, item, topic }) => ({ id, topic, about: item && `${item}, ${itemOf(loop, item).title}` })),
  };
}
export type NotifyInput = ReturnType<typeof noticeOrder>;

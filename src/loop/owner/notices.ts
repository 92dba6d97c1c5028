// When the owner is notified. A notice lasts only as long as its cause, so a question that is answered in time is never
// notified, and a cause that comes back is notified again.

import type { Loop, Notice } from '../schema/loop.ts';
import { itemOf } from '../state/items.ts';
import { type JobOf, jobsOf } from '../state/jobs.ts';
import { isFinished } from '../state/phases.ts';
import { inRound, openQuestions } from '../state/questions.ts';
import { stallOf } from './waiting.ts';

const MOST_QUOTED = 5;

/** The causes that are not a question's id. */
const [SIGNOFF, STALLED, DELIVERED] = ['signoff', 'stalled', 'delivered'];

function causesOf(loop: Loop, now: number): string[] {
  if (isFinished(loop)) return [];
  const known = loop.notices.pending.some(({ cause }) => cause === STALLED);
  return [
    ...(loop.phase.is === 'signoff' ? [SIGNOFF] : []),
    ...(loop.phase.is === 'delivered' ? [DELIVERED] : []),
    ...(stallOf(loop, now) && (known || jobsOf(loop).length === 0) ? [STALLED] : []),
    ...openQuestions(loop).flatMap(({ id, topic }) => (inRound(topic) ? [] : [id])),
  ];
}

export function advanceNotices(loop: Loop, now: number): Loop {
  const { notices, config } = loop;
  if (!config.notify) return { ...loop, notices: { pending: [], sending: null, error: null } };
  const { gather, remind } = config.notify;
  const afterSending = (cause: string): Notice => {
    const reminds = remind !== null && cause !== STALLED && cause !== DELIVERED;
    return { cause, due: reminds ? now + remind : null, isReminder: true };
  };
  // The owner has just asked for the change of plan, so they get only the reminder of it.
  const steered = new Set(loop.questions.flatMap(({ id, topic }) => (topic.is === 'steer' ? [id] : [])));
  const known = new Map(notices.pending.map((notice) => [notice.cause, notice]));
  const pending = causesOf(loop, now).map(
    (cause) =>
      known.get(cause) ??
      (steered.has(cause) ? afterSending(cause) : { cause, due: now + gather, isReminder: false }),
  );
  if (notices.sending || !pending.some(({ due }) => due !== null && due <= now)) {
    return { ...loop, notices: { ...notices, pending } };
  }

  // Notices that would soon be due go in the same notification.
  const goes = ({ due }: Notice) => due !== null && due <= now + gather;
  const batch = pending.filter(goes);
  const sending = {
    at: now,
    causes: batch.map(({ cause }) => cause),
    isReminder: batch.every(({ isReminder }) => isReminder),
  };
  const after = (notice: Notice) =>
    notice.isReminder ? { ...notice, due: null } : afterSending(notice.cause);
  const left = pending.map((notice) => (goes(notice) ? after(notice) : notice));
  return { ...loop, notices: { ...notices, sending, pending: left } };
}

/** When the next notification is due, or was, if one is being sent. */
export function nextNoticeAt({ notices: { pending, sending } }: Loop): number | null {
  const times = pending.flatMap(({ due }) => due ?? []);
  return sending?.at ?? (times.length > 0 ? Math.min(...times) : null);
}

export function afterNotifying(loop: Loop, { error }: { error: string | null }): Loop {
  return { ...loop, notices: { ...loop.notices, sending: null, error } };
}

export function notifyInput(loop: Loop, _job: JobOf<'notify'>, now: number) {
  const { at = now, causes = [], isReminder = false } = loop.notices.sending ?? {};
  const questions = openQuestions(loop).filter(({ id }) => causes.includes(id));
  const landed = loop.items.filter(({ stage, passes }) => stage.is === 'done' && passes > 0);
  return {
    loop: loop.id,
    name: loop.name,
    at,
    isReminder,
    signoff: causes.includes(SIGNOFF),
    stalled: (causes.includes(STALLED) && stallOf(loop, now)) || null,
    delivered: causes.includes(DELIVERED) ? { done: landed.length } : null,
    questionCount: questions.length,
    questions: questions
      .slice(0, MOST_QUOTED)
      .map(({ id, item, topic }) => ({ id, topic, about: item && `${item}, ${itemOf(loop, item).title}` })),
  };
}
export type NotifyInput = ReturnType<typeof notifyInput>;

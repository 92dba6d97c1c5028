// A reason to wait, as the owner reads it.
import { counted } from '../../text.ts';
import type { WaitReason } from '../owner/waiting.ts';
import type { Ref } from '../schema/texts.ts';
import type { WaitOf } from '../state/waits.ts';

export type Waiting = {
  reason: 'owner' | 'limit' | 'provider' | 'budget' | 'schedule' | 'paused';
  until: string | null;
  detail: string;
};

type ReadText = (ref: Ref<string>) => string;

export function describeReason(reason: WaitReason, read: ReadText): Waiting {
  const until = 'until' in reason && reason.until !== null ? new Date(reason.until).toISOString() : null;
  const waiting = (kind: Waiting['reason'], detail: string) => ({ reason: kind, until, detail });
  switch (reason.is) {
    case 'paused':
      return waiting('paused', 'Paused by its owner.');
    case 'offHours':
      return waiting('schedule', 'Outside its working hours.');
    case 'model':
      return waiting(MODEL_REASONS[reason.cause], modelDetail(reason, reason.detail && read(reason.detail)));
    case 'stepFailed': {
      const next = until ? ', and will be tried again' : '. Resume to try again';
      return waiting('owner', `The ${reason.step} step failed${next}: ${reason.error}`);
    }
    case 'ruleFailed':
      return waiting(
        'owner',
        `A bug in Handoff stopped the loop. Its work is kept. Resume to try again: ${reason.error}`,
      );
    case 'cannotRecord':
      return waiting(
        'owner',
        `The loop cannot read or record its progress. It goes on once you fix this: ${reason.error}`,
      );
    case 'budgetSpent':
      return waiting('budget', reason.text);
    case 'pullRequest':
      return waiting('owner', reason.text);
    case 'questions':
      return waiting('owner', `${counted(reason.count, 'open question')}.`);
  }
}

const MODEL_REASONS: Record<WaitOf<'model'>['cause'], Waiting['reason']> = {
  ...{ limit: 'limit', outage: 'provider', budget: 'budget' },
  ...{ owner: 'owner', launchFails: 'owner', noPlan: 'owner' },
};

function modelDetail({ cause }: WaitOf<'model'>, detail: string | null): string {
  if (cause === 'launchFails')
    return `The agent fails as soon as it starts, whatever the item. Fix it, then resume.\n${detail}`;
  if (cause !== 'noPlan') return detail ?? '';
  const advice = '"handoff logs" shows its passes. Resume to try again, or start a loop from a plan file.';
  return `Discovery gave no plan. ${detail ?? 'It kept handing off to a fresh pass.'}\n${advice}`;
}

/** The first reason gives the kind and the end. The detail has every reason, so that no error is hidden. */
export function describeReasons(reasons: WaitReason[], read: ReadText): Waiting | null {
  const all = reasons.map((reason) => describeReason(reason, read));
  return all[0] ? { ...all[0], detail: [...new Set(all.map(({ detail }) => detail))].join('\n') } : null;
}

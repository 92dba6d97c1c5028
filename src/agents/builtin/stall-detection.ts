// Notices a model that is getting nowhere. It is told first, and ended if it goes on.
import type { Entry } from '../journal/segments.ts';
import { repliesIn, sinceLastReply } from './history.ts';
import { STILL_RUNNING } from './tools/running.ts';

const MOST_CORRECTIONS = 3;
/** Turns in a row that make one call, or two by turns. */
const RUTS = [
  { period: 1, warnAt: 3, endAt: 5 },
  { period: 2, warnAt: 6, endAt: 8 },
];

type Nudge = Extract<Entry, { is: 'nudge' }>;

export const GARBLED: Nudge = {
  is: 'nudge',
  about: 'garbled',
  text: 'Your last tool call could not be parsed. Send it again, with valid JSON for its arguments.',
};

export function detectStall(
  entries: Entry[],
  reportTools: string[],
): Nudge | { is: 'failed'; why: string } | null {
  const last = repliesIn(entries).at(-1);
  if (last?.calls.length === 0 && reportTools.length === 0) {
    return { is: 'failed', why: 'The agent answered in prose.' };
  }
  if (turnsWithoutCall(entries) > MOST_CORRECTIONS) {
    return { is: 'failed', why: `The agent made no sound tool call, after ${MOST_CORRECTIONS} corrections.` };
  }
  if (!last || sinceLastReply(entries).some((entry) => entry.is === 'nudge')) return null;
  if (last.calls.length === 0) {
    const text = `That reply held no tool call, so nothing happened. Call a tool. To end, call ${reportTools.join(' or ')}.`;
    return { is: 'nudge', about: 'prose', text };
  }

  const turns = turnsOf(entries);
  const streak = (period: number) =>
    turns.length - 1 - turns.findLastIndex((turn, index) => turn !== turns[index - period]) + period;
  if (RUTS.some(({ period, endAt }) => streak(period) >= endAt)) {
    return { is: 'failed', why: `The agent kept repeating itself (${last.calls[0]?.name}) after a warning.` };
  }
  if (RUTS.some(({ period, warnAt }) => streak(period) >= warnAt)) {
    const text =
      'You are repeating yourself, and it is not working. Do something different, or the pass will be ended.';
    return { is: 'nudge', about: 'repetition', text };
  }
  return null;
}

/** Each turn as who called what. To wait again for a job that is still running is no rut. */
function turnsOf(entries: Entry[]): string[] {
  let turns: string[] = [];
  let speaker = '';
  for (const entry of entries) {
    if (entry.is === 'floor') speaker = entry.agent;
    if (entry.is === 'result' && entry.text.startsWith(STILL_RUNNING)) turns = [];
    if (entry.is === 'reply')
      turns.push(JSON.stringify([speaker, entry.calls.map(({ name, input }) => [name, input])]));
  }
  return turns;
}

function turnsWithoutCall(entries: Entry[]): number {
  const lastSound = entries.findLastIndex(
    (entry) => entry.is === 'reply' && entry.calls.some(({ fault }) => !fault),
  );
  return entries
    .slice(lastSound + 1)
    .filter((entry) => entry.is === 'reply' || (entry.is === 'nudge' && entry.about === 'garbled')).length;
}

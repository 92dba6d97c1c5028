// Detects a model that makes no progress. It gets a warning first, and the pass fails if it continues.
import type { JournalEntry } from '../journal/entries.ts';
import { type AgentFailure, failure } from '../pass/agent.ts';
import { repliesIn, sinceLastReply } from './history.ts';
import { STILL_RUNNING } from './tools/running.ts';

const MAX_CORRECTIONS = 3;
/** Period 1 is the same call on every turn. Period 2 is two calls that alternate. */
const REPETITIONS = [
  { period: 1, warnAt: 3, endAt: 5 },
  { period: 2, warnAt: 6, endAt: 8 },
];

/** Small models describe a call in a form of their own, and repeat it until they are shown one that is read. */
const HOW_TO_CALL = `If you have no other way to call one, reply with only this, in valid JSON:
<tool_call>
{"name": "the tool", "arguments": {"its parameter": "value"}}
</tool_call>`;

type Nudge = Extract<JournalEntry, { is: 'nudge' }>;

export const GARBLED: Nudge = {
  is: 'nudge',
  about: 'garbled',
  text: 'Your last tool call could not be parsed. Send it again, with the name of one of your tools and valid JSON for its arguments.',
};

export function detectStall(entries: JournalEntry[], reportTools: string[]): Nudge | AgentFailure | null {
  const last = repliesIn(entries).at(-1);
  if (last?.calls.length === 0 && reportTools.length === 0) return failure('The agent answered in prose.');
  if (turnsWithoutCall(entries) > MAX_CORRECTIONS) {
    return failure(`The agent made no valid tool call, after ${MAX_CORRECTIONS} corrections.`);
  }
  if (!last || sinceLastReply(entries).some((entry) => entry.is === 'nudge')) return null;
  if (last.calls.length === 0) {
    if (/<tool_call>\s*[[{]/.test(last.text)) return { ...GARBLED, about: 'prose' };
    const text = `That reply held no tool call, so nothing happened. Call a tool. To end, call ${reportTools.join(' or ')}. ${HOW_TO_CALL}`;
    return { is: 'nudge', about: 'prose', text };
  }

  const turns = turnsOf(entries);
  const streak = (period: number) =>
    turns.length - 1 - turns.findLastIndex((turn, index) => turn !== turns[index - period]) + period;
  if (REPETITIONS.some(({ period, endAt }) => streak(period) >= endAt)) {
    return failure(`The agent kept repeating itself (${last.calls[0]?.name}) after a warning.`);
  }
  if (REPETITIONS.some(({ period, warnAt }) => streak(period) >= warnAt)) {
    const text =
      'You are repeating yourself, and it is not working. Do something different, or the pass will be ended.';
    return { is: 'nudge', about: 'repetition', text };
  }
  return null;
}

/** A signature of each turn: the member and its calls. Polling a running job does not count as repetition. */
function turnsOf(entries: JournalEntry[]): string[] {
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

function turnsWithoutCall(entries: JournalEntry[]): number {
  const isValid = (entry: JournalEntry) => entry.is === 'reply' && entry.calls.some(({ fault }) => !fault);
  const isTurn = (one: JournalEntry) => one.is === 'reply' || (one.is === 'nudge' && one.about === 'garbled');
  return entries.slice(entries.findLastIndex(isValid) + 1).filter(isTurn).length;
}

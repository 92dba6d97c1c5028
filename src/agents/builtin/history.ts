// Derives the conversation from the journal. There is no other state, so a resumed pass continues exactly where it was.
import type { Call, Entry } from '../journal/segments.ts';
import { withoutThinking } from '../model/calls.ts';
import type { Message } from '../model/dialect.ts';

const HIDDEN = '[Old output, hidden to save room.]';
const SHORT_CHARS = 200;

export const repliesIn = (entries: Entry[]) => entries.filter((entry) => entry.is === 'reply');

export const sinceLastReply = (entries: Entry[]): Entry[] =>
  entries.slice(entries.findLastIndex((entry) => entry.is === 'reply') + 1);

export const hiddenTurns = (entries: Entry[]): number =>
  entries.findLast((entry) => entry.is === 'hidden')?.turns ?? 0;

export function messagesOf(brief: string, entries: Entry[], hidden = hiddenTurns(entries)): Message[] {
  const messages: Message[] = [{ is: 'user', text: brief }];
  let turn = 0;
  for (const entry of entries) {
    if (entry.is === 'reply') {
      turn++;
      messages.push(entry);
    } else if (entry.is === 'result') {
      const text = turn <= hidden && entry.text.length > SHORT_CHARS ? HIDDEN : entry.text;
      messages.push({ is: 'result', id: entry.id, text });
    } else if (entry.is === 'nudge' || entry.is === 'floor') {
      // Some servers take a user's message only after the assistant's, so a nudge joins what came before it.
      const last = messages.at(-1);
      if (last && last.is !== 'reply') last.text += `\n\n${entry.text}`;
      else messages.push({ is: 'user', text: entry.text });
    }
  }
  return messages;
}

export function nextCall(entries: Entry[]): Call | undefined {
  const answered = sinceLastReply(entries).filter((entry) => entry.is === 'result').length;
  return repliesIn(entries).at(-1)?.calls[answered];
}

/**
 * Whether an earlier attempt had started the next call. After a pause, the tree keeps its partial effects ('midway').
 * After a crash, the tree is the one saved with the last result ('undone').
 */
export function interruptedCall(entries: Entry[]): 'undone' | 'midway' | null {
  const last = entries.findLastIndex(({ is }) => is === 'started' || is === 'result');
  if (entries[last]?.is !== 'started') return null;
  return entries.slice(last).some(({ is }) => is === 'checkpoint') ? 'midway' : 'undone';
}

export const lastWords = (entries: Entry[]): string =>
  repliesIn(entries)
    .map(({ text }) => withoutThinking(text))
    .findLast(Boolean) ?? '';

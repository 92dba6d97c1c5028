// Derives the conversation from the journal. There is no other state, so a resumed pass continues exactly where it was.
import { type JournalEntry, type ToolCall, wholeConversation } from '../journal/entries.ts';
import { withoutThinking } from '../model/calls.ts';
import type { ModelMessage } from '../model/dialects/dialect.ts';

const HIDDEN = '[Old output, hidden to save room.]';
const SHORT_CHARS = 200;
const NOT_RUN = 'Not run: the pass ended before this call.';
/** Lets the owner's words come as a user's message, where no file or command can have written them. */
const BEFORE_UPDATE: ModelMessage = {
  is: 'reply',
  text: 'Going on.',
  calls: [],
  native: { source: '', items: [] },
};

export const repliesIn = (entries: JournalEntry[]) => entries.filter((entry) => entry.is === 'reply');

export const sinceLastReply = (entries: JournalEntry[]): JournalEntry[] =>
  entries.slice(entries.findLastIndex((entry) => entry.is === 'reply') + 1);

export const hiddenTurns = (entries: JournalEntry[]): number =>
  entries.findLast((entry) => entry.is === 'hidden')?.turns ?? 0;

export function messagesOf(
  brief: string,
  entries: JournalEntry[],
  hidden = hiddenTurns(entries),
): ModelMessage[] {
  let messages: ModelMessage[] = [{ is: 'user', text: brief }];
  let turn = 0;
  for (const entry of entries) {
    if (entry.is === 'continued') {
      messages = messagesOf(brief, entry.entries, hidden > 0 ? Number.POSITIVE_INFINITY : undefined);
      for (const [at, { id }] of unansweredCalls(entry.entries).entries())
        messages.push({ is: 'result', id, text: at === 0 ? entry.text : NOT_RUN });
    } else if (entry.is === 'update' && turn > 0 && messages.at(-1)?.is === 'result') {
      messages.push(BEFORE_UPDATE, { is: 'user', text: entry.text });
    } else if (entry.is === 'reply') {
      turn++;
      messages.push(entry);
    } else if (entry.is === 'result') {
      const text = turn <= hidden && entry.text.length > SHORT_CHARS ? HIDDEN : entry.text;
      messages.push({ is: 'result', id: entry.id, text });
    } else if (entry.is === 'nudge' || entry.is === 'floor' || entry.is === 'update') {
      // Some servers take a user's message only after the assistant's, so a nudge joins what came before it.
      const last = messages.at(-1);
      if (last && last.is !== 'reply') last.text += `\n\n${entry.text}`;
      else messages.push({ is: 'user', text: entry.text });
    }
  }
  return messages;
}

function unansweredCalls(entries: JournalEntry[]): ToolCall[] {
  const answered = sinceLastReply(entries).filter((entry) => entry.is === 'result').length;
  return repliesIn(entries).at(-1)?.calls.slice(answered) ?? [];
}

export const nextCall = (entries: JournalEntry[]): ToolCall | undefined => unansweredCalls(entries)[0];

/** A conversation that has begun keeps its brief, so that the provider's cache still holds, unless the window has shrunk. */
export function briefInUse(entries: JournalEntry[], window: number): string | undefined {
  const all = wholeConversation(entries);
  const last = all
    .filter((entry) => entry.is === 'brief')
    .findLast(({ contextWindow }) => contextWindow !== null);
  return last?.heard && repliesIn(all).length > 0 && (last.contextWindow ?? 0) <= window
    ? last.brief
    : undefined;
}

/**
 * Whether an earlier attempt had started the next call. After a pause, the tree keeps its partial effects ('midway').
 * After a crash, the tree is the one saved with the last result ('undone').
 */
export function interruptedCall(entries: JournalEntry[]): 'undone' | 'midway' | null {
  const last = entries.findLastIndex(({ is }) => is === 'started' || is === 'result');
  if (entries[last]?.is !== 'started') return null;
  return entries.slice(last).some(({ is }) => is === 'checkpoint') ? 'midway' : 'undone';
}

export const lastWords = (entries: JournalEntry[]): string =>
  repliesIn(entries)
    .map(({ text }) => withoutThinking(text))
    .findLast(Boolean) ?? '';

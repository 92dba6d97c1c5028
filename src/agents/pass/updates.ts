// Tells a conversation that is under way what its brief did not: a steer, an answer, an edit or a reviewer's objection.

import { hashOf } from '../../home/hash.ts';
import { paragraphs } from '../../text.ts';
import { type JournalEntry, wholeConversation } from '../journal/entries.ts';
import type { Assignment } from './agent.ts';

const keyOf = (text: string) => hashOf(text, 12);

/** For the journal's entry of a brief. */
export const heardInBrief = ({ updates }: Assignment<unknown>) => updates?.inBrief.map(keyOf);

export function hasHeard(entries: JournalEntry[], text: string): boolean {
  const last = wholeConversation(entries).findLast((entry) => entry.is === 'brief' || entry.is === 'update');
  return last?.heard?.includes(keyOf(text)) ?? false;
}

/** Null if the agent has heard everything. It counts as heard once the entry is in the journal. */
export async function nextUpdate({ updates, journal }: Assignment<unknown>) {
  const all = (await updates?.latest()) ?? [];
  const unheard = all.filter((text) => !hasHeard(journal.entries, text));
  if (unheard.length === 0) return null;
  const text = paragraphs('This is new since your brief, and comes before it:', ...new Set(unheard));
  return { is: 'update', text, heard: all.map(keyOf) } satisfies JournalEntry;
}

import type { Journal } from './journal.ts';

const MAX_JOURNAL_CHARS = 2 ** 20;
const SAID_CHARS = 4000;

/** Puts the head of a program's output in the journal as it comes, and the tail when the program ends. */
export function recordOutput(journal: Journal) {
  let room = journal.entries.reduce(
    (left, entry) => left - (entry.is === 'output' ? entry.text.length : 0),
    MAX_JOURNAL_CHARS,
  );
  let pending = '';
  let tail = '';
  let dropped = 0;

  async function flush() {
    const text = pending;
    pending = '';
    if (text) await journal.append({ is: 'output', text });
  }

  return {
    flush,
    add(text: string) {
      const kept = text.slice(0, Math.max(0, room));
      pending += kept;
      room -= kept.length;
      dropped += text.length - kept.length;
      tail = (tail + text).slice(-SAID_CHARS);
    },
    /** Returns the tail. */
    async close(): Promise<string> {
      if (dropped > tail.length) pending += `\n[${dropped - tail.length} characters left out]\n`;
      if (dropped > 0) pending += tail.slice(-dropped);
      await flush();
      return tail.trim();
    },
  };
}

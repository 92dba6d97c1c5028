// A running summary of a journal, stored beside it, so that `watch` need not read the whole journal.

import { join } from 'node:path';
import { readJson } from '../../home/files.ts';
import { plain } from '../../home/plain-text.ts';
import { addUsage, NO_USAGE, tokensIn, type Usage } from '../../loop/state/usage.ts';
import { describeCall, type JournalEntry } from './entries.ts';
import { segmentNumbers } from './segments.ts';

export type Progress = {
  doing: string;
  turns: number;
  contextTokens: number;
  contextWindow: number | null;
  /** What the loop has yet to be charged for. */
  usage: Usage;
};

export const NO_PROGRESS: Progress = {
  doing: 'starting',
  turns: 0,
  contextTokens: 0,
  contextWindow: null,
  usage: NO_USAGE,
};

export const progressFile = (folder: string, number: number) => join(folder, `${number}.progress.json`);

export function withEntry(progress: Progress, entry: JournalEntry): Progress {
  switch (entry.is) {
    case 'brief':
    case 'continued':
      return { ...progress, doing: 'reading the brief', contextWindow: entry.contextWindow };
    case 'reply':
      return {
        ...progress,
        doing: entry.calls.map(describeCall).join(', ').slice(0, 200) || 'thinking',
        turns: progress.turns + 1,
        contextTokens: tokensIn(entry.usage),
        usage: addUsage(progress.usage, entry.usage),
      };
    case 'action':
      return { ...progress, doing: entry.text.replace(/\n.*/s, '').slice(0, 200), turns: progress.turns + 1 };
    case 'spent': {
      const { contextTokens, contextWindow, usage } = entry;
      return { ...progress, contextTokens, contextWindow, usage: addUsage(progress.usage, usage) };
    }
    case 'embedded':
    case 'unanswered':
      return { ...progress, usage: addUsage(progress.usage, entry.usage) };
    case 'output':
    case 'engine':
      return { ...progress, doing: entry.text.trim().split('\n').at(-1)?.slice(0, 200) || progress.doing };
    default:
      return progress;
  }
}

/** Null until the pass has begun, or has begun again after `chargedUntil`. */
export async function readProgress(folder: string, chargedUntil = 0): Promise<Progress | null> {
  for (const number of segmentNumbers(folder).reverse()) {
    if (number <= chargedUntil) break;
    const progress = await readJson<Progress>(progressFile(folder, number)).catch(() => null);
    if (progress) return { ...progress, doing: plain(progress.doing) };
  }
  return null;
}

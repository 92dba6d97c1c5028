// Renders a journal for `logs`, `watch` and the web page. It must stay quick to load.

import { stat } from 'node:fs/promises';
import { plain } from '../../home/plain-text.ts';
import { describeCall, type JournalEntry, type ToolCall } from './entries.ts';
import { readChain, segmentFile, segmentNumbers } from './segments.ts';

export type TranscriptLine = { at: string; who: 'engine' | 'agent' | 'tool'; text: string };
type Said = [who: TranscriptLine['who'], text: string];

export const readTranscript = (folder: string): Promise<TranscriptLine[]> => readLines(folder, false);

/** A short form for following live: it omits the brief, and shows each call on one line. */
export const readConversation = (folder: string): Promise<TranscriptLine[]> => readLines(folder, true);

/** A cheap way to detect new lines: the size grows with every entry. */
export async function sizeOfTranscript(folder: string): Promise<number> {
  const files = await Promise.all(segmentNumbers(folder).map((number) => stat(segmentFile(folder, number))));
  return files.reduce((sum, { size }) => sum + size, 0);
}

async function readLines(folder: string, isShort: boolean): Promise<TranscriptLine[]> {
  const stamped = (await readChain(folder)).flatMap(({ lines }) => lines);
  return stamped.flatMap(({ at, entry }) =>
    render(entry, isShort)
      .map(([who, text]) => ({ at, who, text: plain(text) }))
      .filter(({ text }) => text.trim()),
  );
}

function renderCall(call: ToolCall, isShort: boolean): Said {
  const hasSummary = describeCall(call) !== call.name || Object.keys(call.input).length === 0;
  return ['agent', isShort && hasSummary ? describeCall(call) : `${call.name} ${JSON.stringify(call.input)}`];
}

function render(entry: JournalEntry, isShort: boolean): Said[] {
  switch (entry.is) {
    case 'brief':
      return isShort ? [] : [entry.instructions, entry.brief].map((text) => ['engine', text]);
    case 'reply':
      return [['agent', entry.text], ...entry.calls.map((call) => renderCall(call, isShort))];
    case 'action':
      return [['agent', entry.text]];
    case 'reported':
      return [['agent', `${entry.name} ${JSON.stringify(entry.input)}`]];
    case 'result':
    case 'effect':
      return [['tool', entry.text]];
    case 'output':
      return [['agent', entry.text.trimEnd()]];
    case 'report':
      return [['agent', entry.file ?? '']];
    case 'fact':
      return [['engine', `Fact saved: ${entry.text}`]];
    case 'continued':
      return [['engine', `This pass continues the last one's conversation.\n${entry.text}`]];
    case 'update':
    case 'nudge':
    case 'floor':
    case 'engine':
      return [['engine', entry.text]];
    case 'unanswered':
      return [['engine', entry.detail]];
    case 'hidden':
      return [['engine', `The output of the first ${entry.turns} turns is now hidden from the model.`]];
    case 'started':
    case 'plan':
    case 'spent':
    case 'embedded':
    case 'checkpoint':
      return [];
  }
}

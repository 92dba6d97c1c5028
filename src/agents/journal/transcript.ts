// Renders a journal for `logs`, `watch` and the web page. It must stay quick to load.
import { stat } from 'node:fs/promises';
import { readJson } from '../../home/files.ts';
import { plain } from '../../home/plain-text.ts';
import {
  type Call,
  describeCall,
  type Entry,
  type Progress,
  progressFile,
  readChain,
  segmentFile,
  segmentNumbers,
} from './segments.ts';

export type { Progress };
export type TranscriptLine = { at: string; who: 'engine' | 'agent' | 'tool'; text: string };

type Rendered = [TranscriptLine['who'], string][];

export const readTranscript = (folder: string): Promise<TranscriptLine[]> => readLines(folder, render);

/** A short form for following live: it omits the brief, and shows each call on one line. */
export const readConversation = (folder: string): Promise<TranscriptLine[]> =>
  readLines(folder, renderBriefly);

/** A cheap way to detect new lines: the size grows with every entry. */
export async function sizeOfTranscript(folder: string): Promise<number> {
  const files = await Promise.all(segmentNumbers(folder).map((number) => stat(segmentFile(folder, number))));
  return files.reduce((sum, { size }) => sum + size, 0);
}

async function readLines(folder: string, renderEntry: (entry: Entry) => Rendered): Promise<TranscriptLine[]> {
  const stamped = (await readChain(folder)).flatMap(({ lines }) => lines);
  return stamped.flatMap(({ at, entry }) =>
    renderEntry(entry)
      .map(([who, text]) => ({ at, who, text: plain(text) }))
      .filter(({ text }) => text.trim()),
  );
}

/** Null until the pass has begun. */
export async function readProgress(folder: string): Promise<Progress | null> {
  for (const number of segmentNumbers(folder).reverse()) {
    const progress = await readJson<Progress>(progressFile(folder, number)).catch(() => null);
    if (progress) return { ...progress, doing: plain(progress.doing) };
  }
  return null;
}

function renderBriefly(entry: Entry): Rendered {
  if (entry.is === 'brief') return [];
  if (entry.is !== 'reply') return render(entry);
  const described = (call: Call) =>
    describeCall(call) === call.name && Object.keys(call.input).length > 0
      ? `${call.name} ${JSON.stringify(call.input)}`
      : describeCall(call);
  return [entry.text, ...entry.calls.map(described)].map((text) => ['agent', text]);
}

function render(entry: Entry): Rendered {
  switch (entry.is) {
    case 'brief':
      return [
        ['engine', entry.instructions],
        ['engine', entry.brief],
      ];
    case 'reply':
      return [entry.text, ...entry.calls.map(({ name, input }) => `${name} ${JSON.stringify(input)}`)].map(
        (text) => ['agent', text],
      );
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
    case 'nudge':
    case 'floor':
    case 'engine':
      return [['engine', entry.text]];
    case 'hidden':
      return [['engine', `The output of the first ${entry.turns} turns is now hidden from the model.`]];
    case 'started':
    case 'spent':
    case 'embedded':
    case 'checkpoint':
      return [];
  }
}

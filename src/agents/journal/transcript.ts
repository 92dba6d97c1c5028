// A pass as its owner reads it, for `logs`, `watch` and the page. It must stay quick to load.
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

type Speech = [TranscriptLine['who'], string][];

export const readTranscript = (folder: string): Promise<TranscriptLine[]> => readLines(folder, speak);

/** For following live: with no brief, and each call in a line. */
export const readConversation = (folder: string): Promise<TranscriptLine[]> =>
  readLines(folder, speakBriefly);

/** It grows with every line, and is cheap to ask for. */
export async function sizeOfTranscript(folder: string): Promise<number> {
  const files = await Promise.all(
    (await segmentNumbers(folder)).map((number) => stat(segmentFile(folder, number))),
  );
  return files.reduce((sum, { size }) => sum + size, 0);
}

async function readLines(folder: string, voice: (entry: Entry) => Speech): Promise<TranscriptLine[]> {
  const stamped = (await readChain(folder)).flatMap(({ lines }) => lines);
  return stamped.flatMap(({ at, entry }) =>
    voice(entry)
      .map(([who, text]) => ({ at, who, text: plain(text) }))
      .filter(({ text }) => text.trim()),
  );
}

/** Null until the pass has begun. */
export async function readProgress(folder: string): Promise<Progress | null> {
  for (const number of (await segmentNumbers(folder)).reverse()) {
    const progress = await readJson<Progress>(progressFile(folder, number)).catch(() => null);
    if (progress) return { ...progress, doing: plain(progress.doing) };
  }
  return null;
}

function speakBriefly(entry: Entry): Speech {
  if (entry.is === 'brief') return [];
  if (entry.is !== 'reply') return speak(entry);
  const described = (call: Call) =>
    describeCall(call) === call.name && Object.keys(call.input).length > 0
      ? `${call.name} ${JSON.stringify(call.input)}`
      : describeCall(call);
  return [entry.text, ...entry.calls.map(described)].map((text) => ['agent', text]);
}

function speak(entry: Entry): Speech {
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

// The append-only record of a pass, from which a retry goes on.

import { appendFile, mkdir, rename, writeFile } from 'node:fs/promises';
import { FORMAT } from '../../format.ts';
import { addUsage, NO_USAGE, tokensIn, type Usage } from '../../loop/state/usage.ts';
import {
  describeCall,
  type Entry,
  type Header,
  NO_PROGRESS,
  type Progress,
  progressFile,
  readChain,
  segmentFile,
  segmentNumbers,
} from './segments.ts';

export type { Entry };

const MAX_BYTES = 16 * 2 ** 20;

export type Journal = {
  /** Inherited, then own. */
  entries: Entry[];
  /** `entries` has the entry at once, and the disk when the promise resolves. */
  append(entry: Entry): Promise<void>;
  /** Waits for every append so far, and rejects if one failed. Whoever does not await an append must await this. */
  flush(): Promise<void>;
  lastCheckpoint(): string | null;
  /** Of every attempt of this run. */
  runUsage(): Usage;
  peakContext(): number;
  /** The pass should end: its journal has reached the size cap. */
  isFull(): boolean;
};

/** `run` changes each time the workflow starts the same pass again; `attempt` is Temporal's. */
export async function openJournal(
  folder: string,
  run: string,
  attempt: number,
  redact: (text: string) => string,
): Promise<Journal> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const chain = await readChain(folder);
  const head = chain.at(-1);
  const parent = head ? { number: head.number, bytes: head.bytes } : null;
  const number = await createSegment(folder, { version: FORMAT, run, attempt, parent });

  const entries = chain.flatMap(({ lines }) => lines.map(({ entry }) => entry));
  const runStart = chain.filter(({ header }) => header.run !== run).flatMap(({ lines }) => lines).length;
  let bytes = chain.reduce((sum, segment) => sum + segment.bytes, 0);
  let progress = entries.reduce(advance, NO_PROGRESS);
  // One failed write fails all later ones, so that nothing is ever appended to a torn line.
  let writing = Promise.resolve();

  const serialise = (value: unknown) =>
    JSON.stringify(value, (key, part) =>
      typeof part === 'string' && key !== 'is' && key !== 'commit' ? redact(part) : part,
    );

  async function write(line: string, shown: Progress) {
    await appendFile(segmentFile(folder, number), line);
    const file = progressFile(folder, number);
    await writeFile(`${file}.new`, serialise(shown));
    await rename(`${file}.new`, file);
  }

  return {
    entries,
    append(entry) {
      const line = `${serialise({ at: new Date().toISOString(), entry })}\n`;
      entries.push(entry);
      bytes += Buffer.byteLength(line);
      progress = advance(progress, entry);
      writing = writing.then(() => write(line, progress));
      // A failure is not lost: it rejects `flush` and every later append.
      writing.catch(() => {});
      return writing;
    },
    flush: () => writing,
    lastCheckpoint: () => entries.map(commitOf).findLast(Boolean) ?? null,
    runUsage: () => usages(entries.slice(runStart)).reduce(addUsage, NO_USAGE),
    peakContext: () => entries.reduce((peak, entry) => Math.max(peak, contextAt(entry)), 0),
    isFull: () => bytes > MAX_BYTES,
  };
}

async function createSegment(folder: string, header: Header): Promise<number> {
  // From the clock, so that two workers that have not seen each other's segments do not pick the same number.
  for (let number = Math.max(Date.now(), ((await segmentNumbers(folder)).at(-1) ?? 0) + 1); ; number++) {
    try {
      await writeFile(segmentFile(folder, number), `${JSON.stringify(header)}\n`, { flag: 'wx' });
      return number;
    } catch (error) {
      if (Object(error).code !== 'EEXIST') throw error;
    }
  }
}

const commitOf = (entry: Entry) => ('commit' in entry ? entry.commit : undefined);
const usages = (entries: Entry[]) => entries.flatMap((entry) => ('usage' in entry ? [entry.usage] : []));
const contextAt = (entry: Entry) =>
  entry.is === 'spent' ? entry.contextTokens : entry.is === 'reply' ? tokensIn(entry.usage) : 0;

function advance(progress: Progress, entry: Entry): Progress {
  switch (entry.is) {
    case 'brief':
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
      return {
        ...progress,
        doing: entry.text.split('\n', 1).join().slice(0, 200),
        turns: progress.turns + 1,
      };
    case 'spent': {
      const { contextTokens, contextWindow, usage } = entry;
      return { ...progress, contextTokens, contextWindow, usage: addUsage(progress.usage, usage) };
    }
    case 'output':
    case 'engine':
      return { ...progress, doing: entry.text.trim().split('\n').at(-1)?.slice(0, 200) || progress.doing };
    default:
      return progress;
  }
}

/** For a pass that will not be resumed, but whose work goes on in another. */
export async function readLastCheckpoint(folder: string): Promise<string | null> {
  const entries = (await readChain(folder)).flatMap(({ lines }) => lines.map(({ entry }) => entry));
  return entries.map(commitOf).findLast(Boolean) ?? null;
}

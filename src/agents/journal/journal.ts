// The append-only record of a pass, from which a retry resumes.

import { appendFile, mkdir, rename, writeFile } from 'node:fs/promises';
import { FORMAT } from '../../format.ts';
import { addUsage, NO_USAGE, tokensIn } from '../../loop/state/usage.ts';
import type { JournalEntry } from './entries.ts';
import { NO_PROGRESS, type Progress, progressFile, withEntry } from './progress.ts';
import { entriesIn, type Header, readChain, segmentFile, segmentNumbers } from './segments.ts';

const MAX_BYTES = 16 * 2 ** 20;

export type Redact = (text: string) => string;
export type Journal = Awaited<ReturnType<typeof openJournal>>;

/**
 * `run` changes each time the workflow starts the same pass again; `attempt` is Temporal's. The loop has been charged
 * for the earlier runs that began by `chargedUntil`.
 */
export async function openJournal(
  folder: string,
  run: string,
  attempt: number,
  redact: Redact,
  chargedUntil = Number.POSITIVE_INFINITY,
) {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const chain = await readChain(folder);
  const head = chain.at(-1);
  const parent = head ? { number: head.number, bytes: head.bytes } : null;
  const number = await createSegment(folder, { version: FORMAT, run, attempt, parent });

  const entries = entriesIn(chain);
  const inherited = entries.length;
  const charged = entriesIn(
    chain.filter((one) => one.header.run !== run && one.number <= chargedUntil),
  ).length;
  const runUsage = () => usages(entries.slice(charged)).reduce(addUsage, NO_USAGE);
  let bytes = chain.reduce((sum, segment) => sum + segment.bytes, 0);
  let progress = { ...entries.reduce(withEntry, NO_PROGRESS), usage: runUsage() };
  // One failed write fails all later ones, so that nothing is ever appended to a torn line.
  let writing = Promise.resolve();

  const serialise = (value: unknown) =>
    JSON.stringify(value, (key, part) =>
      typeof part === 'string' && key !== 'is' && key !== 'commit' ? redact(part) : part,
    );

  async function write(line: string, latest: Progress) {
    await appendFile(segmentFile(folder, number), line);
    const file = progressFile(folder, number);
    await writeFile(`${file}.new`, serialise(latest));
    await rename(`${file}.new`, file);
  }

  return {
    /** The entries of earlier attempts, followed by this attempt's. */
    entries,
    /** `entries` has the entry at once, and the disk when the promise resolves. */
    append(entry: JournalEntry): Promise<void> {
      const line = `${serialise({ at: new Date().toISOString(), entry })}\n`;
      entries.push(entry);
      bytes += Buffer.byteLength(line);
      progress = withEntry(progress, entry);
      writing = writing.then(() => write(line, progress));
      // A failure is not lost: it rejects `flush` and every later append.
      writing.catch(() => {});
      return writing;
    },
    /** Waits for every append so far, and rejects if one failed. Whoever does not await an append must await this. */
    flush: () => writing,
    lastCheckpoint: () => lastCheckpointIn(entries),
    /** This attempt ran the agent, and left no report from which a retry could go on without running it again. */
    wouldRerunAgent() {
      const own = entries.slice(inherited).map(({ is }) => is);
      return own.includes('started') && !own.includes('report') && !own.includes('reported');
    },
    /** The usage of all attempts of this run, and of earlier runs that began after `chargedUntil`. */
    runUsage,
    peakContext: () => entries.reduce((peak, entry) => Math.max(peak, contextAt(entry)), 0),
    /** The pass should end: its journal has reached the size cap. */
    isFull: () => bytes > MAX_BYTES,
  };
}

async function createSegment(folder: string, header: Header): Promise<number> {
  // The number is a timestamp, so that two workers that have not seen each other's segments do not collide.
  for (let number = Math.max(Date.now(), (segmentNumbers(folder).at(-1) ?? 0) + 1); ; number++) {
    try {
      await writeFile(segmentFile(folder, number), `${JSON.stringify(header)}\n`, { flag: 'wx' });
      return number;
    } catch (error) {
      if (Object(error).code !== 'EEXIST') throw error;
    }
  }
}

const lastCheckpointIn = (entries: JournalEntry[]) =>
  entries.map((entry) => ('commit' in entry ? entry.commit : undefined)).findLast(Boolean) ?? null;
const usages = (entries: JournalEntry[]) =>
  entries.flatMap((entry) => ('usage' in entry ? [entry.usage] : []));
const contextAt = (entry: JournalEntry) =>
  entry.is === 'spent' ? entry.contextTokens : entry.is === 'reply' ? tokensIn(entry.usage) : 0;

/** Reads the checkpoint of an abandoned pass, so that another pass can continue its work. */
export async function readLastCheckpoint(folder: string): Promise<string | null> {
  return lastCheckpointIn(entriesIn(await readChain(folder)));
}

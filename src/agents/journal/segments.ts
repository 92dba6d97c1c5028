// A journal on disk. Each attempt writes one numbered file, whose first line says how much of the
// previous file it inherits, so whatever a fenced-off attempt adds later is never read.
// `logs` and `watch` import this, so it must stay quick to load.

import { existsSync, readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { assertKnownFormat } from '../../format.ts';
import { unlessAbsent, unlessUnreadable } from '../../home/files.ts';
import type { JournalEntry } from './entries.ts';

type Position = { number: number; bytes: number };
export type Header = { version: number; run: string; attempt: number; parent: Position | null };
type Stamped = { at: string; entry: JournalEntry };
type Segment = Position & { header: Header; lines: Stamped[] };

export const segmentFile = (folder: string, number: number) => join(folder, `${number}.jsonl`);

export function segmentNumbers(folder: string): number[] {
  return (unlessAbsent(() => readdirSync(folder)) ?? [])
    .filter((name) => /^\d+\.jsonl$/.test(name))
    .map((name) => Number.parseInt(name, 10))
    .sort((a, b) => a - b);
}

/** The current chain of segments, oldest first, each cut to the length that its successor saw. It ends at any damage. */
export async function readChain(folder: string): Promise<Segment[]> {
  let chain: Segment[] = [];
  let segment = await readHead(folder);
  while (segment) {
    chain.unshift(segment);
    const { parent } = segment.header;
    segment = parent && (await readSegment(folder, parent.number, parent.bytes));
    // Later entries would continue a conversation that has a gap.
    if (segment?.bytes !== parent?.bytes) chain = [];
  }
  return chain;
}

export const entriesIn = (chain: Segment[]): JournalEntry[] =>
  chain.flatMap(({ lines }) => lines.map(({ entry }) => entry));

/** The newest segment, apart from any that an attempt opened after it had been superseded. */
async function readHead(folder: string): Promise<Segment | null> {
  const runs = new Set<string>();
  let head: Segment | null = null;
  for (const number of segmentNumbers(folder)) {
    const segment = await readSegment(folder, number);
    if (!segment) continue;
    const { run, attempt } = segment.header;
    const superseded: boolean = head?.header.run === run ? attempt < head.header.attempt : runs.has(run);
    if (!superseded) head = segment;
    runs.add(run);
  }
  return head;
}

async function readSegment(folder: string, number: number, limit?: number): Promise<Segment | null> {
  const file = segmentFile(folder, number);
  if (!existsSync(file)) return null;
  const content = (await readFile(file)).subarray(0, limit);
  let bytes = 0;
  const records = [];
  for (let end = content.indexOf('\n'); end >= 0; end = content.indexOf('\n', bytes)) {
    const record = unlessUnreadable(() => JSON.parse(content.toString('utf8', bytes, end)));
    if (bytes === 0) assertKnownFormat(file, record);
    // A power cut can leave a hole. What precedes it is still a true history.
    if (!(bytes === 0 ? record?.run : record?.entry)) break;
    records.push(record);
    bytes = end + 1;
  }
  const [header, ...lines] = records;
  return header ? { number, bytes, header, lines } : null;
}

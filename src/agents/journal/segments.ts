// A journal on disk. Each attempt writes one numbered file, whose first line says how much of the
// previous file it inherits, so whatever a fenced-off attempt adds later is never read.
// `logs` and `watch` import this, so it must stay quick to load.

import { existsSync, readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { assertKnownFormat } from '../../format.ts';
import { unlessAbsent, unlessUnreadable } from '../../home/files.ts';
import type { Usage } from '../../loop/state/usage.ts';

/** A model's call of a tool. With a `fault` it is never run, and the fault is its result. */
export type ToolCall = { id: string; name: string; input: Record<string, unknown>; fault?: string };

/** Provider-specific parts of a reply, such as reasoning. They are sent back only to the same `source`. */
export type NativeParts = { source: string; items: NativeItem[] };
export type NativeItem = Record<string, unknown>;

/** How a team member ended its turn. */
export type TurnEnd = { is: 'talk'; to: string | undefined } | { is: 'stop'; input: unknown };
export type TeamMove = { tree?: string; yielded?: TurnEnd };

export type JournalEntry =
  /** `heard` has a hash of each text that the agent knows by now, of those that can change during a pass. */
  | { is: 'brief'; instructions: string; brief: string; contextWindow: number | null; heard?: string[] }
  | { is: 'update'; text: string; heard: string[] }
  /** The pass goes on from an earlier one's conversation. `text` answers the call with which that one ended. */
  | { is: 'continued'; entries: JournalEntry[]; text: string; contextWindow: number }
  | { is: 'reply'; text: string; calls: ToolCall[]; native: NativeParts; usage: Usage; workedMs: number }
  /** The next call, which may have effects, has begun. Or an agent program is being launched. */
  | { is: 'started' }
  /** `commit` is in the same entry, so that a crash cannot separate a result from the tree that it describes. */
  | ({ is: 'result'; id: string; name: string; text: string; commit?: string; workedMs: number } & TeamMove)
  /** In a team: this member's turn begins. */
  | { is: 'floor'; agent: string; text: string }
  /** What `retrieve` has spent on embeddings. */
  | { is: 'embedded'; usage: Usage }
  /** An estimate of what a call cost that brought no whole reply. */
  | { is: 'unanswered'; usage: Usage; detail: string }
  /** A corrective message from the engine to the model. */
  | { is: 'nudge'; about: 'prose' | 'garbled' | 'repetition' | 'handoff'; text: string }
  /** From here on, the long results of the first `turns` turns are left out of requests. */
  | { is: 'hidden'; turns: number; overflow: boolean }
  /** What an agent program said or printed. */
  | { is: 'output'; text: string }
  /** A `command` agent's report: the file's text, or null if it wrote none. */
  | { is: 'report'; file: string | null; said: string; commit: string }
  /** An agent program's call of one of its own tools (`action`), and the result (`effect`). */
  | { is: 'action'; text: string }
  | { is: 'effect'; text: string }
  /** What an agent program has spent since the last such entry. A correction may be negative. */
  | { is: 'spent'; usage: Usage; contextTokens: number; contextWindow: number | null }
  /** The call with which an agent program ended its pass. */
  | { is: 'reported'; name: string; input: unknown; commit: string }
  | { is: 'checkpoint'; commit: string; workedMs?: number }
  | { is: 'fact'; text: string }
  /** A plan as discovery last sent it, which its next call may amend. */
  | { is: 'plan'; plan: Record<string, unknown> }
  /** For the transcript only: the model does not see it. */
  | { is: 'engine'; text: string };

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

/** With the entries of the passes that it continues. */
export const wholeConversation = (entries: JournalEntry[]): JournalEntry[] =>
  entries.flatMap((entry) => (entry.is === 'continued' ? wholeConversation(entry.entries) : entry));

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

/** A call in one short line, such as `edit src/greet.js`. */
export function describeCall({ name, input }: ToolCall): string {
  const subject = input.command ?? input.pattern ?? input.path ?? Object.values(input)[0];
  return typeof subject === 'string' ? `${name} ${subject.trim().split('\n', 1)[0]}`.slice(0, 200) : name;
}

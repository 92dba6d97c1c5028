// What a journal holds.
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

/** With the entries of the passes that it continues. */
export const wholeConversation = (entries: JournalEntry[]): JournalEntry[] =>
  entries.flatMap((entry) => (entry.is === 'continued' ? wholeConversation(entry.entries) : entry));

/** A call in one short line, such as `edit src/greet.js`. */
export function describeCall({ name, input }: ToolCall): string {
  const subject = input.command ?? input.pattern ?? input.path ?? Object.values(input)[0];
  return typeof subject === 'string' ? `${name} ${subject.trim().split('\n', 1)[0]}`.slice(0, 200) : name;
}

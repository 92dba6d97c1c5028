// Whose turn it is in a team, and how its members talk and agree to stop.

import { z } from 'zod';
import type { Team } from '../../loop/schema/settings.ts';
import { promptLine } from '../brief/prompts.ts';
import type { JournalEntry, TeamMove, ToolCall, TurnEnd } from '../journal/entries.ts';
import type { BuiltinPass } from '../pass/agent.ts';
import type { ToolAnswer } from './toolbox.ts';
import { tool } from './tools/tool.ts';

type Member = Team['agents'][number];

type TurnState = {
  /** Null before the first turn. */
  holder: Member | null;
  /** Calls that the holder has made in this turn. */
  operations: number;
  yielded: TurnEnd | null;
  /** Members who called `stop` since anybody last talked or changed a file, with its arguments. */
  agreed: Map<string, unknown>;
  /** Members who ended their turn, and have had nothing new to look at since. */
  resting: Set<string>;
  tree: string | null;
};

/** Worked out from the journal, so that a team resumes like one agent. */
export function turnStateOf({ agents }: Team, entries: JournalEntry[]): TurnState {
  const empty = { holder: null, operations: 0, yielded: null, tree: null };
  const turn: TurnState = { ...empty, agreed: new Map(), resting: new Set() };
  for (const entry of entries) {
    if (entry.is === 'floor') {
      // The owner may have changed the team while the pass was paused.
      const holder = agents.find(({ name }) => name === entry.agent) ?? null;
      Object.assign(turn, { holder, operations: 0, yielded: null });
    }
    if (entry.is !== 'result' || !turn.holder) continue;
    const { tree = turn.tree, yielded } = entry;
    if (tree !== turn.tree || yielded?.is === 'talk') {
      turn.agreed.clear();
      turn.resting.clear();
    }
    if (yielded) turn.resting.add(turn.holder.name);
    if (yielded?.is === 'stop') turn.agreed.set(turn.holder.name, yielded.input);
    Object.assign(turn, { tree, operations: turn.operations + 1, yielded: yielded ?? turn.yielded });
  }
  return turn;
}

const isTurnSpent = ({ schedule }: Team, { holder, operations }: TurnState): boolean =>
  schedule === 'roundRobin' && holder !== null && operations >= holder.operations;

/** The member whose turn starts now, or null if the current turn continues. */
export function nextHolder(team: Team, entries: JournalEntry[]): Member | null {
  const turn = turnStateOf(team, entries);
  const { schedule, agents } = team;
  const { holder, yielded, agreed, resting } = turn;
  const hasWork = ({ name }: Member) => !agreed.has(name);
  if (schedule === 'priority') {
    const ranked = agents.toSorted((a, b) => b.priority - a.priority);
    const first = ranked.find(({ name }) => !resting.has(name)) ?? ranked.find(hasWork) ?? null;
    return first === holder && !yielded ? null : first;
  }
  if (holder && !yielded && !isTurnSpent(team, turn)) return null;
  const after = holder ? agents.indexOf(holder) + 1 : 0;
  const inOrder = [...agents.slice(after), ...agents.slice(0, after)];
  const addressee = schedule === 'token' && yielded?.is === 'talk' ? yielded.to : undefined;
  return inOrder.find(({ name }) => name === addressee) ?? inOrder.find(hasWork) ?? null;
}

/** The message needs no delivery: a team shares one conversation. */
export const talk = (others: string[]) =>
  tool({
    name: 'talk',
    description: 'Say something to the team, and end your turn.',
    effect: 'reads',
    parameters: z.object({ message: z.string().trim().min(1), to: z.enum(others).optional() }),
    use: async () => 'Said.',
  });

/** A member's `stop` is a vote. The pass ends once all have voted on the same files, with the first agent's report. */
export async function answerMember<Report>(
  team: Team,
  { journal, engine, reportTools }: BuiltinPass<Report>,
  { name, input }: ToolCall,
  answer: () => Promise<ToolAnswer<Report>>,
): Promise<ToolAnswer<Report> & TeamMove> {
  const before = turnStateOf(team, journal.entries);
  if (before.yielded || isTurnSpent(team, before)) return { reply: promptLine('team', 'late') };
  const answered = await answer();
  const called = name.toLowerCase();
  if ('reply' in answered) {
    if (answered.commit) return { ...answered, tree: await engine.tree() };
    if (called !== 'talk' || answered.reply.startsWith('Error:')) return answered;
    return { ...answered, yielded: { is: 'talk', to: typeof input.to === 'string' ? input.to : undefined } };
  }
  const stop = reportTools.find((reportTool) => reportTool.name === 'stop');
  // A question, or a handoff to a fresh pass, needs nobody's consent.
  if (!stop || called !== 'stop' || /^true$/i.test(String(input.more))) return answered;

  const vote = { tree: await engine.tree(), yielded: { is: 'stop', input } } as const;
  const result = { is: 'result', id: '', name, text: '', workedMs: 0, ...vote } as const;
  const { agreed } = turnStateOf(team, [...journal.entries, result]);
  const votes = team.agents.map((agent) => agreed.get(agent.name));
  return votes.includes(undefined) ? { reply: promptLine('team', 'voted'), ...vote } : stop.receive(votes[0]);
}

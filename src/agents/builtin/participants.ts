// The agents in a pass: one, or a team whose members take turns in one conversation.

import { z } from 'zod';
import type { Team } from '../../loop/schema/settings.ts';
import { promptLine } from '../brief/prompts.ts';
import type { JournalEntry, TeamMove, ToolCall, TurnEnd } from '../journal/segments.ts';
import { openModel } from '../model/model.ts';
import { onModel } from '../model/setups.ts';
import { DEFAULT_WINDOW, windowOf } from '../model/window.ts';
import type { AgentSetup, BuiltinPass, Role } from '../pass/agent.ts';
import { openToolbox, type ToolAnswer, toolsFor } from './toolbox.ts';
import { type BackgroundJob, type Tool, tool } from './tools/tool.ts';

const DEFAULT_TURNS = 100;
const MAX_RESULT_CHARS = 30_000;

const teamFor = ({ settings }: AgentSetup, role: Role) => (role === 'work' ? settings.team : undefined);

/** The smallest context window among the agents, since all read the whole conversation. Undefined if it is unknown. */
export async function sharedWindow(setup: AgentSetup, role: Role, signal: AbortSignal) {
  const models = teamFor(setup, role)?.agents.map(({ model }) => model) ?? [undefined];
  const windows = await Promise.all(models.map((model) => windowOf(onModel(setup, model), signal)));
  const smallest = Math.min(...windows.map((known) => known ?? DEFAULT_WINDOW));
  return windows.includes(smallest) ? smallest : undefined;
}

export async function openParticipants<Report>(pass: BuiltinPass<Report>, ownersTools: Tool[]) {
  const { setup, role, journal } = pass;
  const { permissions, turns = DEFAULT_TURNS, tokens = Number.POSITIVE_INFINITY } = setup.settings;
  const team = teamFor(setup, role);
  const tools = [...(await toolsFor(pass)), ...ownersTools];
  const knownWindow = await sharedWindow(setup, role, pass.signal);
  const window = knownWindow ?? DEFAULT_WINDOW;
  const reportTools = pass.reportTools.map(({ name }) => name);
  const maxChars = Math.min(MAX_RESULT_CHARS, Math.floor(window * 0.6));
  const context = { ...pass, jobs: new Map<number, BackgroundJob>(), maxChars };

  const participants = (team?.agents ?? [undefined]).map((member) => {
    const others = (team?.agents ?? []).filter((other) => other !== member).map(({ name }) => name);
    const own = member && [
      `You are ${member.name}, in a team with ${others.join(', ')}. ${promptLine('team', 'rules')}`,
      member.instructions,
    ];
    const instructions = [pass.instructions, ...(own ?? [])].join('\n\n').trim();
    const rules = [permissions, member?.permissions].flatMap((set) => set ?? []);
    const { definitions, answer } = openToolbox(context, member ? [...tools, talk(others)] : tools, rules);
    return {
      member,
      model: openModel(onModel(setup, member?.model)),
      budget: { instructions, brief: pass.brief, tools: definitions, reportTools, window, turns, tokens },
      answer: (call: ToolCall, signal: AbortSignal) =>
        team ? answerMember(team, pass, call, () => answer(call, signal)) : answer(call, signal),
    };
  });

  return {
    isWindowKnown: knownWindow !== undefined,
    current() {
      const holder = team && turnStateOf(team, journal.entries).holder;
      const participant = participants.find(({ member }) => member === holder) ?? participants[0];
      if (!participant) throw new Error('A pass has no agent.');
      return participant;
    },
    /** The entry that starts the next member's turn, if that is due. */
    nextTurn(): JournalEntry | null {
      const next = team && nextHolder(team, journal.entries);
      return next ? { is: 'floor', agent: next.name, text: `It is now the turn of ${next.name}.` } : null;
    },
    async [Symbol.asyncDispose]() {
      const jobs = [...context.jobs.values()];
      for (const job of jobs) job.kill();
      const closing = participants.map(({ model }) => model[Symbol.asyncDispose]());
      await Promise.all([...jobs.map((job) => job.ended), ...closing]);
    },
  };
}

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
function turnStateOf({ agents }: Team, entries: JournalEntry[]): TurnState {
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
function nextHolder(team: Team, entries: JournalEntry[]): Member | null {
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
const talk = (others: string[]) =>
  tool({
    name: 'talk',
    description: 'Say something to the team, and end your turn.',
    effect: 'reads',
    parameters: z.object({ message: z.string().trim().min(1), to: z.enum(others).optional() }),
    use: async () => 'Said.',
  });

/** A member's `stop` is a vote. The pass ends once all have voted on the same files, with the first agent's report. */
async function answerMember<Report>(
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

// The agents in a pass: one, or a team whose members take turns in one conversation.

import { promptLine } from '../brief/prompts.ts';
import type { JournalEntry, ToolCall } from '../journal/entries.ts';
import { openModel } from '../model/model.ts';
import { onModel } from '../model/setups.ts';
import { DEFAULT_WINDOW, windowOf } from '../model/window.ts';
import type { AgentSetup, BuiltinPass, Role } from '../pass/agent.ts';
import { answerMember, nextHolder, talk, turnStateOf } from './team.ts';
import { openToolbox, toolsFor } from './toolbox.ts';
import type { BackgroundJob, Tool } from './tools/tool.ts';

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

// Who speaks in a pass: one agent, or a team whose members take turns in one conversation.
import type { Team } from '../../loop/settings.ts';
import { redactor } from '../../sandbox/secrets.ts';
import type { AgentSetup, Equipped } from '../agent.ts';
import { promptLine } from '../roles/prompts.ts';
import type { Call, Entry, Yield } from '../segments.ts';
import { floorOf, isTurnSpent, nextHolder } from './floor.ts';
import { toolsFor } from './library.ts';
import { type Model, openModel } from './model/model.ts';
import { embeddingsAt } from './retrieval/embeddings.ts';
import { DEFAULT_WINDOW } from './room.ts';
import { type Answer, type Left, openToolbox, type Toolbox } from './toolbox.ts';
import { openJobs } from './tools/jobs.ts';
import { talk } from './tools/talk.ts';

const LONGEST_RESULT = 30_000;

type Speaker<Report> = { name: string; instructions: string; model: Model; toolbox: Toolbox<Report> };

export type Speakers<Report> = AsyncDisposable & {
  /** The smallest of their models' windows, since all read the whole conversation. */
  window: number;
  isWindowKnown: boolean;
  present(): Speaker<Report>;
  /** The entry that passes the floor on, if that is due. */
  changeOver(): Entry | null;
  answer(call: Call, left: Left, signal: AbortSignal): Promise<Answer<Report> & Noted>;
};

/** What a team's scheduler needs to know of a result. */
type Noted = { tree?: string; yielded?: Yield };

export async function seatSpeakers<Report>(
  setup: AgentSetup,
  assignment: Equipped<Report>,
): Promise<Speakers<Report>> {
  const { settings, environment } = setup;
  const { entries } = assignment.journal;
  const team = assignment.role === 'work' ? settings.team : undefined;
  const seats = (team?.agents ?? [null]).map((member) => {
    const model = member?.model ?? settings.model;
    return { member, model: openModel({ environment, settings: { ...settings, model } }) };
  });
  const jobs = openJobs(() => entries.filter(({ is }) => is === 'result').length + 1);
  async function dispose() {
    await Promise.all([jobs, ...seats.map(({ model }) => model)].map((one) => one[Symbol.asyncDispose]()));
  }

  const [tools, ...windows] = await Promise.all([
    toolsFor(assignment),
    ...seats.map(({ model }) => model.window(assignment.signal)),
  ]).catch(async (error) => {
    await dispose();
    throw error;
  });
  const window = Math.min(...windows.map((known) => known ?? DEFAULT_WINDOW));
  const bench = {
    ...assignment,
    jobs,
    embeddings: embeddingsAt(setup, assignment),
    redact: redactor(environment),
    maxChars: Math.min(LONGEST_RESULT, Math.floor(window * 0.6)),
  };

  const speakers = seats.map(({ member, model }): Speaker<Report> => {
    const others = (team?.agents ?? []).filter((other) => other !== member).map(({ name }) => name);
    const own = member && [
      `You are ${member.name}, in a team with ${others.join(', ')}. ${promptLine('team', 'rules')}`,
      member.instructions,
    ];
    const rules = [settings.permissions, member?.permissions].flatMap((set) => set ?? []);
    return {
      name: member?.name ?? '',
      instructions: [assignment.instructions, ...(own ?? [])].join('\n\n').trim(),
      model,
      toolbox: openToolbox(assignment, member ? [...tools, talk(others)] : tools, bench, rules),
    };
  });

  function present() {
    const name = team && floorOf(team, entries).holder?.name;
    const speaker = speakers.find((one) => one.name === name) ?? speakers[0];
    if (!speaker) throw new Error('A pass has no agent.');
    return speaker;
  }

  return {
    window,
    isWindowKnown: windows.includes(window),
    present,
    changeOver() {
      const next = team && nextHolder(team, floorOf(team, entries));
      return next ? { is: 'floor', agent: next.name, text: `It is now the turn of ${next.name}.` } : null;
    },
    answer(call, left, signal) {
      const answer = () => present().toolbox.answer(call, left, signal);
      return team ? answerMember(team, assignment, call, answer) : answer();
    },
    [Symbol.asyncDispose]: dispose,
  };
}

/** A member's `stop` is a vote. The pass ends once all have voted on the same files, with the first agent's report. */
async function answerMember<Report>(
  team: Team,
  { journal, engine, reportTools }: Equipped<Report>,
  { name, input }: Call,
  answer: () => Promise<Answer<Report>>,
): Promise<Answer<Report> & Noted> {
  const before = floorOf(team, journal.entries);
  if (before.yielded || isTurnSpent(team, before)) return { reply: promptLine('team', 'late') };
  const answered = await answer();
  const tool = name.toLowerCase();
  if ('reply' in answered) {
    if (answered.commit) return { ...answered, tree: await engine.tree() };
    if (tool !== 'talk' || answered.reply.startsWith('Error:')) return answered;
    return { ...answered, yielded: { is: 'talk', to: typeof input.to === 'string' ? input.to : undefined } };
  }
  const stop = reportTools.find((reportTool) => reportTool.name === 'stop');
  // A question, or a handoff to a fresh pass, needs nobody's consent.
  if (!stop || tool !== 'stop' || /^true$/i.test(String(input.more))) return answered;

  const vote = { tree: await engine.tree(), yielded: { is: 'stop', input } } as const;
  const result = { is: 'result', id: '', name, text: '', workedMs: 0, ...vote } as const;
  const { agreed } = floorOf(team, [...journal.entries, result]);
  const votes = team.agents.map((agent) => agreed.get(agent.name));
  return votes.includes(undefined) ? { reply: promptLine('team', 'voted'), ...vote } : stop.receive(votes[0]);
}

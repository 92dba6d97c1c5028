// A pass by any program that speaks the Agent Client Protocol.
import { setTimeout as sleep } from 'node:timers/promises';
import { redactor } from '../../sandbox/secrets.ts';
import type { AgentSetup, Assignment, Ending, Reception } from '../agent.ts';
import { startClock } from '../clock.ts';
import { followActivity } from './activity.ts';
import { launchOf } from './launch.ts';
import { permits } from './permits.ts';
import { nudge, opening } from './prompts.ts';
import { type Session, startSession } from './session.ts';
import { openTally } from './tally.ts';
import { serveTools } from './tool-server.ts';
import { followTroubles } from './trouble.ts';
import { watch } from './watch.ts';

const MOST_NUDGES = 2;
/** Some programs end their turn at each refusal, which earns them one more nudge, up to this many. */
const MOST_REFUSALS = 10;
/** After its report, an agent gets this long to end its turn, which is when it tells what it spent. */
const FAREWELL_MS = 20_000;

export async function runAcpAgent<Report>(
  setup: AgentSetup,
  assignment: Assignment<Report>,
): Promise<Ending<Report>> {
  const { journal, meter, signal } = assignment;
  const reported = journal.entries.findLast((entry) => entry.is === 'reported');
  const earlier = reported && (await receive(assignment, reported.name, reported.input));
  if (earlier && 'report' in earlier) return { is: 'reported', report: earlier.report };
  signal.throwIfAborted();
  const setback = meter.exhausted();
  return setback ? { is: 'setback', setback } : converse(setup, assignment);
}

async function receive<Report>(
  { reportTools }: Assignment<Report>,
  name: string,
  input: unknown,
): Promise<Reception<Report>> {
  const tool = reportTools.find((known) => known.name === name);
  return tool ? tool.receive(input) : { reply: `Error: there is no tool ${name}.` };
}

async function converse<Report>(setup: AgentSetup, assignment: Assignment<Report>): Promise<Ending<Report>> {
  const { journal, meter, shell, signal, access } = assignment;
  const launch = launchOf(setup);
  const redact = redactor(setup.environment);
  const tally = openTally(setup.settings, launch);
  const activity = followActivity(assignment, tally, redact);
  const { state } = activity;
  const troubles = followTroubles(launch, redact);
  const firstPrompt = await opening(assignment);
  using clock = startClock(journal.entries, assignment.timeouts.pass);

  const over = new AbortController();
  const ended = AbortSignal.any([signal, over.signal]);
  /** The first ending stands, whatever happens while the program is being stopped. */
  let ending: Ending<Report> | { is: 'thrown'; error: unknown } | undefined;
  function end(how: typeof ending | null) {
    ending ??= how ?? undefined;
    over.abort();
  }
  const thrown = (error: unknown) => end({ is: 'thrown', error });
  let isOpen = false;

  // Snapshots of one workspace cannot overlap.
  let saving: Promise<unknown> = Promise.resolve();
  function save(): Promise<string> {
    const next = saving.then(assignment.checkpoint);
    saving = next.catch(() => {});
    return next;
  }

  async function book(isLast = false) {
    const spent = tally.take(isLast);
    if (spent) await Promise.all([meter.charge(spent.usage), journal.append(spent)]);
  }

  async function answer(name: string, given: unknown): Promise<string> {
    // The program can read its own key, and a report goes into the doc set.
    const input: unknown = JSON.parse(redact(JSON.stringify(given ?? {})));
    const reception = ending || ended.aborted ? null : await receive(assignment, name, input);
    if (reception && 'reply' in reception) {
      activity.record({ is: 'action', text: name });
      activity.record({ is: 'effect', text: reception.reply });
      return reception.reply;
    }
    if (reception && !ending) {
      ending = { is: 'reported', report: reception.report };
      await activity.flush();
      const commit = await save().catch(() => null);
      if (commit) await journal.append({ is: 'reported', name, input, commit });
      sleep(FAREWELL_MS, null, { signal: ended }).then(end, () => {});
    }
    return 'Received. The pass is over: end your turn now, with no further call.';
  }

  async function talk(session: Session): Promise<Ending<Report> | null> {
    tally.setModel(await session.open(assignment.workspace, tools.entry));
    isOpen = true;
    state.heard++;
    for (let nudges = 0; !ending && !ended.aborted; nudges++) {
      if (nudges > MOST_NUDGES + Math.min(state.refusals, MOST_REFUSALS))
        return { is: 'failed', why: 'The agent ended its turn again and again, with no report.', said: '' };
      if (nudges > 0) activity.record({ is: 'engine', text: nudge(assignment) });
      const response = await session.prompt(nudges === 0 ? firstPrompt : nudge(assignment));
      const modelAnswered = tally.endTurn(response);
      const { stopReason } = response;
      if (stopReason === 'refusal') return { is: 'failed', why: 'The model refused to go on.', said: '' };
      if (stopReason === 'max_tokens' || stopReason === 'max_turn_requests') return { is: 'full', said: '' };
      const fault = launch.errorsAsProse && !modelAnswered && troubles.serversFault(activity.lastParagraph());
      if (fault) return fault;
    }
    return null;
  }

  using tools = await serveTools(shell, assignment.reportTools, (name, input) =>
    answer(name, input).catch((error) => {
      thrown(error);
      throw error;
    }),
  );
  {
    const park = (report: Report) => end({ is: 'reported', report });
    await using session = await startSession(shell, launch, {
      ...troubles,
      update(update) {
        troubles.recovered();
        activity.hear(update);
      },
      permits: (call) =>
        permits(call, assignment, { rules: setup.settings.permissions, activity, ended, park }),
    });
    // An error that comes of being stopped is no ending of its own.
    talk(session)
      .catch((error) =>
        ended.aborted ? null : troubles.endingOf(error, { isOpen, hasActed: state.actions > 0 }),
      )
      .then(end, thrown);
    const watched = {
      name: launch.name,
      activity,
      troubles,
      clock,
      isOpen: () => isOpen,
      cpuMs: session.cpuMs,
      save,
      book,
      ended,
    };
    await watch(assignment, watched).then(end, thrown);
  }
  await saving;
  const said = await activity.close();
  await book(true);
  signal.throwIfAborted();
  if (!ending || ending.is === 'thrown') throw ending?.error;
  if (ending.is === 'setback' && access === 'write' && state.actions > 0)
    await journal.append({ is: 'checkpoint', commit: await save() });
  return 'said' in ending ? { ...ending, said: [said, ending.said].join('\n').trim() } : ending;
}

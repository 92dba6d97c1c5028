// The built-in agent. Each step looks at the journal, does one thing, and writes it down.
import { redactor } from '../../sandbox/secrets.ts';
import type { AgentSetup, Ending, Equipped } from '../agent.ts';
import { inWords, startClock } from '../clock.ts';
import type { Call, Entry } from '../segments.ts';
import { GARBLED, judgeConduct, tooSoon } from './conduct.ts';
import { howLeft, lastWords, messagesOf, nextCall, repliesIn } from './history.ts';
import { contextTokens, makeRoom, type Room, shrink } from './room.ts';
import { seatSpeakers } from './team.ts';

const DEFAULT_TURNS = 100;

/** Ends the pass, or has added to the journal. */
type Step<Report> = Promise<Ending<Report> | undefined>;

export async function runBuiltinAgent<Report>(
  setup: AgentSetup,
  assignment: Equipped<Report>,
): Promise<Ending<Report>> {
  const { instructions, brief, journal, meter, timeouts } = assignment;
  const { entries } = journal;
  await using speakers = await seatSpeakers(setup, assignment);
  const { window } = speakers;

  using clock = startClock(entries, timeouts.pass);
  const signal = AbortSignal.any([assignment.signal, clock.expired]);
  const redact = redactor(setup.environment);
  const reportTools = assignment.reportTools.map(({ name }) => name);
  const { turns = DEFAULT_TURNS, tokens = Number.POSITIVE_INFINITY } = setup.settings;
  const limits = { brief, window, turns, tokens, handoff: handoffWords(reportTools) };
  function room(): Room {
    const { instructions, toolbox } = speakers.present();
    return { ...limits, instructions, tools: toolbox.definitions };
  }

  const failed = (why: string): Ending<Report> => ({ is: 'failed', why, said: redact(lastWords(entries)) });
  const full = (): Ending<Report> => ({ is: 'full', said: redact(lastWords(entries)) });
  const record = (entry: Entry) => journal.append(entry).then(() => undefined);
  let left = howLeft(entries);

  async function step(): Step<Report> {
    assignment.signal.throwIfAborted();
    const call = nextCall(entries);
    if (call) return answer(call);
    const due = judgeConduct(entries, reportTools) ?? speakers.changeOver() ?? makeRoom(room(), entries);
    if (due?.is === 'failed') return failed(due.why);
    if (due?.is === 'full' || journal.isFull()) return full();
    return due ? record(due) : query();
  }

  async function answer(call: Call): Step<Report> {
    const answered = tooSoon(entries, call, reportTools) ?? (await speakers.answer(call, left, signal));
    left = null;
    // A report gets no result, so a pass that is resumed after it just reports again.
    if ('report' in answered) return { is: 'reported', report: answered.report };
    const { reply: text, ...noted } = answered;
    return record({ is: 'result', id: call.id, name: call.name, text, ...noted, workedMs: clock.workedMs() });
  }

  async function query(): Step<Report> {
    signal.throwIfAborted();
    const spent = meter.exhausted();
    if (spent) return { is: 'setback', setback: spent };
    // Checked here too, because some servers cut a long prompt instead of refusing it.
    if (speakers.isWindowKnown && contextTokens(room(), entries) > window)
      return overflow(`The window is ${window} tokens.`);

    const prompt = { ...room(), messages: messagesOf(brief, entries) };
    const outcome = await speakers.present().model.complete(prompt, { signal, silenceMs: timeouts.idle });
    switch (outcome.is) {
      case 'reply':
        await meter.charge(outcome.usage);
        return record({ ...outcome, workedMs: clock.workedMs() });
      case 'garbled':
        return record(GARBLED);
      case 'overflow':
        return overflow(outcome.detail);
      case 'filtered':
        return failed(outcome.detail);
      default:
        return { is: 'setback', setback: outcome };
    }
  }

  async function overflow(reason: string): Step<Report> {
    const hiding = shrink(room(), entries);
    if (hiding) return record(hiding);
    if (repliesIn(entries).length > 0) return full();
    const detail = `The brief alone, about ${contextTokens(room(), [])} tokens, does not fit the model's context. Give the model a larger one, and set agent.contextWindow to it. ${reason}`;
    return { is: 'setback', setback: { is: 'owner', detail } };
  }

  if (entries.findLast((entry) => entry.is === 'brief')?.brief !== brief) {
    await journal.append({ is: 'brief', instructions, brief, contextWindow: window });
  }
  try {
    for (;;) {
      const ending = await step();
      if (ending) return ending;
    }
  } catch (error) {
    assignment.signal.throwIfAborted();
    if (!clock.expired.aborted) throw error;
    return failed(`The pass ran out of time after ${inWords(timeouts.pass)}.`);
  }
}

function handoffWords(reportTools: string[]): string {
  const how = reportTools.includes('stop')
    ? 'call stop. If work is left, set more: true and say in the summary what is done and what comes next'
    : `${reportTools.length > 0 ? `call ${reportTools.join(' or ')}` : 'answer'} with what you have`;
  return `This pass is nearly out of room. Finish the step that you are on, then ${how}.`;
}

// The built-in agent. Each step looks at the journal, does one thing, and writes it down.
import { type JournalEntry, type ToolCall, wholeConversation } from '../journal/entries.ts';
import { type BuiltinPass, type Ending, failure, needsOwner } from '../pass/agent.ts';
import { outOfTime, startClock } from '../pass/clock.ts';
import { connectServers } from '../pass/mcp-servers.ts';
import { heardInBrief, nextUpdate } from '../pass/updates.ts';
import { type ContextBudget, canContinue, contextTokens, nextContextStep, shrink } from './context-budget.ts';
import { briefInUse, lastWords, messagesOf, nextCall, repliesIn } from './history.ts';
import { openParticipants } from './participants.ts';
import { detectStall, GARBLED } from './stall-detection.ts';
import { toolsOf } from './tools/mcp.ts';

/** An ending, or undefined if the step appended to the journal and the pass continues. */
type StepResult<Report> = Promise<Ending<Report> | undefined>;

export async function runBuiltinAgent<Report>(pass: BuiltinPass<Report>): Promise<Ending<Report>> {
  const { instructions, earlier, journal, meter, timeouts } = pass;
  const { entries } = journal;
  await using servers = await connectServers(pass);
  await using participants = await openParticipants(pass, servers.all.flatMap(toolsOf));
  using clock = startClock(entries, timeouts.pass);
  const signal = AbortSignal.any([pass.signal, clock.expired]);

  const said = () => pass.redact(lastWords(entries));
  const failed = (why: string) => failure(why, said());
  const record = (entry: JournalEntry) => journal.append(entry).then(() => undefined);

  const opening = participants.current().budget;
  const contextWindow = opening.window;
  if (
    earlier &&
    !entries.some(({ is }) => is === 'brief' || is === 'continued') &&
    canContinue(opening, earlier.entries)
  )
    await record({ is: 'continued', ...earlier, contextWindow });
  const kept = briefInUse(entries, contextWindow);
  const brief = kept ?? pass.brief;
  if (!kept && entries.findLast((entry) => entry.is === 'brief')?.brief !== brief)
    await record({ is: 'brief', instructions, brief, contextWindow, heard: heardInBrief(pass) });
  const currentBudget = () => ({ ...participants.current().budget, brief });

  async function step(): StepResult<Report> {
    pass.signal.throwIfAborted();
    const call = nextCall(entries);
    if (call) return answer(call);
    const budget = currentBudget();
    const due =
      detectStall(entries, budget.reportTools) ?? participants.nextTurn() ?? nextContextStep(budget, entries);
    if (due?.is === 'failed') return failed(due.why);
    if (due?.is === 'full' || journal.isFull()) return { is: 'full', said: said() };
    const next = due ?? (await nextUpdate(pass));
    return next ? record(next) : query();
  }

  async function answer(call: ToolCall): StepResult<Report> {
    let answered = await participants.current().answer(call, signal);
    if ('report' in answered && (await nextUpdate(pass)))
      answered = { reply: `${call.name} was not taken, because the owner has just said more.` };
    // A report gets no result, so a pass that is resumed after it just reports again.
    if ('report' in answered) return { is: 'reported', report: answered.report };
    const { reply: text, ...noted } = answered;
    return record({ is: 'result', id: call.id, name: call.name, text, ...noted, workedMs: clock.workedMs() });
  }

  async function query(): StepResult<Report> {
    signal.throwIfAborted();
    const spent = meter.exhausted();
    if (spent) return { is: 'setback', setback: spent };
    const [{ model }, budget] = [participants.current(), currentBudget()];
    // Checked here too, because some servers cut a long prompt instead of refusing it.
    if (participants.isWindowKnown && contextTokens(budget, entries) > budget.window)
      return overflow(budget, `The window is ${budget.window} tokens.`);

    const prompt = { ...budget, messages: messagesOf(brief, entries) };
    const outcome = await model.complete(prompt, { signal, silenceMs: timeouts.idle });
    if (outcome.usage) await meter.charge(outcome.usage);
    if (outcome.is !== 'reply' && outcome.usage)
      await record({ is: 'unanswered', usage: outcome.usage, detail: outcome.detail });
    if (outcome.is === 'garbled') return record(GARBLED);
    if (outcome.is === 'overflow') return overflow(budget, outcome.detail);
    if (outcome.is === 'filtered') return failed(outcome.detail);
    if (outcome.is !== 'reply') return { is: 'setback', setback: outcome };
    const { isFiltered, ...reply } = outcome;
    await record({ ...reply, ...(isFiltered && { calls: [] }), workedMs: clock.workedMs() });
    return isFiltered ? failed("The provider's content filter cut the reply short.") : undefined;
  }

  async function overflow(budget: ContextBudget, reason: string): StepResult<Report> {
    const hiding = shrink(budget, entries);
    if (hiding) return record(hiding);
    if (repliesIn(wholeConversation(entries)).length > 0) return { is: 'full', said: said() };
    const detail = `The brief alone, about ${contextTokens(budget, [])} tokens, does not fit the model's context. Give the model a larger one, and set agent.contextWindow to it. ${reason}`;
    return needsOwner(detail);
  }

  try {
    for (;;) {
      const ending = await step();
      if (ending) return ending;
    }
  } catch (error) {
    pass.signal.throwIfAborted();
    if (!clock.expired.aborted) throw error;
    return failed(outOfTime(timeouts.pass));
  }
}

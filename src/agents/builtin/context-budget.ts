// Keeps a conversation inside the context window: first hide old output, then ask for a handoff, then end the pass.

import { tokensIn } from '../../loop/state/usage.ts';
import { type JournalEntry, wholeConversation } from '../journal/entries.ts';
import { estimateTokens } from '../model/dialects/dialect.ts';
import type { ToolDefinition } from '../pass/report-tool.ts';
import { briefInUse, hiddenTurns, messagesOf, nextCall, repliesIn, sinceLastReply } from './history.ts';

const HIDE_SHARE = 0.6;
/** Even where there is room for it, old output past this many tokens is not worth paying for on every turn. */
const HIDE_TOKENS = 80_000;
/** Hiding breaks the provider's cache, so it waits until it frees this share of the context. */
const BATCH_SHARE = 0.25;
const TURNS_KEPT = 4;
const HANDOFF_SHARE = 0.75;
const TURNS_TO_HAND_OFF = 4;
const MAX_SHRINKS = 3;

export type ContextBudget = {
  instructions: string;
  brief: string;
  tools: ToolDefinition[];
  window: number;
  turns: number;
  /** The token limit for the whole pass. */
  tokens: number;
  reportTools: string[];
};

/** Tokens in the next request: what the server last counted, and an estimate of what has changed since. */
export function contextTokens(budget: ContextBudget, entries: JournalEntry[], hidden = hiddenTurns(entries)) {
  const now = estimate(budget, entries, hidden);
  const usage = repliesIn(entries).at(-1)?.usage;
  const counted = usage ? tokensIn(usage) : 0;
  if (counted === 0 || counted > budget.window) return now;
  const then = entries.slice(0, entries.length - sinceLastReply(entries).length);
  // A server that cuts a prompt counts only what it kept, so its count never lowers the estimate.
  return now + Math.max(0, counted - estimate(budget, then, hiddenTurns(then)));
}

function estimate(
  { instructions, brief, tools }: ContextBudget,
  entries: JournalEntry[],
  hidden: number,
): number {
  const said = messagesOf(brief, entries, hidden).map((message) =>
    message.is === 'reply' ? [message.text, message.calls] : message.text,
  );
  return estimateTokens([instructions, tools, said]);
}

/** Up to this many tokens, nothing is hidden. */
const roomy = ({ window }: ContextBudget) => Math.min(window * HIDE_SHARE, HIDE_TOKENS);

/** Whether a conversation that ended in a report has room to go on. */
export function canContinue(budget: ContextBudget, entries: JournalEntry[]): boolean {
  const brief = briefInUse(entries, budget.window);
  const all = wholeConversation(entries);
  // `reported`: a program took the pass over, as a fallback.
  const isOver = all.some((one) => one.is === 'reported' || (one.is === 'nudge' && one.about === 'handoff'));
  if (!brief || isOver || !nextCall(entries) || repliesIn(all).length > budget.turns / 2) return false;
  return contextTokens({ ...budget, brief }, entries) < roomy(budget);
}

/** What must happen before the next request, if anything. */
export function nextContextStep(
  budget: ContextBudget,
  entries: JournalEntry[],
): JournalEntry | { is: 'full' } | null {
  const turns = repliesIn(entries).length;
  const toldAt = entries.findIndex((entry) => entry.is === 'nudge' && entry.about === 'handoff');
  const turnsSinceTold = toldAt < 0 ? 0 : repliesIn(entries.slice(toldAt)).length;
  const spent = repliesIn(entries).reduce((sum, { usage }) => sum + tokensIn(usage), 0);
  if (turns >= budget.turns || spent >= budget.tokens || turnsSinceTold >= TURNS_TO_HAND_OFF)
    return { is: 'full' };

  const used = contextTokens(budget, entries);
  // Measured against the space left after the brief, so that a long brief does not end a pass before it begins.
  const fixed = contextTokens(budget, []);
  const crowded = used > fixed + (budget.window - fixed) * HANDOFF_SHARE;
  if (used > roomy(budget)) {
    const hidden = turns - (crowded ? 2 : TURNS_KEPT);
    const freed = used - contextTokens(budget, entries, hidden);
    if (freed > used * BATCH_SHARE) return { is: 'hidden', turns: hidden, overflow: false };
  }
  const ending = crowded || turns >= budget.turns - 2 || spent + 2 * used >= budget.tokens;
  return ending && turns > 0 && toldAt < 0 ? handoff(budget) : null;
}

function handoff({ reportTools }: ContextBudget): JournalEntry {
  const how = reportTools.includes('stop')
    ? 'call stop. If work is left, set more: true and say in the summary what is done and what comes next'
    : `${reportTools.length > 0 ? `call ${reportTools.join(' or ')}` : 'answer'} with what you have`;
  const text = `This pass is nearly out of room. Finish the step that you are on, then ${how}.`;
  return { is: 'nudge', about: 'handoff', text };
}

/** After an overflow: hides all output but the last turn's, and then that too. Null if that cannot help. */
export function shrink(budget: ContextBudget, entries: JournalEntry[]): JournalEntry | null {
  if (entries.filter((entry) => entry.is === 'hidden' && entry.overflow).length >= MAX_SHRINKS) return null;
  const all = repliesIn(entries).length;
  const now = estimate(budget, entries, hiddenTurns(entries));
  const turns = [all - 1, all].find((hidden) => estimate(budget, entries, hidden) < now);
  return turns === undefined ? null : { is: 'hidden', turns, overflow: true };
}

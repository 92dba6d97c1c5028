// The limits in force: the owner's where set, and otherwise finite defaults.
import { isLoopback } from '../../http-proxy.ts';
import type { Budget, Loop, LoopConfig } from '../schema/loop.ts';
import type { Settings } from '../schema/settings.ts';
import { billedUsd, tokensIn } from './usage.ts';

export const PASSES_LOGGED = 200;

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

/** `baseUrl` is where the model is served, if the settings or the owner's variables say. */
export function configOf(settings: Settings, baseUrl = settings.agent.baseUrl): LoopConfig {
  const { notify } = settings;
  const conversational = settings.agent.kind !== 'command';
  const onLoopback = conversational && baseUrl !== undefined && isLoopback(baseUrl);
  return {
    parallel: settings.parallel ?? (onLoopback ? 1 : 4),
    attempts: settings.attempts ?? 3,
    review: settings.review ?? (conversational || settings.reviewer !== undefined),
    conversational,
    hasStrongerModel: conversational && settings.agent.strongerModel !== undefined,
    search: settings.search,
    confined: settings.sandbox !== 'none',
    budget: settings.budget,
    timeouts: settings.timeouts,
    setup: settings.setup ?? null,
    format: settings.format,
    gates: settings.gates ?? {},
    fullGates: settings.fullGates,
    affected: settings.affected,
    gatesUnset: settings.gates === undefined,
    notify: notify
      ? { gather: notify.gather, remind: notify.remind === 'never' ? null : notify.remind }
      : null,
  };
}

export function budgetOf({
  config,
  raisedBudget,
  items,
  usage,
}: Pick<Loop, 'config' | 'raisedBudget' | 'items' | 'usage'>): Budget {
  const passes = 20 + 5 * items.length;
  // Where the price is known, money is the bound; where it is not, tokens stand in.
  const tokens = usage.usd === null ? 50_000_000 : 2_000_000_000;
  const defaults = { usd: 25, tokens, passes, time: 7 * DAY };
  const limit = (key: keyof Budget) => {
    const given = [config.budget[key], raisedBudget[key]].filter((value) => value !== undefined);
    return given.length > 0 ? Math.max(...given) : defaults[key];
  };
  return { usd: limit('usd'), tokens: limit('tokens'), passes: limit('passes'), time: limit('time') };
}

export function workedMs({ clock }: Loop, now: number): number {
  return clock.workedMs + (clock.workingSince === null ? 0 : now - clock.workingSince);
}

/** Why no further work pass may start, if none may. */
export function spentBudget(loop: Loop, now: number): string | null {
  const { usd, tokens, passes, time } = budgetOf(loop);
  const { usage, counters } = loop;
  if (counters.workPasses >= passes) return `The budget of ${passes} passes is spent.`;
  if (billedUsd(usage) >= usd) return `The budget of $${usd} is spent.`;
  if (tokensIn(usage) >= tokens) return `The budget of ${tokens} tokens is spent.`;
  return workedMs(loop, now) >= time ? 'The budget of time is spent.' : null;
}

type Timed = { config: LoopConfig; trial: { ms: number } | null };
type Timeouts = { pass: number; idle: number; gate: number };

/** The defaults grow with the time that set-up and the gates took on the base. */
export function timeoutsOf({ config: { timeouts }, trial }: Timed): Timeouts {
  const ms = trial?.ms ?? 0;
  // Until the base has been timed, a long cold build cannot be told from a hang.
  const gate = trial === null ? 120 * MINUTE : Math.max(30 * MINUTE, 3 * ms);
  return {
    pass: timeouts.pass ?? Math.max(60 * MINUTE, 6 * ms),
    idle: timeouts.idle ?? Math.max(10 * MINUTE, ms),
    gate: timeouts.gate ?? gate,
  };
}

/** The trial does not time the full gates that the owner names. */
export const fullGateTimeout = (loop: Timed): number =>
  loop.config.timeouts.fullGate ?? Math.max(240 * MINUTE, timeoutsOf(loop).gate);

/**
 * The timeout of a workflow task. A worker that has just started must replay the whole run within one task, which takes
 * longer for a larger plan. It is kept short, because a loop stalls for this long if its worker dies during a task.
 */
export const replayMs = ({ items, config }: Loop): number =>
  (config.remote ? 10_000 : 5000) + 25 * items.length;

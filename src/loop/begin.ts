import { FORMAT } from './formats.ts';
import { planFaults } from './graph.ts';
import { newItem } from './items.ts';
import { Mistake } from './mistake.ts';
import { NO_NOTICES } from './notices.ts';
import { newRound, startDiscovery, startTrial } from './round.ts';
import type { Loop, Outline } from './state.ts';
import { NO_USAGE } from './usage.ts';

/** Half of Temporal's limit on a payload: the state grows as the loop runs, and must always fit in one. */
const LARGEST_STATE = 1_000_000;

type Beginning = Pick<Loop, 'id' | 'name' | 'repository' | 'base' | 'settings' | 'terms' | 'charter'> & {
  /** Null to have them discovered. */
  items: Outline[] | null;
  /** Commands that were inferred or recommended, which the settings override. */
  proposed?: Loop['proposed'];
  /** Standing sign-offs that the owner gave in advance. */
  signoffs?: Loop['signoffs'];
  takeDefaults: boolean;
};

export function beginLoop({ items, takeDefaults, ...given }: Beginning, now: number): Loop {
  const [fault] = planFaults(items ?? []);
  if (fault) throw new Mistake(`The plan cannot be used: ${fault}.`);
  const loop: Loop = {
    ...given,
    version: FORMAT,
    revision: 0,
    phase: 'discovering',
    tip: given.base.commit,
    raisedBudget: {},
    discovered: items === null,
    round: newRound(takeDefaults, null),
    trial: null,
    measured: { ms: 0, gatesAtOnce: 1 },
    proposed: given.proposed ?? { setup: null, gates: {} },
    gateChanges: {},
    knownReds: {},
    signoffs: given.signoffs ?? [],
    grants: {},
    items: (items ?? []).map((outline) => ({ ...newItem(outline, { is: 'plan' }), draft: true })),
    line: [],
    task: null,
    steering: [],
    errands: [],
    notices: NO_NOTICES,
    questions: [],
    auditsLeft: 0,
    gaps: null,
    lastDelivery: null,
    lookAtBranch: null,
    hold: null,
    paused: false,
    offHours: false,
    setbacks: 0,
    misfires: [],
    counters: { pass: 0, workPasses: 0, signoff: 0, parked: 0 },
    usage: NO_USAGE,
    clock: { startedAt: now, workedMs: 0, workingSince: null },
    passLog: [],
    receipts: [],
  };
  if (new TextEncoder().encode(JSON.stringify(loop)).length > LARGEST_STATE) {
    throw new Mistake(
      "The plan's ids, titles and dependencies come to over 1 MB. Shorten them, or split it in two.",
    );
  }
  return items === null ? startDiscovery(loop) : startTrial(loop);
}

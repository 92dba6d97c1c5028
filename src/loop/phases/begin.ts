// The state of a new loop.

import { UserError } from '../../errors.ts';
import { FORMAT } from '../../format.ts';
import type { ItemSummary, Loop, Origin } from '../schema/loop.ts';
import type { ItemSpec } from '../schema/plan.ts';
import type { Charter, Checks, Ref } from '../schema/texts.ts';
import { planFaults } from '../state/graph.ts';
import { newItem } from '../state/items.ts';
import { ask } from '../state/questions.ts';
import { assertPlanFits } from '../state/sizes.ts';
import { NO_USAGE } from '../state/usage.ts';
import type { BacklogDecision } from './backlog.ts';
import { newRound, startDiscovery, startTrial } from './signoff-round.ts';

type NewLoop = Pick<Loop, 'id' | 'name' | 'base' | 'settings' | 'config' | 'charter' | 'issues'> & {
  /** Null to have them discovered. */
  items: ItemSummary[] | null;
  /** Set if the items are the owner's backlog, and not a finished plan. */
  backlog?: {
    /** The items again, for discovery to label. Null where there is no model to do that. */
    given: Ref<ItemSpec[]> | null;
    withParts: string[];
    decisions: (Pick<BacklogDecision, 'options' | 'items'> & {
      text: Ref<string>;
      verdict: Ref<string> | null;
    })[];
  };
  proposed?: Checks;
  /** Standing sign-offs that the owner gave in advance. */
  signoffs?: Loop['signoffs'];
  takeDefaults: boolean;
};

/** Before any discovery. */
export const newCharter = (given: Pick<Charter, 'goal'> & Partial<Charter>): Charter => ({
  report: '',
  groundRules: [],
  facts: [],
  ...given,
});

export function beginLoop({ items, backlog, proposed, takeDefaults, ...given }: NewLoop, now: number): Loop {
  const [fault] = planFaults(items ?? []);
  if (fault) throw new UserError(`The plan cannot be used: ${fault}.`);
  const withParts = new Set(backlog?.withParts);
  const originOf = ({ id }: ItemSummary): Origin => ({
    is: 'plan',
    ...(withParts.has(id) && { hasParts: true }),
  });
  const loop: Loop = {
    ...given,
    version: FORMAT,
    revision: 0,
    phase: { is: 'signoff', round: { ...newRound(takeDefaults), backlog: backlog?.given ?? null } },
    waits: [],
    raisedBudget: {},
    signoffs: given.signoffs ?? [],
    grants: {},
    discovered: items === null || Boolean(backlog?.given),
    trial: null,
    checks: { proposed: proposed ?? { setup: null, gates: {} }, overrides: {}, knownReds: {} },
    tip: given.base.commit,
    items: (items ?? []).map((summary) => ({ ...newItem(summary, originOf(summary)), draft: true })),
    mergeQueue: [],
    delivery: { auditsLeft: 0, gaps: null, checked: null },
    questions: [],
    steering: [],
    requests: [],
    notices: { pending: [], sending: null, error: null },
    receipts: [],
    faults: { backoffs: 0, launches: [], records: null, restart: null },
    counters: { pass: 0, workPasses: 0, signoff: 0, parked: 0 },
    usage: NO_USAGE,
    clock: { startedAt: now, workedMs: 0, workingSince: null },
    passLog: [],
  };
  assertPlanFits(loop);
  const asked = (backlog?.decisions ?? []).reduce((next, { text, items, options, verdict: words }) => {
    const verdict = words === null ? null : { words, choice: null, always: false, byDefault: false, at: now };
    return ask(next, { topic: { is: 'decision', text, items, fromOwner: true }, options, verdict });
  }, loop);
  return loop.discovered ? startDiscovery(asked) : startTrial(asked);
}

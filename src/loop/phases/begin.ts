import { UserError } from '../../errors.ts';
import { FORMAT } from '../../format.ts';
import type { ItemSummary, Loop, Origin } from '../schema/loop.ts';
import type { ItemSpec } from '../schema/plan.ts';
import type { Ref } from '../schema/texts.ts';
import { planFaults } from '../state/graph.ts';
import { newItem } from '../state/items.ts';
import { ask } from '../state/questions.ts';
import { NO_USAGE } from '../state/usage.ts';
import { NO_NOTICES } from '../status/notices.ts';
import type { Decision } from './backlog.ts';
import { newRound, startDiscovery, startTrial } from './signoff-round.ts';

/** Half of Temporal's limit on a payload: the state grows as the loop runs, and must always fit in one. */
const LARGEST_STATE = 1_000_000;

type Beginning = Pick<Loop, 'id' | 'name' | 'repository' | 'base' | 'settings' | 'terms' | 'charter'> & {
  /** Null to have them discovered. */
  items: ItemSummary[] | null;
  /** Where the items are the owner's backlog, and not a plan. */
  backlog?: {
    /** The items again, for discovery to fill in. Null where there is no model to do that. */
    given: Ref<ItemSpec[]> | null;
    withParts: string[];
    decisions: (Omit<Decision, 'text'> & { text: Ref<string> })[];
  };
  /** Commands that were inferred or recommended, which the settings override. */
  proposed?: Loop['proposed'];
  /** Standing sign-offs that the owner gave in advance. */
  signoffs?: Loop['signoffs'];
  takeDefaults: boolean;
};

export function beginLoop({ items, backlog, takeDefaults, ...given }: Beginning, now: number): Loop {
  const [fault] = planFaults(items ?? []);
  if (fault) throw new UserError(`The plan cannot be used: ${fault}.`);
  const discovered = items === null || Boolean(backlog?.given);
  const withParts = new Set(backlog?.withParts);
  const originOf = ({ id }: ItemSummary): Origin => ({
    is: 'plan',
    ...(withParts.has(id) && { hasParts: true }),
  });
  const loop: Loop = {
    ...given,
    version: FORMAT,
    revision: 0,
    phase: 'discovering',
    tip: given.base.commit,
    raisedBudget: {},
    discovered,
    round: { ...newRound(takeDefaults, null), ...(backlog?.given && { backlog: backlog.given }) },
    trial: null,
    measured: { ms: 0, gatesAtOnce: 1 },
    proposed: given.proposed ?? { setup: null, gates: {} },
    gateChanges: {},
    knownReds: {},
    signoffs: given.signoffs ?? [],
    grants: {},
    items: (items ?? []).map((outline) => ({ ...newItem(outline, originOf(outline)), draft: true })),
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
  const asked = (backlog?.decisions ?? []).reduce((next, { text, items, options, verdict: words }) => {
    const verdict = words === null ? null : { words, choice: null, always: false, byDefault: false, at: now };
    return ask(next, { topic: { is: 'decision', text, items, brought: true }, options, verdict });
  }, loop);
  if (new TextEncoder().encode(JSON.stringify(asked)).length > LARGEST_STATE) {
    throw new UserError(
      "The plan's ids, titles, dependencies and verdicts come to over 1 MB. Shorten them, or split it in two.",
    );
  }
  return discovered ? startDiscovery(asked) : startTrial(asked);
}

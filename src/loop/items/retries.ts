// What follows a failed attempt: reflect, retry, escalate, split, search, park.

import { holdForOwner } from '../jobs/faults.ts';
import type { Failure, Item, Loop } from '../schema/loop.ts';
import type { Reflected, Split } from '../schema/outcomes.ts';
import type { Kind } from '../schema/plan.ts';
import { MOST_ITEMS, planFaults } from '../state/graph.ts';
import {
  addItems,
  isClosed,
  itemOf,
  moveItem,
  newItem,
  startPass,
  updateItem,
  updateTrail,
} from '../state/items.ts';
import { DROP, park, RETRY } from '../state/questions.ts';
import { readyItems } from './scheduler.ts';
import { attemptsMade, branch, endSearch, maySearch, recordAttempt } from './search.ts';

const FAILURES_KEPT = 3;
const MOST_REDOS = 5;
export const MOST_PARTS = 6;

/** What each kind asks of a change, and the kind that most often fits where it does not. */
const DEMANDS: Record<Kind, [demand: string, instead: Kind]> = {
  change: ['a test or its check must fail without it', 'chore'],
  refactor: ['the old tests must hold as they are', 'change'],
  test: ['it may only add tests', 'change'],
  chore: ['it must change a file', 'study'],
  study: ['it may change no file', 'chore'],
};

/** No attempt can pass where the work does not fit the kind, and only the owner can change that. */
function kindAdvice(loop: Loop, id: string): string | undefined {
  const { kind, spec, trail } = itemOf(loop, id);
  const mayNotFit = kind === 'test' || kind === 'refactor' || trail.failures?.at(-1)?.cause === 'refused';
  if (!spec || !mayNotFit) return undefined;
  const [demand, instead] = DEMANDS[kind];
  return `Its kind is ${kind}, so ${demand}. If the work does not fit that, a retry cannot help: give it another kind, as in "handoff item edit ${loop.name} ${id} --kind ${instead}".`;
}

export function parkStuck(loop: Loop, id: string, why: string, advice?: string): Loop {
  const { failures = [], note } = itemOf(loop, id).trail;
  return park(loop, id, { is: 'stuck', why, failures, note, advice }, [RETRY, DROP]);
}

export function remember(loop: Loop, id: string, failure: Failure): Loop {
  const { failures = [], work } = itemOf(loop, id).trail;
  return updateTrail(loop, id, {
    failures: [...failures, { ...failure, tree: work?.tree }].slice(-FAILURES_KEPT),
  });
}

export function failAttempt(loop: Loop, id: string, failure: Failure): Loop {
  const { attempts, trail } = itemOf(loop, id);
  const { strikes = 0, repeats = 0, failures = [], work } = trail;
  const last = strikes > 0 ? failures.at(-1) : undefined;
  const noProgress = last !== undefined && (last.signature === failure.signature || last.tree === work?.tree);
  const counts = { strikes: strikes + 1, repeats: noProgress ? repeats + 1 : 0 };
  const charged = updateItem(remember(loop, id, failure), id, () => ({ attempts: attempts + 1 }));
  return climb(updateTrail(charged, id, counts), id);
}

function climb(loop: Loop, id: string): Loop {
  const item = itemOf(loop, id);
  const { strikes = 0, repeats = 0, escalated, search } = item.trail;
  if (search) return searchOn(loop, id);
  const spent = strikes >= loop.terms.attempts;
  if (repeats > 0 && !spent && loop.terms.hasStrongerModel && !escalated) {
    return retry(updateTrail(loop, id, { escalated: true, repeats: 0 }), id);
  }
  if (repeats > 0 && canSplit(loop, item)) return startPass(loop, id, 'split');
  if (!spent && repeats < 2) return retry(loop, id);
  if (maySearch(loop, item)) return searchOn(loop, id);
  const why = spent
    ? `It failed ${strikes === 1 ? 'once' : `${strikes} times`}.`
    : 'It failed in the same way three times running.';
  return parkStuck(loop, id, why, kindAdvice(loop, id));
}

function searchOn(loop: Loop, id: string): Loop {
  const next = recordAttempt(loop, id);
  const { search } = itemOf(next, id).trail;
  if (!search || attemptsMade(search) < (loop.terms.search?.attempts ?? 0)) return retry(next, id);
  const why = `It was stuck, and a search of ${attemptsMade(search)} more attempts found no way. The best is kept.`;
  const ended = endSearch(next, id, search);
  return parkStuck(ended, id, why, kindAdvice(ended, id));
}

function retry(loop: Loop, id: string): Loop {
  return loop.terms.conversational ? startPass(loop, id, 'reflect') : tryAgain(loop, id);
}

const tryAgain = (loop: Loop, id: string): Loop => moveItem(branch(loop, id), id, { is: 'open' });

function canSplit(loop: Loop, { origin, kind, trail }: Item): boolean {
  const whole = (origin.is === 'plan' || origin.is === 'audit') && trail.splitAt === undefined;
  return (
    whole && kind !== 'study' && loop.terms.conversational && loop.items.length + MOST_PARTS <= MOST_ITEMS
  );
}

export function afterReflection(loop: Loop, outcome: Reflected, { item: id }: { item: string }): Loop {
  const { failures = [] } = itemOf(loop, id).trail;
  const reflection = outcome.is === 'reflected' ? outcome.reflection : undefined;
  const reflected = failures.map((failure) =>
    failure === failures.at(-1) ? { ...failure, reflection } : failure,
  );
  return tryAgain(updateTrail(loop, id, { failures: reflected }), id);
}

/** The parts land first. The item then gets a last pass, and must still meet its own proof. */
export function afterSplit(loop: Loop, outcome: Split, { item: id }: { item: string }): Loop {
  const { after, leave, trail } = itemOf(loop, id);
  const parts = (outcome.is === 'split' ? outcome.parts : []).map((part) =>
    newItem({ ...part, leave, after: [...after, ...part.after] }, { is: 'part', of: id }),
  );
  if (parts.length === 0 || planFaults([...loop.items, ...parts]).length > 0) {
    return climb(updateTrail(loop, id, { splitAt: null }), id);
  }
  const waiting = updateItem(addItems(loop, parts), id, () => ({
    after: [...after, ...parts.map((part) => part.id)],
    trail: { splitAt: loop.tip, failures: trail.failures, escalated: trail.escalated },
  }));
  return moveItem(waiting, id, { is: 'open' });
}

/** A conflict, or a break in company, is nobody's fault and costs no attempt. */
export function redo(loop: Loop, id: string, failure: Failure): Loop {
  const redos = (itemOf(loop, id).trail.redos ?? 0) + 1;
  const next = updateTrail(remember(loop, id, failure), id, { redos });
  // Once it has lost a few races, the scheduler lets it go before the others.
  const pressing = updateItem(next, id, ({ urgent }) => ({ urgent: urgent || redos > 1 }));
  if (redos <= MOST_REDOS + loop.terms.parallel) return moveItem(pressing, id, { is: 'open' });
  return parkStuck(pressing, id, `It clashed with other changes ${redos} times.`);
}

/** An agent that fails at once on item after item is broken itself: the attempts are given back. */
export function afterMisfire(loop: Loop, id: string, failure: Failure, output: string): Loop {
  const times = (misfires: string[], item: string) => misfires.filter((other) => other === item).length;
  if ((itemOf(loop, id).trail.strikes ?? 0) > times(loop.misfires, id)) return failAttempt(loop, id, failure);

  const suspects = new Set([...loop.misfires, id]);
  const untried = [...readyItems(loop), ...loop.items.filter(({ stage }) => stage.is === 'pass')].filter(
    (item) => !suspects.has(item.id),
  );
  if (suspects.size < (untried.length > 0 ? 3 : 2)) {
    return failAttempt({ ...loop, misfires: [...loop.misfires, id] }, id, failure);
  }
  const unfinished = [...suspects].filter((suspect) => !isClosed(itemOf(loop, suspect)));
  const refunded = unfinished.reduce(
    (next, suspect) =>
      updateItem(moveItem(next, suspect, { is: 'open' }), suspect, ({ attempts, trail }) => ({
        attempts: attempts - times(loop.misfires, suspect),
        trail: { ...trail, strikes: 0, repeats: 0, failures: [] },
      })),
    loop,
  );
  const detail = `The agent fails as soon as it starts, whatever the item. Mend it, then resume.\n${output}`;
  return holdForOwner({ ...refunded, misfires: [] }, detail);
}

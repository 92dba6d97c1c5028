// What follows a failed attempt, in order: reflect and retry, escalate, split, search, park.
import type { Failure, Item, Loop } from '../schema/loop.ts';
import type { Reflected, Split } from '../schema/outcomes.ts';
import type { Ref } from '../schema/texts.ts';
import { MOST_ITEMS, planFaults } from '../state/graph.ts';
import {
  addItems,
  isClosed,
  itemOf,
  newItem,
  openItem,
  park,
  readyItems,
  startPass,
  updateHistory,
  updateItem,
  updateLatest,
  updateRetries,
} from '../state/items.ts';
import type { JobOf } from '../state/jobs.ts';
import { KINDS } from '../state/kinds.ts';
import { logFailure } from '../state/pass-log.ts';
import { DROP, DROP_TEST, LAND_UNPROVEN, RETRY } from '../state/questions.ts';
import { waitForOwner } from '../state/waits.ts';
import { attemptsMade, endSearch, maySearch, prepareAttempt, recordAttempt } from './search.ts';

const FAILURES_KEPT = 3;
const MOST_CONFLICTS = 5;
export const MOST_PARTS = 6;

export function failAttempt(loop: Loop, id: string, failure: Failure): Loop {
  const { attempts, latest, retries, history } = itemOf(loop, id);
  const { failed = 0, repeats = 0 } = retries;
  const last = failed > 0 ? history.failures?.at(-1) : undefined;
  const noProgress =
    last !== undefined && (last.signature === failure.signature || last.tree === latest.work?.tree);
  const remembered = updateLatest(remember(loop, id, failure), id, { failed: true });
  const charged = updateItem(logFailure(remembered, id, failure.cause), id, () => ({
    attempts: attempts + 1,
  }));
  return tryNextRemedy(
    updateRetries(charged, id, { failed: failed + 1, repeats: noProgress ? repeats + 1 : 0 }),
    id,
  );
}

/** The next pass starts with a fresh context, and none of the last one's wrong assumptions. */
const endConversation = (loop: Loop, id: string): Loop => updateLatest(loop, id, { conversation: undefined });

/** Keeps the failure for the next brief. */
export function remember(loop: Loop, id: string, failure: Failure): Loop {
  const { latest, history } = itemOf(loop, id);
  const failures = [...(history.failures ?? []), { ...failure, tree: latest.work?.tree }];
  const next = failure.cause === 'review' ? loop : endConversation(loop, id);
  return updateHistory(next, id, { failures: failures.slice(-FAILURES_KEPT) });
}

function tryNextRemedy(loop: Loop, id: string): Loop {
  const item = itemOf(loop, id);
  const { failed = 0, repeats = 0 } = item.retries;
  if (item.history.search) return continueSearch(loop, id);
  const spent = failed >= loop.config.attempts;
  if (repeats > 0 && !spent && loop.config.hasStrongerModel && !item.history.escalated)
    return retry(
      updateRetries(updateHistory(endConversation(loop, id), id, { escalated: true }), id, { repeats: 0 }),
      id,
    );
  if (repeats > 0 && canSplit(loop, item)) return startPass(loop, id, 'split');
  if (!spent && repeats < 2) return retry(loop, id);
  if (maySearch(loop, item)) return continueSearch(loop, id);
  const why = spent
    ? `It failed ${failed === 1 ? 'once' : `${failed} times`}.`
    : 'It failed in the same way three times running.';
  return parkStuck(loop, id, why, kindAdvice(loop, id));
}

function retry(loop: Loop, id: string): Loop {
  const { failures, search } = itemOf(loop, id).history;
  // A reviewer has said why already. But a search tells other attempts only the reflection.
  const isExplained = failures?.at(-1)?.cause === 'review' && !search;
  return loop.config.conversational && !isExplained ? startPass(loop, id, 'reflect') : openForRetry(loop, id);
}

const openForRetry = (loop: Loop, id: string): Loop => openItem(prepareAttempt(loop, id), id);

export function afterReflection(loop: Loop, outcome: Reflected, { item: id }: JobOf<'reflect'>): Loop {
  const { failures = [] } = itemOf(loop, id).history;
  const reflection = outcome.is === 'reflected' ? outcome.reflection : undefined;
  const reflected = failures.map((failure, at) =>
    at === failures.length - 1 ? { ...failure, reflection } : failure,
  );
  return openForRetry(updateHistory(loop, id, { failures: reflected }), id);
}

function canSplit(loop: Loop, { origin, kind, history }: Item): boolean {
  const isWhole = (origin.is === 'plan' || origin.is === 'audit') && history.splitAt === undefined;
  return (
    isWhole && KINDS[kind].lands && loop.config.conversational && loop.items.length + MOST_PARTS <= MOST_ITEMS
  );
}

/** The parts land first. The item then gets a last pass, and must still meet its own proof. */
export function afterSplit(loop: Loop, outcome: Split, { item: id }: JobOf<'split'>): Loop {
  const { after, permissions, history } = itemOf(loop, id);
  const parts = (outcome.is === 'split' ? outcome.parts : []).map((part) =>
    newItem({ ...part, permissions, after: [...after, ...part.after] }, { is: 'part', of: id }),
  );
  if (parts.length === 0 || planFaults([...loop.items, ...parts]).length > 0)
    return tryNextRemedy(updateHistory(loop, id, { splitAt: null }), id);
  const waiting = updateItem(addItems(loop, parts), id, () => ({
    after: [...after, ...parts.map((part) => part.id)],
    latest: {},
    retries: {},
    history: {
      splitAt: loop.tip,
      failures: history.failures,
      escalated: history.escalated,
      reviewerTests: history.reviewerTests,
    },
  }));
  return openItem(waiting, id);
}

function continueSearch(loop: Loop, id: string): Loop {
  const next = recordAttempt(loop, id);
  const { search } = itemOf(next, id).history;
  if (!search || attemptsMade(search) < (loop.config.search?.attempts ?? 0)) return retry(next, id);
  const why = `It was stuck, and a search of ${attemptsMade(search)} more attempts found no way. The best is kept.`;
  const ended = endSearch(next, id, search);
  return parkStuck(ended, id, why, kindAdvice(ended, id));
}

export function parkStuck(loop: Loop, id: string, why: string, advice?: string): Loop {
  const item = itemOf(loop, id);
  const { latest, history } = item;
  const topic = { is: 'stuck', why, failures: history.failures ?? [], note: latest.note, advice } as const;
  const lacksOnlyProof = topic.failures.some(({ unproven, tree }) => unproven && tree === latest.work?.tree);
  return park(endConversation(loop, id), id, topic, [
    RETRY,
    DROP,
    ...(lacksOnlyProof ? [LAND_UNPROVEN] : []),
    ...disputeOption(item),
  ]);
}

/** A reviewer's test may be wrong, and only the owner can lift it. */
export const disputeOption = ({ history }: Item): string[] =>
  history.reviewerTests?.some(({ dropped }) => !dropped) ? [DROP_TEST] : [];

/** If the work does not fit the item's kind, no attempt can pass, and only the owner can change the kind. */
function kindAdvice(loop: Loop, id: string): string | undefined {
  const { kind, spec, history } = itemOf(loop, id);
  const mayNotFit = kind === 'test' || kind === 'refactor' || history.failures?.at(-1)?.cause === 'refused';
  if (!spec || !mayNotFit) return undefined;
  const { demand, alternative } = KINDS[kind];
  return `Its kind is ${kind}, so ${demand}. If the work does not fit that, a retry cannot help: give it another kind, such as ${alternative}, with "handoff item edit".`;
}

/** A conflict, or a failure that shows only with other changes, is not the item's fault and costs no attempt. */
export function afterConflict(loop: Loop, id: string, failure: Failure): Loop {
  const conflicts = (itemOf(loop, id).retries.conflicts ?? 0) + 1;
  const counted = updateLatest(updateRetries(remember(loop, id, failure), id, { conflicts }), id, {
    conflicted: true,
  });
  // An item that keeps losing the race goes before the others.
  const next = updateItem(logFailure(counted, id, 'conflict'), id, ({ urgent }) => ({
    urgent: urgent || conflicts > 1,
  }));
  if (conflicts <= MOST_CONFLICTS + loop.config.parallel) return openItem(next, id);
  return parkStuck(next, id, `It conflicted with other changes ${conflicts} times.`);
}

/** An agent that fails at launch on several items is itself broken, so their attempts are refunded. */
export function afterLaunchFailure(loop: Loop, id: string, failure: Failure, output: Ref<string>): Loop {
  const { launches } = loop.faults;
  const times = (item: string) => launches.filter((other) => other === item).length;
  if ((itemOf(loop, id).retries.failed ?? 0) > times(id)) return failAttempt(loop, id, failure);

  const affected = new Set([...launches, id]);
  const others = [...readyItems(loop), ...loop.items.filter(({ stage }) => stage.is === 'pass')];
  const needed = others.some((item) => !affected.has(item.id)) ? 3 : 2;
  if (affected.size < needed)
    return failAttempt({ ...loop, faults: { ...loop.faults, launches: [...launches, id] } }, id, failure);

  const refund = (next: Loop, item: string) =>
    updateItem(openItem(next, item), item, ({ attempts, retries, history }) => ({
      attempts: attempts - times(item),
      retries: { ...retries, failed: 0, repeats: 0 },
      history: { ...history, failures: [] },
    }));
  const refunded = [...affected].filter((item) => !isClosed(itemOf(loop, item))).reduce(refund, loop);
  return waitForOwner({ ...refunded, faults: { ...loop.faults, launches: [] } }, 'launchFails', output);
}

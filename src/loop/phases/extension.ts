// More work for a loop that has been armed before: a new round, on today's tree.

import { UserError } from '../../errors.ts';
import { queueMerge } from '../items/owner-commits.ts';
import type { Loop, MergedTip } from '../schema/loop.ts';
import { isClosed, moveItem } from '../state/items.ts';
import { askedInExtension, inRound, openQuestions, withdraw } from '../state/questions.ts';
import { newRound, startDiscovery } from './signoff-round.ts';

export type Extension = {
  words: string;
  takeDefaults: boolean;
  /** The owner's commits that the tip lacks. They land first, once the round is over. */
  incoming: { commit: string; from: 'branch' | 'base' }[];
  today: MergedTip | null;
};

export function extend(given: Loop, { words, takeDefaults, incoming, today }: Extension): Loop {
  const loop = given.phase === 'stopped' ? abandonExtension(given) : given;
  if (loop.round) {
    const first = loop.phase === 'stopped' ? `"handoff resume ${loop.name}", and then ` : '';
    throw new UserError(
      `Loop ${loop.name} is in its sign-off round. To add to that plan, use ${first}"handoff steer".`,
    );
  }
  // Its new items could take the ids that discovery is about to give out.
  if (loop.steering.length > 0 || openQuestions(loop).some(({ topic }) => topic.is === 'steer')) {
    throw new UserError(
      `Loop ${loop.name} has a change of plan to confirm first: "handoff watch ${loop.name}".`,
    );
  }
  const { phase, charter, proposed, discovered, gaps, paused } = loop;
  const asked = loop.oldRun ? undefined : loop.counters.signoff;
  const before = { phase, charter, proposed, discovered, gaps, paused, items: loop.items.length, asked };
  return startDiscovery({
    ...incoming.reduce((next, { commit, from }) => queueMerge(next, commit, from), loop),
    discovered: true,
    paused: false,
    hold: null,
    gaps: null,
    round: { ...newRound(takeDefaults, words), today: today ?? undefined, before },
  });
}

/** An extension that the owner turns down leaves the loop as it was, so that its work can still be accepted. */
export function abandonExtension(loop: Loop): Loop {
  if (!loop.round?.before) return loop;
  const { items: count, asked: _, ...before } = loop.round.before;
  const added = loop.items.slice(count).filter((item) => !isClosed(item));
  const unqueued = added.reduce(
    (next, { id }) => moveItem(next, id, { is: 'open' }),
    withdraw(loop, inRound),
  );
  const items = unqueued.items.filter(({ id }) => !added.some((item) => item.id === id));
  // Its verdicts would go into every brief, and keep a later extension from asking the same.
  const forgotten = new Set(askedInExtension(loop));
  const questions = unqueued.questions.filter((question) => !forgotten.has(question));
  return { ...unqueued, ...before, items, questions, round: null, task: null, hold: null };
}

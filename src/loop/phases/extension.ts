// More work for a loop that has been armed before: a new sign-off round, on the current tree.
import { UserError } from '../../errors.ts';
import { queueMerge } from '../items/owner-commits.ts';
import type { Loop, Phase } from '../schema/loop.ts';
import type { MessageOf } from '../schema/message.ts';
import { updateChecks } from '../state/checks.ts';
import { isClosed, openItem } from '../state/items.ts';
import { roundOf } from '../state/phases.ts';
import { askedInExtension, inRound, openQuestions, withdraw } from '../state/questions.ts';
import { endWaits, hasWait, isFault, setWait } from '../state/waits.ts';
import { newRound, startDiscovery } from './signoff-round.ts';

export function extend(given: Loop, { words, takeDefaults, incoming, mergedTip }: MessageOf<'extend'>): Loop {
  const loop = given.phase.is === 'stopped' ? abandonExtension(given) : given;
  const { phase, name } = loop;
  if (phase.is === 'discovering' || phase.is === 'signoff' || roundOf(loop)) {
    const first = phase.is === 'stopped' ? `"handoff resume ${name}", and then ` : '';
    throw new UserError(
      `Loop ${name} is in its sign-off round. To add to that plan, use ${first}"handoff steer".`,
    );
  }
  // A pending change of plan could add items with the ids that discovery is about to give out.
  if (loop.steering.length > 0 || openQuestions(loop).some(({ topic }) => topic.is === 'steer'))
    throw new UserError(`Loop ${name} has a change of plan to confirm first: "handoff watch ${name}".`);

  const before = {
    phase: phase.is,
    paused: hasWait(loop, 'paused'),
    charter: loop.charter,
    discovered: loop.discovered,
    proposed: loop.checks.proposed,
    gaps: loop.delivery.gaps,
    itemCount: loop.items.length,
    asked: loop.counters.signoff,
  };
  const merging = incoming.reduce((next, { commit, from }) => queueMerge(next, commit, from), loop);
  return startDiscovery({
    ...setWait(endWaits(merging, isFault), 'paused', false),
    phase: { is: 'signoff', round: { ...newRound(takeDefaults), extension: { words, mergedTip, before } } },
    discovered: true,
    delivery: { ...loop.delivery, gaps: null },
  });
}

const RESTORED_PHASES = {
  running: { is: 'running', task: null },
  delivered: { is: 'delivered' },
  accepted: { is: 'accepted' },
  stopped: { is: 'stopped', during: null },
} satisfies Record<string, Phase>;

/** An extension that the owner rejects leaves the loop as it was, so that its work can still be accepted. */
export function abandonExtension(loop: Loop): Loop {
  const before = roundOf(loop)?.extension?.before;
  if (!before) return loop;
  const { phase, paused, charter, discovered, proposed, gaps, itemCount } = before;
  const added = new Set(loop.items.slice(itemCount).flatMap((item) => (isClosed(item) ? [] : [item.id])));
  const unqueued = [...added].reduce(openItem, withdraw(loop, inRound));
  // Its verdicts would otherwise go into every brief, and keep a later extension from asking the same questions.
  const forgotten = new Set(askedInExtension(unqueued));
  return {
    ...updateChecks(setWait(endWaits(unqueued, isFault), 'paused', paused), { proposed }),
    phase: RESTORED_PHASES[phase],
    charter,
    discovered,
    items: unqueued.items.filter(({ id }) => !added.has(id)),
    questions: unqueued.questions.filter((question) => !forgotten.has(question)),
    delivery: { ...loop.delivery, gaps },
  };
}

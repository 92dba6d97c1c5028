// After the last item: the audit against the goal, and the gates on a fresh checkout.

import { parkStuck } from '../items/retries.ts';
import type { Loop } from '../schema/loop.ts';
import type { Audited, Delivered } from '../schema/outcomes.ts';
import { planFaults } from '../state/graph.ts';
import { addItems, engineItem, isClosed, newItem, takePass, updateTrail } from '../state/items.ts';
import { ask, openQuestions, RETRY, withdraw } from '../state/questions.ts';

const DELIVER = 'deliver';

export function advanceClosing(loop: Loop): Loop {
  if (!loop.items.every(isClosed))
    return { ...withdraw(loop, ({ is }) => is === 'redTip'), phase: 'running', task: null };
  if (loop.task || loop.phase === 'delivered') return loop;
  if (loop.steering.length > 0 || openQuestions(loop).length > 0) return loop;

  if (loop.auditsLeft > 0) {
    const [counted, pass] = takePass(loop);
    return { ...counted, task: { is: 'audit', pass } };
  }
  if (loop.lastDelivery?.commit !== loop.tip) {
    return { ...loop, task: { is: 'delivery', commit: loop.tip }, lookAtBranch: loop.revision + 1 };
  }
  if (!loop.lastDelivery.green && !mayDeliverRed(loop)) return askAboutRedTip(loop);
  return loop.lookAtBranch === null ? { ...loop, phase: 'delivered' } : loop;
}

const mayDeliverRed = ({ oldRun, questions, tip }: Loop): boolean =>
  oldRun ||
  questions.some(
    ({ topic, verdict }) => topic.is === 'redTip' && topic.commit === tip && verdict?.choice === DELIVER,
  );

/** Its repair was dropped. */
function askAboutRedTip(loop: Loop): Loop {
  const detail = loop.items.flatMap(({ origin }) => (origin.is === 'repair' ? [origin.detail] : [])).at(-1);
  return ask(loop, { topic: { is: 'redTip', commit: loop.tip, detail }, options: [RETRY, DELIVER] });
}

export function afterAudit(loop: Loop, { items, gaps }: Audited): Loop {
  const found = items.map((outline) => newItem(outline, { is: 'audit' }));
  const takes = found.length > 0 && loop.auditsLeft > 1 && planFaults([...loop.items, ...found]).length === 0;
  if (!takes) return { ...loop, task: null, auditsLeft: 0, gaps };
  return addItems({ ...loop, task: null, auditsLeft: loop.auditsLeft - 1, gaps: null }, found);
}

/** A red tip gets one repair item. After that, only the owner can send it round again. */
export function afterDelivery(loop: Loop, outcome: Delivered, { commit }: { commit: string }): Loop {
  const next = { ...loop, task: null, lastDelivery: { commit, green: outcome.is === 'green' } };
  if (outcome.is === 'green') return next;

  const { detail } = outcome;
  const repair = engineItem(loop, 'repair', 'Make the gates pass on a fresh checkout', {
    is: 'repair',
    detail,
  });
  const added = addItems(next, [repair]);
  if (loop.lastDelivery?.green !== false) return added;
  const failures = [{ cause: 'gate' as const, detail, signature: detail }];
  return parkStuck(updateTrail(added, repair.id, { failures }), repair.id, 'A fresh checkout is still red.');
}

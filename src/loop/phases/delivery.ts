// After the last item: the audit against the goal, and the gates on a fresh checkout.

import { parkStuck } from '../items/retries.ts';
import type { Loop, Phase } from '../schema/loop.ts';
import type { Audited, Delivered } from '../schema/outcomes.ts';
import { planFaults } from '../state/graph.ts';
import { addItems, engineItem, isClosed, newItem, takePass, updateHistory } from '../state/items.ts';
import { type JobOf, jobsOf } from '../state/jobs.ts';
import { taskOf } from '../state/phases.ts';
import { ask, openQuestions, RETRY, withdraw } from '../state/questions.ts';
import { awaitBranchCheck, hasWait } from '../state/waits.ts';
import { isFullyGreen } from './full-gates.ts';

const DELIVER = 'deliver';
const RUNNING: Phase = { is: 'running', task: null };

export function advanceDelivery(loop: Loop): Loop {
  if (!loop.items.every(isClosed)) return { ...withdraw(loop, ({ is }) => is === 'redTip'), phase: RUNNING };
  if (taskOf(loop) || loop.phase.is === 'delivered') return loop;
  if (jobsOf(loop).some(({ is }) => is === 'itemTrial')) return loop;
  if (loop.steering.length > 0 || openQuestions(loop).length > 0) return loop;

  const { auditsLeft, checked } = loop.delivery;
  if (auditsLeft > 0) {
    const [counted, pass] = takePass(loop);
    return { ...counted, phase: { is: 'running', task: { is: 'audit', pass } } };
  }
  if (checked?.commit !== loop.tip)
    return awaitBranchCheck({
      ...loop,
      phase: { is: 'running', task: { is: 'delivery', commit: loop.tip } },
    });
  const fullyGreen = isFullyGreen(loop);
  if (fullyGreen === null) return loop;
  if (!(checked.green && fullyGreen) && !mayDeliverRed(loop)) return askAboutRedTip(loop);
  return hasWait(loop, 'branchCheck') ? loop : { ...loop, phase: { is: 'delivered' } };
}

export const markAccepted = (loop: Loop): Loop => ({
  ...withdraw(loop, () => true),
  steering: [],
  phase: { is: 'accepted' },
});

const mayDeliverRed = ({ questions, tip }: Loop): boolean =>
  questions.some(
    ({ topic, verdict }) => topic.is === 'redTip' && topic.commit === tip && verdict?.choice === DELIVER,
  );

/** The tip is red, and the owner dropped the item that was to repair it. */
function askAboutRedTip(loop: Loop): Loop {
  const detail = loop.items.flatMap(({ origin }) => (origin.is === 'repair' ? [origin.detail] : [])).at(-1);
  return ask(loop, { topic: { is: 'redTip', commit: loop.tip, detail }, options: [RETRY, DELIVER] });
}

/** The first audit's gaps become items. The last audit's are only listed for the owner. */
export function afterAudit(loop: Loop, { items, gaps, clauses = loop.delivery.clauses }: Audited): Loop {
  const found = items.map((summary) => newItem(summary, { is: 'audit' }));
  const auditsLeft = loop.delivery.auditsLeft - 1;
  const addsItems = found.length > 0 && auditsLeft > 0 && planFaults([...loop.items, ...found]).length === 0;
  const next = { ...loop, phase: RUNNING };
  if (!addsItems) return { ...next, delivery: { ...loop.delivery, auditsLeft: 0, gaps, clauses } };
  return addItems({ ...next, delivery: { ...loop.delivery, auditsLeft, gaps: null, clauses } }, found);
}

/** A red tip gets one repair item. If it is still red after that, the next repair waits for the owner. */
export function afterDelivery(loop: Loop, outcome: Delivered, { commit }: JobOf<'delivery'>): Loop {
  const checked = { commit, green: outcome.is === 'green' };
  const next = { ...loop, phase: RUNNING, delivery: { ...loop.delivery, checked } };
  if (outcome.is === 'green') return next;

  const { detail } = outcome;
  const repair = engineItem(loop, 'repair', 'Make the gates pass on a fresh checkout', {
    is: 'repair',
    detail,
  });
  const added = addItems(next, [{ ...repair, ...outcome.repair }]);
  if (loop.delivery.checked?.green !== false) return added;
  const failures = [{ cause: 'gate' as const, detail, signature: detail }];
  return parkStuck(
    updateHistory(added, repair.id, { failures }),
    repair.id,
    'A fresh checkout is still red.',
  );
}

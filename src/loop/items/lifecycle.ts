// An item's life: its stages, and what moves it from one to the next.
//
//   open ─► work ─► precheck ─► review ─► queued ───────────────────► done
//    ▲       │        │           │      (build, verify, land)
//    │       ▼        ▼           ▼         │
//    ├─── failed attempt ◄──────────────────┘      reflect, escalate, split or search: retries.ts
//    │       │
//    └──── parked ◄── a question or a missing permission, from any stage
//
// scheduler.ts picks the open item that starts, submission.ts has the precheck and the review, and merge-queue.ts orders
// the queued items. The owner can edit or drop an item in any stage until it is landing. Each function below takes one
// outcome or one answer, in the order above.
import type { Item, ItemSummary, Loop, Topic, Verdict } from '../schema/loop.ts';
import type { Built, MissingPermission, Verified, Worked } from '../schema/outcomes.ts';
import type { Permission } from '../schema/plan.ts';
import { overrideGates, withInferred } from '../state/checks.ts';
import {
  closeItem,
  itemOf,
  mayNeedNoChange,
  openItem,
  park,
  startPass,
  updateHistory,
  updateItem,
  updateLatest,
  updateRetries,
} from '../state/items.ts';
import type { JobOf } from '../state/jobs.ts';
import { KINDS } from '../state/kinds.ts';
import { logFailure } from '../state/pass-log.ts';
import { coversAll, mergeGrants, narrowedTo } from '../state/permissions.ts';
import {
  APPROVE,
  DROP,
  DROP_TEST,
  LAND_UNPROVEN,
  openQuestions,
  startedByDefault,
  YES_OR_NO,
} from '../state/questions.ts';
import { setQueueStep } from './merge-queue.ts';
import { afterLaunchFailure, disputeOption, failAttempt, parkStuck, remember } from './retries.ts';
import { dropFallback, failWork, fallBack, submit } from './submission.ts';

const MOST_MORES = 10;

/** open → work */
export function startWork(loop: Loop, id: string): Loop {
  const next = updateItem(startPass(loop, id, 'work'), id, ({ passes }) => ({ passes: passes + 1 }));
  return { ...next, counters: { ...next.counters, workPasses: next.counters.workPasses + 1 } };
}

/** work → precheck, review, queued, open or parked */
export function afterWork(loop: Loop, outcome: Worked, { item: id, pass }: JobOf<'work'>): Loop {
  const before = itemOf(loop, id);
  const idled = outcome.is === 'more' && !outcome.changed;
  const { work, note, wrongFacts, spec = before.spec } = outcome;
  const conversation = outcome.is === 'done' || outcome.is === 'ask' ? pass : undefined;
  const worked = updateItem(loop, id, () => ({ latest: { work, note, idled, wrongFacts, conversation } }));
  // The item was edited too late for the pass to hear of it.
  if (spec !== before.spec) return openItem(worked, id);
  const { fallback } = before.history;
  if (outcome.is === 'failed' && outcome.launchError && !fallback)
    return afterLaunchFailure(worked, id, outcome.failure, outcome.launchError);

  const next = { ...worked, faults: { ...loop.faults, launches: [] } };
  switch (outcome.is) {
    case 'done':
      if (fallback && outcome.against === 'repeated') return fallBack(next, id);
      if (outcome.missing) return seekPermission(next, id, outcome.missing);
      return submit(outcome.against === 'same' ? keepFindings(next, before) : next, id);
    case 'ask': {
      const { text, grant, call, options } = outcome;
      return park(
        next,
        id,
        { is: 'asked', text, grant, call },
        grant || call ? YES_OR_NO : [...options, ...disputeOption(before)],
      );
    }
    case 'more': {
      const mores = (before.retries.mores ?? 0) + 1;
      const counted = updateRetries(next, id, { mores });
      if (fallback && (idled || mores >= MOST_MORES)) return fallBack(next, id);
      if (mores >= MOST_MORES) return parkStuck(counted, id, `It is not done after ${MOST_MORES} passes.`);
      return idled && before.latest.idled ? failAttempt(counted, id, outcome.failure) : openItem(counted, id);
    }
    case 'failed':
      return failWork(next, id, outcome.failure);
  }
}

/** The change is as it was before a conflict or a pass for mutants, so it needs no second precheck or review. */
function keepFindings(loop: Loop, { id, latest, history }: Item): Loop {
  const { prechecked, mutants, reviewed, reasons, overruled } = latest;
  const kept = updateLatest(loop, id, { prechecked, mutants, reviewed, reasons, overruled });
  return history.fallback && history.fallback.work.commit === latest.work?.commit
    ? dropFallback(kept, id)
    : kept;
}

/** A standing sign-off may have been given while the job ran. */
function seekPermission(loop: Loop, id: string, missing: MissingPermission): Loop {
  if (coversAll(loop.signoffs, missing.wanted)) return submit(loop, id);
  if (itemOf(loop, id).history.fallback) return fallBack(loop, id);
  return park(loop, id, { is: 'permission', ...missing }, YES_OR_NO);
}

/** queued: building → verifying or conflicting */
export function afterBuild(loop: Loop, outcome: Built, { item: id }: JobOf<'build'>): Loop {
  if (outcome.is === 'built') return setQueueStep(loop, id, { is: 'verifying', commit: outcome.commit });
  return setQueueStep(loop, id, { is: 'conflicting', failure: outcome.failure });
}

/** queued: verifying → green, conflicting, parked, or a failed attempt */
export function afterVerify(loop: Loop, outcome: Verified, { item: id, commit }: JobOf<'verify'>): Loop {
  const { objection } = itemOf(loop, id).latest;
  if (objection && outcome.is === 'red')
    return failAttempt(remember(loop, id, objection), id, outcome.failure);
  if (objection) return failAttempt(loop, id, { ...objection, passing: 1 });
  switch (outcome.is) {
    case 'needsPermission':
      return seekPermission(loop, id, outcome.missing);
    case 'red':
      if (outcome.withOthers) return setQueueStep(loop, id, { is: 'conflicting', failure: outcome.failure });
      return failWork(loop, id, outcome.failure);
    case 'green': {
      const unproven = outcome.unproven !== null || outcome.unseen || outcome.unpinned || undefined;
      return afterGreen(updateLatest(loop, id, { proof: outcome.proof, unproven }), id, commit, outcome);
    }
  }
}

function afterGreen(loop: Loop, id: string, commit: string, outcome: Verified & { is: 'green' }): Loop {
  const { kind, latest, history } = itemOf(loop, id);
  if (!KINDS[kind].lands || (outcome.isEmpty && mayNeedNoChange(itemOf(loop, id))))
    return closeItem(loop, id, { is: 'done', commit: null });
  if (outcome.unproven && !outcome.needsOwner && !history.refusedUnproven && !history.mayLandUnproven)
    return failAttempt(
      updateHistory(dropFallback(loop, id), id, { refusedUnproven: true }),
      id,
      outcome.unproven,
    );
  // Unproven work needs the approval of a reviewer who was told that it is unproven, or else the owner's.
  const isApproved = latest.reviewed && !latest.overruled;
  const needsOwner =
    outcome.needsOwner || (outcome.unproven && !isApproved) || (outcome.unseen && startedBlind(loop));
  if (needsOwner && !history.mayLandUnproven)
    return park(loop, id, { is: 'unproven', proof: outcome.proof }, YES_OR_NO);
  return setQueueStep(loop, id, { is: 'green', commit });
}

/** The trial found that the tests do not run the workspace's code, and `--yes` started the loop in the owner's place. */
const startedBlind = (loop: Loop): boolean => loop.trial?.blind === true && startedByDefault(loop);

/** queued: landing → done */
export function afterLanding(loop: Loop): Loop {
  return loop.mergeQueue.reduce(
    (next, { item, step }) => (step.is === 'landing' ? markLanded(next, item, step.commit) : next),
    loop,
  );
}

export function markLanded(loop: Loop, id: string, commit: string): Loop {
  const item = itemOf(loop, id);
  const next = overrideGates(withInferred(loop, item), item.gates);
  return closeItem({ ...next, tip: commit }, id, { is: 'done', commit });
}

/** parked → open, review, queued or dropped */
export function unpark(loop: Loop, id: string, topic: Topic, verdict: Verdict): Loop {
  const approved = verdict.choice === APPROVE;
  if (topic.is === 'permission') return afterPermission(loop, id, topic, verdict);
  if (topic.is === 'unproven' ? approved : topic.is === 'stuck' && verdict.choice === LAND_UNPROVEN)
    return submit(updateHistory(reopenItem(loop, id), id, { mayLandUnproven: true }), id);
  if (verdict.choice === DROP_TEST) {
    const reviewerTests = itemOf(loop, id).history.reviewerTests?.map((one) => ({ ...one, dropped: true }));
    return reopenItem(updateHistory(loop, id, { reviewerTests }), id);
  }
  if (topic.is === 'asked' && topic.grant && approved)
    return reopenItem({ ...loop, grants: mergeGrants(loop.grants, topic.grant) }, id);
  if (topic.is === 'asked' && topic.call) {
    const calls = { ...itemOf(loop, id).history.calls, [topic.call]: approved };
    return reopenItem(updateHistory(loop, id, { calls }), id);
  }
  return topic.is !== 'asked' && verdict.choice === DROP ? dropItems(loop, [id]) : reopenItem(loop, id);
}

/** Approved work goes on with no new pass. Otherwise it goes back, with the files that were not allowed undone. */
function afterPermission(
  loop: Loop,
  id: string,
  { wanted, evidence }: Topic & { is: 'permission' },
  { choice, only, always }: Verdict,
): Loop {
  const given = choice === APPROVE ? narrowedTo(wanted, only) : [];
  const { history, permissions } = itemOf(loop, id);
  const inPart = updateItem(loop, id, () => ({ permissions: [...permissions, ...given] }));
  const next =
    choice === APPROVE && coversAll(given, wanted)
      ? submit(updateHistory(loop, id, { approved: [...(history.approved ?? []), evidence] }), id)
      : reopenItem(updateLatest(logFailure(inPart, id, 'refused'), id, { rejected: evidence }), id);
  return always && given.length > 0 ? grantStanding(next, given) : next;
}

/** A new standing sign-off unparks every item that waits for a permission inside it. */
export function grantStanding(loop: Loop, permissions: Permission[]): Loop {
  const signoffs = [...loop.signoffs, ...permissions];
  return openQuestions(loop).reduce(
    (next, { item, topic }) =>
      item !== null && topic.is === 'permission' && coversAll(signoffs, topic.wanted)
        ? submit(next, item)
        : next,
    { ...loop, signoffs },
  );
}

/** any → open. The owner has answered, edited or retried, so the item gets a full set of retries again. */
export function reopenItem(loop: Loop, id: string): Loop {
  const reset = updateItem(loop, id, ({ latest }) => ({
    retries: {},
    latest: { ...latest, idled: false, conflicted: undefined },
  }));
  return openItem(dropFallback(reset, id), id);
}

/** A running pass is told of an edit to its item's text. Any other edit stops it, as does one that it cannot hear. */
export function editItem(loop: Loop, summary: ItemSummary): Loop {
  const before = itemOf(loop, summary.id);
  const { stage } = before;
  const termsOf = ({ kind, after, gates, permissions }: ItemSummary) =>
    JSON.stringify([kind, after, gates, permissions]);
  const isRunning = stage.is === 'pass' && stage.role === 'work';
  const reopened = reopenEdited(loop, summary);
  if (!isRunning || !loop.config.conversational || termsOf(before) !== termsOf(summary)) return reopened;
  const { interruptedPass, conversation } = before.latest;
  const kept = updateLatest(reopened, summary.id, { interruptedPass, conversation, reviewed: undefined });
  return updateItem(kept, summary.id, () => ({ stage }));
}

/** any → open. The next pass goes on from the work of one that was running. */
function reopenEdited(loop: Loop, summary: ItemSummary): Loop {
  const edited = updateItem(loop, summary.id, ({ stage, latest, history }) => ({
    ...summary,
    hasCommands: summary.hasCommands,
    latest:
      stage.is === 'pass' && stage.role === 'work'
        ? { ...latest, interruptedPass: stage.pass, conversation: undefined }
        : latest,
    history: { ...history, refusedUnproven: undefined, sentBack: undefined, search: undefined },
  }));
  return reopenItem(edited, summary.id);
}

/** any → dropped. Each open item that depended on a dropped one is parked, for the owner to keep or drop. */
export function dropItems(loop: Loop, ids: string[]): Loop {
  const dropped = ids.reduce((next, id) => closeItem(next, id, { is: 'dropped' }), loop);
  const dependents = dropped.items.filter(({ after }) => after.some((id) => ids.includes(id)));
  return parkOrphans(dropped, dependents);
}

/** open → parked, for each of `items` that comes after a dropped item, unless the owner has already kept it. */
export function parkOrphans(loop: Loop, items: { id: string }[]): Loop {
  const dropped = new Set(loop.items.flatMap(({ id, stage }) => (stage.is === 'dropped' ? [id] : [])));
  if (dropped.size === 0) return loop;
  return items.reduce<Loop>((next, { id }) => {
    const { stage, after } = itemOf(loop, id);
    const wasAsked = (other: string) =>
      loop.questions.some(
        ({ item, topic }) => item === id && topic.is === 'orphan' && topic.dropped === other,
      );
    const lost = after.find((other) => dropped.has(other) && !wasAsked(other));
    return lost && stage.is === 'open'
      ? park(next, id, { is: 'orphan', dropped: lost }, ['keep', DROP])
      : next;
  }, loop);
}

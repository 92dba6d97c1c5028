// The landing line. Each change is gated on top of those ahead of it, as if they had landed, so slow gates
// overlap. A place's result counts only while its parent is still what lies ahead.

import type { Loop, QueueEntry, QueueStep } from '../schema/loop.ts';
import type { Built, Verified } from '../schema/outcomes.ts';
import { closeItem, itemOf, updateTrail } from '../state/items.ts';
import { withInferred } from '../state/limits.ts';
import { park, YES_OR_NO } from '../state/questions.ts';
import { seekLeave } from './lifecycle.ts';
import { failAttempt, redo, remember } from './retries.ts';

function setStep(loop: Loop, item: string, step: QueueStep): Loop {
  return { ...loop, line: loop.line.map((place) => (place.item === item ? { ...place, step } : place)) };
}

function firstStep(loop: Loop, item: string, parent: string | null): QueueStep {
  if (parent === null) return { is: 'waiting' };
  const { trail, origin } = itemOf(loop, item);
  const builtOnParent = trail.work?.base === parent && origin.is !== 'merge';
  return builtOnParent && trail.work ? { is: 'verifying', commit: trail.work.commit } : { is: 'building' };
}

function realign(loop: Loop): Loop {
  let parent: string | null = loop.tip;
  const line = loop.line.map((old): QueueEntry => {
    const place = old.parent === parent ? old : { ...old, parent, step: firstStep(loop, old.item, parent) };
    if (place.step.is !== 'clashing') parent = 'commit' in place.step ? place.step.commit : null;
    return place;
  });
  return { ...loop, line };
}

export function advanceLine(loop: Loop): Loop {
  const aligned = realign(loop);
  const [head] = aligned.line;
  if (head?.step.is === 'clashing') return advanceLine(redo(aligned, head.item, head.step.failure));
  if (head?.step.is !== 'green') return aligned;

  // All the green changes at the head land in one move.
  const end = aligned.line.findIndex(({ step }) => step.is !== 'green');
  const line = aligned.line.map(({ step, ...place }, index): QueueEntry => {
    const lands = step.is === 'green' && (end === -1 || index < end);
    return { ...place, step: lands ? { ...step, is: 'landing' } : step };
  });
  return { ...aligned, line };
}

/** Voids every result that has not begun to land. */
export function restartLine(loop: Loop): Loop {
  const line = loop.line.map(
    (place): QueueEntry =>
      place.step.is === 'landing' ? place : { ...place, parent: null, step: { is: 'waiting' } },
  );
  return { ...loop, line };
}

export function afterBuild(loop: Loop, outcome: Built, { item: id }: { item: string }): Loop {
  if (outcome.is === 'built') return setStep(loop, id, { is: 'verifying', commit: outcome.commit });
  return setStep(loop, id, { is: 'clashing', failure: outcome.failure });
}

export function afterVerify(loop: Loop, outcome: Verified, job: { item: string; commit: string }): Loop {
  const { item: id, commit } = job;
  const { objection } = itemOf(loop, id).trail;
  if (objection && outcome.is === 'red')
    return failAttempt(remember(loop, id, objection), id, outcome.failure);
  if (objection) return failAttempt(loop, id, { ...objection, passing: 1 });
  switch (outcome.is) {
    case 'wanting':
      return seekLeave(loop, id, outcome.wanting);
    case 'red':
      if (outcome.inCompany) return setStep(loop, id, { is: 'clashing', failure: outcome.failure });
      return failAttempt(loop, id, outcome.failure);
    case 'green':
      return afterGreen(updateTrail(loop, id, { proof: outcome.proof }), id, commit, outcome);
  }
}

function afterGreen(loop: Loop, id: string, commit: string, outcome: Verified & { is: 'green' }): Loop {
  const { kind, trail } = itemOf(loop, id);
  if (kind === 'study') return closeItem(loop, id, { is: 'done', commit: null });
  if (outcome.unproven && trail.unproven === undefined) {
    return failAttempt(updateTrail(loop, id, { unproven: 'refused' }), id, outcome.unproven);
  }
  // Unproven work lands on the word of a reviewer who was told so, or else on the owner's.
  if (outcome.unproven && trail.unproven !== 'allowed' && !trail.reviewed) {
    return park(loop, id, { is: 'unproven', proof: outcome.proof }, YES_OR_NO);
  }
  return setStep(loop, id, { is: 'green', commit });
}

export function land(loop: Loop, id: string, commit: string): Loop {
  const item = itemOf(loop, id);
  const gateChanges = { ...loop.gateChanges, ...item.gates };
  return closeItem({ ...withInferred(loop, item), tip: commit, gateChanges }, id, { is: 'done', commit });
}

export function afterLanding(loop: Loop): Loop {
  return loop.line.reduce(
    (next, { item, step }) => (step.is === 'landing' ? land(next, item, step.commit) : next),
    loop,
  );
}

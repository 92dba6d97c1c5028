// Full gates are too slow for every item, so they run in the background on the newest tip, one run at a time.
//
//   run ─► green
//    └───► red ─► bisect ─► a repair item, which must pass the failing tests ─► run
import { shortId } from '../../text.ts';
import { parkStuck } from '../items/retries.ts';
import type { FailingTests, FullFailure, Loop, Topic } from '../schema/loop.ts';
import type { Bisected, FullyGated } from '../schema/outcomes.ts';
import { updateChecks } from '../state/checks.ts';
import {
  addRun,
  awaitingFullGates,
  fullCommands,
  fullRunsOf,
  runAt,
  updateFullRuns,
} from '../state/full-runs.ts';
import { addItems, engineItem, isClosed, updateHistory } from '../state/items.ts';
import type { JobOf } from '../state/jobs.ts';
import { APPROVE, ask, startedByDefault, withdraw, YES_OR_NO } from '../state/questions.ts';
import { addRequest, endRequest } from '../state/requests.ts';
import { hasWait } from '../state/waits.ts';

/** Until a repair has landed, another run would only find the same failure. */
const isRepairing = ({ items }: Loop) => items.some((item) => item.origin.is === 'repair' && !isClosed(item));

export function advanceFullGates(loop: Loop): Loop {
  const commands = fullCommands(loop);
  const { running, failure } = fullRunsOf(loop);
  if (awaitingFullGates(loop).length > 0 || (commands === null && !running && !failure)) return loop;
  const isLast = loop.items.every(isClosed);
  if (failure) {
    const isStale = !runAt(loop, failure.commit) || (failure.onBase && failure.commit !== loop.tip);
    if (isStale) return advanceFullGates(updateFullRuns(loop, { failure: null }));
    return failure.onBase && isLast ? addRepair(loop, failure) : loop;
  }
  const isHeld = hasWait(loop, 'paused') || hasWait(loop, 'offHours');
  // Once nothing more will land, only the tip's run matters, so it does not wait for an older one.
  if (running?.commands === commands && !isHeld && (!isLast || running.commit === loop.tip)) return loop;
  const hasNews = isLast || (loop.tip !== loop.base.commit && !isRepairing(loop));
  if (commands === null || isHeld || !hasNews || runAt(loop, loop.tip))
    return running ? updateFullRuns(loop, { running: null }) : loop;
  // The last run is also the one on a fresh checkout, so that the last tree is not gated twice.
  const started = updateFullRuns(loop, { running: { commit: loop.tip, commands, fresh: isLast } });
  return loop.phase.is === 'delivered' ? { ...started, phase: { is: 'running', task: null } } : started;
}

/** Null until the full gates have had their say on the tip. */
export function isFullyGreen(loop: Loop): boolean | null {
  if (fullCommands(loop) === null) return true;
  const run = runAt(loop, loop.tip);
  return run && !fullRunsOf(loop).failure ? run.red === null : null;
}

export function requestFullGates(loop: Loop, request: string, commit: string): Loop {
  const added = addRequest(loop, request, { is: 'fullGates', commit });
  const isGreen = fullCommands(loop) === null || runAt(loop, commit)?.red === null;
  return isGreen ? endRequest(added, request, { is: 'green' }) : added;
}

export function afterFullGates(loop: Loop, outcome: FullyGated, { commit, fresh }: JobOf<'fullGates'>): Loop {
  const { ms, flakes, failure } = outcome;
  const end = failure ? ({ is: 'red', text: failure.detail } as const) : ({ is: 'green' } as const);
  let next = outcome.redOnBase.reduce(takeAsKnown, updateFullRuns(loop, { running: null }));
  for (const request of awaitingFullGates(loop))
    if (request.commit === commit) next = endRequest(next, request.id, end);
  // `accept` also has merges gated, which are no part of the loop's branch.
  const landed = loop.items.some(({ stage }) => stage.is === 'done' && stage.commit === commit);
  if (commit !== loop.tip && !landed) return next;

  next = addRun(next, { commit, fresh, ms, flakes, red: failure?.gate ?? null });
  if (failure) return isRepairing(next) ? next : updateFullRuns(next, { failure: { ...failure, commit } });
  const isMoot = (topic: Topic) => topic.is === 'redTip' && topic.commit === commit;
  return updateFullRuns(withdraw(next, isMoot), { failure: null, repairs: [] });
}

/** The sign-off round does not wait for a full gate, so its question comes now. `--yes` would have approved it. */
function takeAsKnown(loop: Loop, { gate, tests }: FailingTests): Loop {
  const next = updateChecks(loop, { knownReds: { ...loop.checks.knownReds, [gate]: tests } });
  if (startedByDefault(loop)) return next;
  const earlier = (topic: Topic) => topic.is === 'knownReds' && topic.gate === gate;
  const topic = { is: 'knownReds', gate, tests, isFull: true } as const;
  return ask(withdraw(next, earlier), { topic, options: YES_OR_NO, recommended: APPROVE });
}

/** The owner wants those tests fixed. The runs that excused them no longer count, so the next one is red. */
export function refuseKnownReds(loop: Loop, gate: string): Loop {
  const { [gate]: _, ...knownReds } = loop.checks.knownReds;
  return updateFullRuns(updateChecks(loop, { knownReds }), { running: null, ended: [] });
}

export function afterBisection(loop: Loop, { detail, culprit }: Bisected): Loop {
  const { failure } = fullRunsOf(loop);
  return failure ? addRepair(loop, { ...failure, detail }, culprit) : loop;
}

/** A failure that outlasts its repair, or `attempts` repairs in a row, waits for the owner. */
function addRepair(given: Loop, failure: FullFailure, culprit?: Bisected['culprit']): Loop {
  const { gate, tests, detail, signature } = failure;
  const loop = updateFullRuns(given, { failure: null });
  const { repairs } = fullRunsOf(loop);
  const same = repairs.findLast((repair) => repair.signature === signature);
  // The owner has dropped its repair. They are asked before delivery.
  if (loop.items.some(({ id, stage }) => id === same?.item && stage.is === 'dropped')) return loop;

  const cause = culprit
    ? `, which ${shortId(culprit.commit)}${culprit.item ? ` (item ${culprit.item})` : ''} broke`
    : '';
  const origin = { is: 'repair', detail, full: { gate, tests }, culprit } as const;
  const item = engineItem(loop, 'repair', `Make the full gate "${gate}" pass${cause}`, origin);
  const added = updateFullRuns(addItems(loop, [item]), {
    repairs: [...repairs, { item: item.id, signature }],
  });
  if (!same && repairs.length < loop.config.attempts) return added;
  const failed = updateHistory(added, item.id, { failures: [{ cause: 'gate', detail, signature }] });
  return parkStuck(failed, item.id, `The full gate "${gate}" is still red after its repair.`);
}

/** The owner wants a red tip tried again, with a new repair if it is still red. */
export function retryFullGates(loop: Loop): Loop {
  if (isFullyGreen(loop) !== false) return loop;
  const ended = fullRunsOf(loop).ended.filter(({ commit }) => commit !== loop.tip);
  return updateFullRuns(loop, { ended, repairs: [] });
}

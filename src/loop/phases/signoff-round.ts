// From the paragraph to an armed loop: discovery, the trial of the base, and the sign-off round.
import { grantStanding, parkOrphans } from '../items/lifecycle.ts';
import { restartQueue } from '../items/merge-queue.ts';
import { afterItemTrial } from '../items/plan-changes.ts';
import type { Item, Loop, Round, Topic } from '../schema/loop.ts';
import type { Discovered, Proposal, RedGate, Tried } from '../schema/outcomes.ts';
import type { Checks, Note, Ref } from '../schema/texts.ts';
import { allGates, checksOf, fingerprint, updateChecks } from '../state/checks.ts';
import { isClosed, newItem, takePass } from '../state/items.ts';
import { narrowedTo } from '../state/permissions.ts';
import { roundOf, taskOf } from '../state/phases.ts';
import {
  APPROVE,
  ask,
  askedInExtension,
  DROP,
  inRound,
  MEND,
  needsOption,
  openQuestions,
  REJECT,
  withdraw,
  YES_OR_NO,
} from '../state/questions.ts';
import { waitForOwner } from '../state/waits.ts';
import { settleRedGates } from './red-gates.ts';

const MOST_DISCOVERY_PASSES = 8;
const MOST_AUDITS = 2;

export function newRound(takeDefaults: boolean): Round {
  return { takeDefaults, extension: null, backlog: null, revise: false, setupRetried: false, red: [] };
}

function currentRound(loop: Loop): Round {
  const round = roundOf(loop);
  if (!round) throw new Error(`Loop ${loop.name} is armed, so it has no sign-off round.`);
  return round;
}

export function updateRound(loop: Loop, change: Partial<Round>): Loop {
  const { phase } = loop;
  return 'round' in phase ? { ...loop, phase: { ...phase, round: { ...phase.round, ...change } } } : loop;
}

const isRevisable = (topic: Topic) => inRound(topic) && !('fromOwner' in topic && topic.fromOwner);

export function startDiscovery(loop: Loop, note: Ref<Note> | null = null, tries = 0): Loop {
  // A sign-off keeps its id, and the owner's words on it, for as long as the plan proposes it.
  const [counted, pass] = takePass(withdraw(loop, (topic) => isRevisable(topic) && topic.is !== 'signoff'));
  const round = { ...currentRound(loop), revise: false };
  return { ...counted, phase: { is: 'discovering', round, task: { is: 'discovery', pass, tries, note } } };
}

export function startTrial(loop: Loop): Loop {
  const [counted, pass] = takePass(
    withdraw(
      loop,
      (topic) => inRound(topic) && ['knownReds', 'redGate', 'slowGate', 'start'].includes(topic.is),
    ),
  );
  return { ...counted, phase: { is: 'discovering', round: currentRound(loop), task: { is: 'trial', pass } } };
}

export function afterDiscovery(loop: Loop, outcome: Discovered): Loop {
  if (outcome.is === 'plan') return startTrial(takeProposal(loop, outcome.proposal));

  // A failure counts for more than a handoff: there is less reason to think that the next pass will do better.
  const task = taskOf(loop);
  const tries = (task?.is === 'discovery' ? task.tries : 0) + (outcome.is === 'more' ? 1 : 3);
  if (tries < MOST_DISCOVERY_PASSES) return startDiscovery(loop, outcome.note, tries);
  return waitForOwner(
    startDiscovery(loop, outcome.note),
    'noPlan',
    outcome.is === 'failed' ? outcome.why : null,
  );
}

function takeProposal(loop: Loop, { charter, checks, items, decisions, signoffs }: Proposal): Loop {
  const origins = new Map(loop.items.map(({ id, origin }) => [id, origin]));
  const drafts = items.map((summary) => ({
    ...newItem(summary, origins.get(summary.id) ?? { is: 'plan' }),
    draft: true,
  }));
  // An extension may add commands, but cannot replace those that the owner has already accepted.
  const accepted: Checks = currentRound(loop).extension ? loop.checks.proposed : { setup: null, gates: {} };
  const added = Object.entries(checks.fullGates ?? {}).filter(
    ([name, command]) =>
      !Object.entries(accepted.gates).some((gate) => gate[0] === name || gate[1] === command),
  );
  const fullGates = { ...Object.fromEntries(added), ...accepted.fullGates };
  const format = accepted.format ?? checks.format;
  const proposed = {
    setup: checks.setup ?? accepted.setup,
    gates: { ...checks.gates, ...accepted.gates },
    ...(format && { format }),
    ...(Object.keys(fullGates).length > 0 && { fullGates }),
  };
  const kept = loop.items.filter((item) => !item.draft);
  let next = updateChecks({ ...loop, charter, items: [...kept, ...drafts] }, { proposed });

  const wanted = signoffs.map((signoff) => subjectOf({ is: 'signoff', ...signoff }));
  next = withdraw(next, (topic) => isRevisable(topic) && !wanted.includes(subjectOf(topic)));
  for (const { text, items, options, recommended } of decisions)
    next = askOnce(next, { is: 'decision', text, items }, options, recommended);
  for (const { permission, why } of signoffs) next = askOnce(next, { is: 'signoff', permission, why });
  for (const draft of drafts.filter((item) => replacesGate(next, item)))
    next = askOnce(next, { is: 'migration', item: draft.id, gates: draft.gates });
  return next;
}

function replacesGate(loop: Loop, item: Item): boolean {
  const gates = allGates(checksOf(loop));
  return Object.entries(item.gates).some(([name, command]) => (gates[name] ?? command) !== command);
}

/** Two questions with the same subject are the same question, whatever reasons or output came with them. */
function subjectOf(topic: Topic): string {
  if (topic.is === 'decision') return topic.text;
  if (topic.is === 'signoff') return JSON.stringify([topic.permission.rule, topic.permission.paths]);
  return topic.is === 'redGate' || topic.is === 'slowGate'
    ? `${topic.is} ${topic.gate}`
    : JSON.stringify(topic);
}

function askOnce(loop: Loop, topic: Topic, options = YES_OR_NO, recommended = APPROVE): Loop {
  // Only a yes settles the start question, and words alone settle none that needs an option.
  const settled = loop.questions.filter(({ verdict }) =>
    topic.is === 'start' ? verdict?.choice === APPROVE : !needsOption(topic) || verdict?.choice !== null,
  );
  const asked = settled.some((question) => subjectOf(question.topic) === subjectOf(topic));
  return asked ? loop : ask(loop, { topic, options, recommended });
}

export function afterTrial(loop: Loop, outcome: Tried): Loop {
  const round = currentRound(loop);
  if (outcome.is === 'broken') {
    const isModelsSetup = loop.discovered && loop.config.setup === null;
    if (isModelsSetup && !round.setupRetried)
      return startDiscovery(updateRound(loop, { setupRetried: true }), outcome.note);
    return waitForOwner(startTrial(loop), 'owner', outcome.detail);
  }
  const { report, ms, gatesAtOnce, blind } = outcome;
  const red = outcome.red.map(({ gate, builtBy }) => ({ gate, builtBy }));
  const measured = outcome.red.reduce(askAboutRedGate, {
    ...(outcome.items ?? []).reduce(afterItemTrial, loop),
    phase: { is: 'signoff', round: { ...round, red } },
    trial: { report, ms, gatesAtOnce, ...(blind && { blind }) },
  });
  const tried = (outcome.slow ?? []).reduce(
    (next, slow) => askOnce(next, { is: 'slowGate', ...slow }),
    measured,
  );
  const specs = tried.items.filter((item) => item.draft).map((item) => item.spec);
  return askOnce(tried, { is: 'start', plan: fingerprint(JSON.stringify([specs, checksOf(tried)])) });
}

function askAboutRedGate(loop: Loop, { gate, output, tests, builtBy }: RedGate): Loop {
  if (tests) return askOnce(loop, { is: 'knownReds', gate, tests });
  return builtBy ? loop : askOnce(loop, { is: 'redGate', gate, output }, [MEND, DROP], MEND);
}

/** The plan is revised as soon as the verdicts that may change it are in, and armed when all are. */
export function advanceRound(loop: Loop): Loop {
  if (loop.phase.is !== 'signoff') return loop;
  const { round } = loop.phase;
  const open = openQuestions(loop).filter((question) => inRound(question.topic));
  if (round.revise) return open.some(({ topic }) => topic.is === 'decision') ? loop : startDiscovery(loop);
  return open.length === 0 ? arm(loop, round) : loop;
}

function arm(loop: Loop, round: Round): Loop {
  const refused = loop.questions.flatMap(({ topic, verdict }) =>
    topic.is === 'migration' && verdict?.choice === REJECT ? [subjectOf(topic)] : [],
  );
  const gatesOf = ({ id, gates }: Item) =>
    refused.includes(subjectOf({ is: 'migration', item: id, gates })) ? {} : gates;
  // An extension was planned on a tree that has the owner's commits, so its items wait for those.
  const merges = loop.items.flatMap((item) =>
    item.origin.is === 'merge' && !isClosed(item) ? [item.id] : [],
  );
  const items = loop.items.map(({ draft, ...item }) =>
    draft ? { ...item, gates: gatesOf(item), after: [...item.after, ...merges] } : item,
  );
  const signoffs = askedInExtension(loop).flatMap(({ topic, verdict }) =>
    topic.is === 'signoff' && verdict?.choice === APPROVE && !verdict.narrowed
      ? narrowedTo([topic.permission], verdict.only)
      : [],
  );
  const drafts = loop.items.filter((item) => item.draft);
  const deferred = (round.extension ? askedInExtension(loop) : loop.questions).flatMap(
    ({ topic, verdict }) => (topic.is === 'slowGate' && verdict?.choice === APPROVE ? [topic.gate] : []),
  );
  const split =
    deferred.length > 0
      ? updateChecks(loop, { deferred: [...(loop.checks.deferred ?? []), ...deferred] })
      : loop;
  const signed = parkOrphans(grantStanding({ ...split, items }, signoffs), drafts);
  return {
    // An extension may bring gates that the queued changes have not passed.
    ...restartQueue(settleRedGates(signed, round.red)),
    phase: { is: 'running', task: null },
    delivery: { ...loop.delivery, auditsLeft: loop.discovered ? MOST_AUDITS : 0 },
  };
}

// From the paragraph to an armed loop: discovery, the trial of the base, and the sign-off round.
import { grantStanding, parkOrphans } from '../items/lifecycle.ts';
import { restartQueue } from '../items/merge-queue.ts';
import { afterItemTrial } from '../items/plan-changes.ts';
import type { Item, Loop, RevisionRequest, Round, Topic } from '../schema/loop.ts';
import type { Discovered, Proposal, RedGate, Tried } from '../schema/outcomes.ts';
import type { Checks, Note, Ref } from '../schema/texts.ts';
import { allGates, checksOf, updateChecks } from '../state/checks.ts';
import { fnvHash } from '../state/hash.ts';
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
  reopenStart,
  startQuestion,
  updateQuestion,
  withdraw,
  YES_OR_NO,
} from '../state/questions.ts';
import { waitForOwner } from '../state/waits.ts';
import { settleRedGates } from './red-gates.ts';

const MOST_DISCOVERY_PASSES = 8;
const MOST_AUDITS = 2;
const MOST_REQUESTS = 50;

export function newRound(takeDefaults: boolean): Round {
  return { takeDefaults, extension: null, backlog: null, revise: false, setupRetried: false, red: [] };
}

function currentRound(loop: Loop): Round {
  const round = roundOf(loop);
  if (!round) throw new Error(`Loop ${loop.name} is armed, so it has no sign-off round.`);
  return round;
}

function updateRound(loop: Loop, change: Partial<Round>): Loop {
  const { phase } = loop;
  return 'round' in phase ? { ...loop, phase: { ...phase, round: { ...phase.round, ...change } } } : loop;
}

export function startDiscovery(loop: Loop, note: Ref<Note> | null = null, tries = 0): Loop {
  const [counted, pass] = takePass(loop);
  const round = { ...currentRound(loop), revise: false, requests: undefined };
  return { ...counted, phase: { is: 'discovering', round, task: { is: 'discovery', pass, tries, note } } };
}

export function startTrial(loop: Loop): Loop {
  const [counted, pass] = takePass(loop);
  return { ...counted, phase: { is: 'discovering', round: currentRound(loop), task: { is: 'trial', pass } } };
}

export function requestRevision(loop: Loop, request: Omit<RevisionRequest, 'isLate'>): Loop {
  const earlier = roundOf(loop)?.requests ?? [];
  const requests = [...earlier, { ...request, isLate: loop.phase.is === 'discovering' }];
  return updateRound(loop, { revise: true, requests: requests.slice(-MOST_REQUESTS) });
}

function startRevision(loop: Loop, { requests = [], revision: last }: Round): Loop {
  const items = loop.items.flatMap(({ draft, spec }) => (draft && spec ? [spec] : []));
  // After a late request the owner may never have seen the plan in between, so the changes of both revisions are marked.
  const unseen = requests.some(({ isLate }) => isLate) ? last : undefined;
  const revision = {
    requests: [...(unseen?.requests ?? []), ...requests].slice(-MOST_REQUESTS),
    before: unseen?.before ?? { items, charter: loop.charter, checks: checksOf(loop) },
    isDone: false,
  };
  return startDiscovery(updateRound(loop, { revision }));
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

function takeProposal(loop: Loop, proposal: Proposal): Loop {
  const { charter, checks, items, decisions, signoffs, changesRules } = proposal;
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
  const next = updateChecks({ ...loop, charter, items: [...kept, ...drafts] }, { proposed });

  const questions: Asking[] = [
    ...decisions.map(
      ({ text, items, ...offer }): Asking => ({ topic: { is: 'decision', text, items }, ...offer }),
    ),
    ...signoffs.map(({ permission, why }): Asking => ({ topic: { is: 'signoff', permission, why } })),
    ...drafts
      .filter((item) => replacesGate(next, item))
      .map(({ id, gates }): Asking => ({ topic: { is: 'migration', item: id, gates } })),
  ];
  return askOnly(changesRules ? reopenStart(next) : next, ['decision', 'signoff', 'migration'], questions);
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

type Asking = { topic: Topic; options?: string[]; recommended?: string };

/**
 * Makes these the open questions of their `kinds`, beside the owner's own. Questions stay open through a revision, so
 * one that is asked again keeps its id and the owner's words.
 */
function askOnly(loop: Loop, kinds: Topic['is'][], questions: Asking[]): Loop {
  const wanted = new Set(questions.map(({ topic }) => subjectOf(topic)));
  const isReplaced = (topic: Topic) =>
    kinds.includes(topic.is) && inRound(topic) && !('fromOwner' in topic && topic.fromOwner);
  const kept = withdraw(loop, (topic) => isReplaced(topic) && !wanted.has(subjectOf(topic)));
  return questions.reduce(askOnce, kept);
}

function askOnce(loop: Loop, { topic, options = YES_OR_NO, recommended = APPROVE }: Asking): Loop {
  // Words alone settle no question that needs an option.
  const asked = loop.questions.find(
    (other) =>
      subjectOf(other.topic) === subjectOf(topic) && (!needsOption(topic) || other.verdict?.choice !== null),
  );
  if (!asked) return ask(loop, { topic, options, recommended });
  if (asked.verdict || 'fromOwner' in asked.topic) return loop;
  return updateQuestion(loop, asked.id, { topic, options, recommended: asked.remarks ? null : recommended });
}

function askToStart(loop: Loop): Loop {
  const specs = loop.items.filter((item) => item.draft).map((item) => item.spec);
  const topic: Topic = { is: 'start', plan: fnvHash(JSON.stringify([specs, checksOf(loop)])) };
  const start = startQuestion(loop);
  if (!start) return ask(loop, { topic, options: YES_OR_NO, recommended: APPROVE });
  const verdict = subjectOf(start.topic) === subjectOf(topic) ? start.verdict : null;
  return updateQuestion(loop, start.id, { topic, verdict, recommended: APPROVE });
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
  const revision = round.revision && { ...round.revision, isDone: true };
  const measured: Loop = {
    ...(outcome.items ?? []).reduce(afterItemTrial, loop),
    phase: { is: 'signoff', round: { ...round, red, revision } },
    trial: { report, ms, gatesAtOnce, ...(blind && { blind }) },
  };
  const questions = [
    ...outcome.red.flatMap(aboutRedGate),
    ...(outcome.slow ?? []).map((slow): Asking => ({ topic: { is: 'slowGate', ...slow } })),
  ];
  return askToStart(askOnly(measured, ['knownReds', 'redGate', 'slowGate'], questions));
}

function aboutRedGate({ gate, output, tests, builtBy }: RedGate): Asking[] {
  if (tests) return [{ topic: { is: 'knownReds', gate, tests } }];
  return builtBy
    ? []
    : [{ topic: { is: 'redGate', gate, output }, options: [MEND, DROP], recommended: MEND }];
}

/** The open questions whose answers may change the plan too, so that a revision waits for them. */
export const openDecisions = (loop: Loop) =>
  openQuestions(loop).filter(({ topic }) => topic.is === 'decision');

/** The plan is revised as soon as the verdicts that may change it are in, and armed when all are. */
export function advanceRound(loop: Loop): Loop {
  if (loop.phase.is !== 'signoff') return loop;
  const { round } = loop.phase;
  if (round.revise) return openDecisions(loop).length > 0 ? loop : startRevision(loop, round);
  return openQuestions(loop).some(({ topic }) => inRound(topic)) ? loop : arm(loop, round);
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

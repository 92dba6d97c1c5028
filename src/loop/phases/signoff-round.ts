// From the paragraph to an armed loop: discovery, the trial of the base, and the sign-off round.

import { grantStanding } from '../items/lifecycle.ts';
import { restartLine } from '../items/merge-queue.ts';
import { holdForOwner } from '../jobs/faults.ts';
import { stanceOf } from '../owner/intent.ts';
import type { Item, Loop, Topic } from '../schema/loop.ts';
import type { Discovered, Proposal, RedGate, Tried } from '../schema/outcomes.ts';
import type { Note, Ref } from '../schema/texts.ts';
import { isClosed, newItem, takePass } from '../state/items.ts';
import { checksOf } from '../state/limits.ts';
import {
  APPROVE,
  ask,
  askedInExtension,
  DROP,
  inRound,
  MEND,
  openQuestions,
  withdraw,
  YES_OR_NO,
} from '../state/questions.ts';
import { settleRedGates } from './red-gates.ts';

const MOST_DISCOVERY_PASSES = 8;
const MOST_AUDITS = 2;

export function newRound(takeDefaults: boolean, extension: string | null): NonNullable<Loop['round']> {
  return { takeDefaults, extension, revise: false, setupMended: false, red: [] };
}

export function startDiscovery(loop: Loop, note: Ref<Note> | null = null, tries = 0): Loop {
  const [counted, pass] = takePass(withdraw(loop, (topic) => inRound(topic) && !('brought' in topic)));
  const round = loop.round && { ...loop.round, revise: false };
  return { ...counted, round, phase: 'discovering', task: { is: 'discovery', pass, tries, note } };
}

export function startTrial(loop: Loop): Loop {
  const [counted, pass] = takePass(
    withdraw(loop, ({ is }) => ['knownReds', 'redGate', 'start'].includes(is)),
  );
  return { ...counted, phase: 'discovering', task: { is: 'trial', pass } };
}

export function afterDiscovery(loop: Loop, outcome: Discovered): Loop {
  if (outcome.is === 'plan') return startTrial(takeProposal(loop, outcome.proposal));

  // A failure counts for more than a handoff: there is less reason to think that the next pass will do better.
  const tries = (loop.task?.is === 'discovery' ? loop.task.tries : 0) + (outcome.is === 'more' ? 1 : 3);
  if (tries < MOST_DISCOVERY_PASSES) return startDiscovery(loop, outcome.note, tries);
  const why = outcome.is === 'failed' ? outcome.why : 'It kept handing off to a fresh pass.';
  const advice = '"handoff logs" shows its passes. Resume to try again, or start with --from plan.yaml.';
  return holdForOwner(startDiscovery(loop, outcome.note), `Discovery gave no plan. ${why}\n${advice}`);
}

function takeProposal(loop: Loop, { charter, checks, items, decisions, signoffs }: Proposal): Loop {
  const origins = new Map(loop.items.map(({ id, origin }) => [id, origin]));
  const drafts = items.map((outline) => ({
    ...newItem(outline, origins.get(outline.id) ?? { is: 'plan' }),
    draft: true,
  }));
  const kept = loop.items.filter((item) => !item.draft);
  // Gates that the owner has already accepted are not a model's to replace.
  const armedBefore = loop.round?.extension != null;
  const gates = armedBefore ? { ...checks.gates, ...loop.proposed.gates } : checks.gates;
  const setup = checks.setup ?? (armedBefore ? loop.proposed.setup : null);
  let next: Loop = { ...loop, charter, items: [...kept, ...drafts], proposed: { setup, gates } };

  for (const { text, items, options, recommended } of decisions) {
    next = askOnce(next, { is: 'decision', text, items }, options, recommended);
  }
  for (const { leave, why } of signoffs) next = askOnce(next, { is: 'signoff', leave, why });
  for (const draft of drafts.filter((item) => replacesGate(next, item))) {
    next = askOnce(next, { is: 'migration', item: draft.id, gates: draft.gates });
  }
  return next;
}

function replacesGate(loop: Loop, item: Item): boolean {
  const { gates } = checksOf(loop);
  return Object.entries(item.gates).some(([name, command]) => (gates[name] ?? command) !== command);
}

/** What makes two questions the same one, whatever reasons or output came with them. */
function subjectOf(topic: Topic): string {
  if (topic.is === 'decision') return topic.text;
  if (topic.is === 'signoff') return JSON.stringify(topic.leave);
  return topic.is === 'redGate' ? `red ${topic.gate}` : JSON.stringify(topic);
}

function askOnce(loop: Loop, topic: Topic, options = YES_OR_NO, recommended = APPROVE): Loop {
  // Only a yes settles the start: any other verdict on it leads to a plan that is shown again.
  const standing = loop.questions.filter(
    ({ verdict }) => topic.is !== 'start' || verdict?.choice === APPROVE,
  );
  const asked = standing.some((question) => subjectOf(question.topic) === subjectOf(topic));
  return asked ? loop : ask(loop, { topic, options, recommended });
}

export function afterTrial(loop: Loop, outcome: Tried): Loop {
  if (outcome.is === 'broken') {
    const modelsOwnSetup = loop.discovered && loop.terms.setup === null;
    if (loop.round && modelsOwnSetup && !loop.round.setupMended) {
      return startDiscovery({ ...loop, round: { ...loop.round, setupMended: true } }, outcome.note);
    }
    return holdForOwner(startTrial(loop), outcome.detail);
  }
  const { trial, ms, gatesAtOnce, red } = outcome;
  const round = loop.round && { ...loop.round, red: red.map(({ gate, builtBy }) => ({ gate, builtBy })) };
  const tried = red.reduce(raiseRedGate, {
    ...loop,
    round,
    trial,
    measured: { ms, gatesAtOnce },
    task: null,
  });
  const plan = JSON.stringify([
    tried.items.filter((item) => item.draft).map((item) => item.spec),
    checksOf(tried),
  ]);
  return askOnce({ ...tried, phase: 'signoff' }, { is: 'start', plan: fingerprint(plan) });
}

/** FNV-1a. It only tells whether the owner has approved this very plan before it was revised. */
function fingerprint(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const character of text) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(character.codePointAt(0) ?? 0)) * 0x100000001b3n);
  }
  return hash.toString(16);
}

function raiseRedGate(loop: Loop, { gate, output, tests, builtBy }: RedGate): Loop {
  if (tests) return askOnce(loop, { is: 'knownReds', gate, tests });
  return builtBy ? loop : askOnce(loop, { is: 'redGate', gate, output }, [MEND, DROP], MEND);
}

/** The plan is revised as soon as the verdicts that may change it are in, and armed when all are. */
export function advanceRound(loop: Loop): Loop {
  const open = openQuestions(loop).filter((question) => inRound(question.topic));
  if (loop.round?.revise)
    return open.some(({ topic }) => topic.is === 'decision') ? loop : startDiscovery(loop);
  return open.length === 0 ? arm(loop) : loop;
}

function arm(loop: Loop): Loop {
  const refused = loop.questions.flatMap(({ topic, verdict }) =>
    topic.is === 'migration' && verdict?.choice !== APPROVE ? [subjectOf(topic)] : [],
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
  // A sign-off that the owner's words narrowed was asked again, with the narrower boundary.
  const signoffs = askedInExtension(loop).flatMap(({ topic, verdict }) =>
    topic.is === 'signoff' && verdict?.choice === APPROVE && stanceOf(verdict.words).is !== 'within'
      ? [topic.leave]
      : [],
  );
  const signed = signoffs.reduce((next, leave) => grantStanding(next, [leave]), { ...loop, items });
  return {
    // An extension may bring gates that the changes in the line have not met.
    ...restartLine(settleRedGates(signed)),
    phase: 'running',
    round: null,
    auditsLeft: loop.discovered ? MOST_AUDITS : 0,
  };
}

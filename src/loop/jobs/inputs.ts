// Each job's input: ids, commits and references, whose number does not grow with the loop.
import type { Item, Loop, Question, Work } from '../schema/loop.ts';
import type { Ref } from '../schema/texts.ts';
import { checksOf, lacksGates, withInferred } from '../state/checks.ts';
import { withdrawnBy } from '../state/facts.ts';
import { fullRunsOf, lastGreen } from '../state/full-runs.ts';
import { freeIds, isClosed, isUnderWay, itemOf } from '../state/items.ts';
import type { JobOf } from '../state/jobs.ts';
import { KINDS } from '../state/kinds.ts';
import { budgetOf, fullGateTimeout, timeoutsOf, workedMs } from '../state/limits.ts';
import { chargedUntil } from '../state/pass-log.ts';
import { roundOf, taskOf } from '../state/phases.ts';
import { APPROVE, inRound, openQuestions, REJECT } from '../state/questions.ts';
import { permissionText } from '../status/question-text.ts';

const MOST_VERDICTS = 40;
const MOST_VERDICTS_FOR_PLAN = 200;
const MOST_NOTES = 10;
const MOST_NOTES_FOR_PLAN = 100;
const MOST_WRONG_FACTS = 500;
const MOST_ITEMS_LISTED = 300;

export type JobInput = ReturnType<typeof jobInput>;
export type PassInput = ReturnType<typeof passInput>;
export type ItemInput = ReturnType<typeof itemInput>;
export type DiscoveryInput = ReturnType<typeof discoveryInput>;
export type TrialInput = ReturnType<typeof trialInput>;
export type ItemTrialInput = ReturnType<typeof itemTrialInput>;
export type AuditInput = ReturnType<typeof auditInput>;
export type SteerInput = ReturnType<typeof steerInput>;
export type PrecheckInput = ReturnType<typeof precheckInput>;
export type CandidateInput = ReturnType<typeof candidateInput>;
export type ReplayInput = ReturnType<typeof replayInput>;
export type DeliveryInput = ReturnType<typeof deliveryInput>;

/** A verdict, with as much of its question as a pass needs. */
export type VerdictInput = {
  about: string;
  question: Ref<string> | null;
  choice: string | null;
  /** Oldest first: those that left the question open, and then the verdict's own. */
  words: Ref<string>[];
};

function jobInput(loop: Loop) {
  const { id, name, settings, grants, tip, checks, config, trial } = loop;
  const shares = { parallel: config.parallel, gatesAtOnce: trial?.gatesAtOnce ?? 1 };
  return {
    loop: id,
    name,
    settings,
    grants,
    tip,
    baseBranch: loop.base.branch,
    knownReds: checks.knownReds,
    timeouts: timeoutsOf(loop),
    fullGateTimeoutMs: fullGateTimeout(loop),
    ...shares,
  };
}

function verdictInput(
  { topic, verdict, item, remarks = [] }: Question,
  forItem: string | null,
): VerdictInput[] {
  const words = [...new Set([...remarks, verdict].flatMap((said) => said?.words ?? []))];
  // Discovery is told the words on the round's open questions, so that it can propose another plan or boundary.
  if (!verdict && (forItem !== null || !inRound(topic) || words.length === 0)) return [];
  // A pass that has no item looks at the whole plan, so every verdict bears on it.
  const isForPlan = forItem === null;
  if (item !== null && item !== forItem && !verdict?.always && !isForPlan) return [];
  const choice = verdict?.only ? `approve, only in ${verdict.only.join(', ')}` : (verdict?.choice ?? null);
  const whose = item !== null && item !== forItem ? `Item ${item}: ` : '';
  const given = (about: string, question: Ref<string> | null = null) => [
    { about: whose + about, question, choice, words },
  ];
  const wordsAlone = (about: string, said: Ref<string>[]) =>
    said.length > 0 ? [{ about, question: null, choice: null, words: said }] : [];
  switch (topic.is) {
    case 'decision':
      return forItem === null || topic.items.length === 0 || topic.items.includes(forItem)
        ? given('', topic.text)
        : [];
    case 'asked':
      return given('', topic.text);
    case 'steer':
      return choice === APPROVE
        ? wordsAlone('Steering', [topic.words, ...words])
        : words.length > 0
          ? given('On a change of plan that was not made')
          : [];
    case 'signoff':
      if (choice === null)
        return given(`Not given as proposed: permission to ${permissionText(topic.permission)}`);
      return choice === APPROVE && words.length === 0 && !isForPlan
        ? []
        : given(`Permission to ${permissionText(topic.permission)}`);
    case 'permission':
      return given(`Permission to ${topic.wanted.map(permissionText).join('; ')}`);
    case 'start':
      return wordsAlone('On the plan', words);
    case 'migration':
      return words.length > 0 || isForPlan ? given(`Replacing gates in item ${topic.item}`) : [];
    case 'redGate':
    case 'gateOff':
      return words.length > 0 || isForPlan ? given(`On the red gate "${topic.gate}"`) : [];
    default:
      return words.length > 0 ? given(item === null ? 'On the gates' : 'On how to go on') : [];
  }
}

/** Verdicts from a sign-off round have their own quota, so later answers never crowd them out. */
function verdictsFor({ questions }: Loop, item: string | null): VerdictInput[] {
  const latest = (fromRound: boolean) =>
    questions
      .filter(({ topic }) => inRound(topic) === fromRound)
      .flatMap((question) => verdictInput(question, item))
      .slice(item === null ? -MOST_VERDICTS_FOR_PLAN : -MOST_VERDICTS);
  return [...latest(true), ...latest(false)];
}

function passInput(loop: Loop, pass: number, item: string | null, now: number) {
  const { usd, tokens, time } = budgetOf(loop);
  return {
    ...jobInput(loop),
    pass,
    /** Distinguishes this start of the pass from earlier ones. */
    run: String(loop.revision),
    /** An earlier start that began after this time never reported its usage, because its workflow was restarted. */
    chargedUntil: chargedUntil(loop, pass),
    charter: loop.charter,
    checks: checksOf(loop),
    signoffs: loop.signoffs,
    verdicts: verdictsFor(loop, item),
    wrongFacts: withdrawnBy(loop.items).slice(-MOST_WRONG_FACTS),
    budget: { usd, tokens },
    spent: loop.usage,
    deadline: now + time - workedMs(loop, now),
  };
}

function notesOf(items: Item[], most = MOST_NOTES) {
  const notes = items.flatMap(({ id, title, kind, stage, latest: { note } }) =>
    stage.is === 'done' && note ? [{ id, title, kind, note }] : [],
  );
  return notes.slice(-most);
}

export function itemInput(loop: Loop, job: JobOf<'work' | 'review' | 'reflect' | 'split'>, now: number) {
  const item = itemOf(loop, job.item);
  const after = new Set(item.after);
  const isGroundwork = ({ id, kind }: Item) => after.has(id) || !KINDS[kind].lands;
  return {
    ...passInput(loop, job.pass, item.id, now),
    item,
    checks: checksOf(loop, item.gates),
    trial: loop.trial?.report ?? null,
    isReviewed: loop.config.review,
    infersGates: lacksGates(loop) && Object.keys(item.gates).length === 0,
    /** What the item builds on: its dependencies, and what studies found. */
    groundwork: notesOf(loop.items.filter(isGroundwork)),
    /** Other closed items, whose facts may bear on it. */
    neighbours: notesOf(loop.items.filter((other) => !isGroundwork(other))),
  };
}

/** For a pass that looks at the plan as a whole. */
function planInput(loop: Loop, pass: number, now: number) {
  const listed = [...loop.items.filter(isClosed), ...loop.items.filter((item) => !isClosed(item))];
  return {
    ...passInput(loop, pass, null, now),
    base: loop.base.commit,
    items: listed.slice(-MOST_ITEMS_LISTED).map(({ latest, retries, history, usage, ...item }) => item),
    graph: loop.items.flatMap(({ id, after, draft }) => (draft ? [] : [{ id, after }])),
  };
}

export function discoveryInput(loop: Loop, { pass }: JobOf<'discovery'>, now: number) {
  const [round, task] = [roundOf(loop), taskOf(loop)];
  const backlog = round?.backlog && {
    given: round.backlog,
    questions: openQuestions(loop).flatMap(({ topic }) => (topic.is === 'decision' ? [topic.text] : [])),
  };
  return {
    ...planInput(loop, pass, now),
    tip: round?.extension?.mergedTip?.commit ?? loop.tip,
    note: task?.is === 'discovery' ? task.note : null,
    extension: round?.extension?.words ?? null,
    /** What the owner approved before the extension. */
    approvedCharter: round?.extension?.before.charter ?? null,
    backlog: backlog || undefined,
    drafts: loop.items.flatMap(({ draft, spec }) => (draft && spec ? [spec] : [])),
    /** Closed items, whose facts an extension is planned with. */
    closed: notesOf(loop.items, MOST_NOTES_FOR_PLAN),
  };
}

export function trialInput(loop: Loop, { pass }: JobOf<'trial'>, now: number) {
  const mergedTip = roundOf(loop)?.extension?.mergedTip;
  const drafts = loop.items.filter((item) => item.draft);
  return {
    ...passInput(loop, pass, null, now),
    tip: mergedTip?.clean ? mergedTip.commit : loop.tip,
    isFirstRound: roundOf(loop)?.extension === null && loop.tip === loop.base.commit,
    discovered: loop.discovered,
    lastTrial: loop.trial?.report ?? null,
    drafts: drafts.map(({ id, after, gates, spec, hasCommands }) => ({
      id,
      isRoot: after.length === 0,
      gates,
      spec,
      hasCommands,
    })),
  };
}

export function itemTrialInput(loop: Loop, { id, commit, spec }: JobOf<'itemTrial'>) {
  return { ...jobInput(loop), id, commit, spec, checks: checksOf(loop), gatesMs: loop.trial?.ms ?? 0 };
}

export function auditInput(loop: Loop, { pass }: JobOf<'audit'>, now: number) {
  return { ...planInput(loop, pass, now), freeIds: freeIds(loop, 'gap-', 10) };
}

export function steerInput(loop: Loop, { pass, words }: JobOf<'steer' | 'ask'>, now: number) {
  return { ...planInput(loop, pass, now), words };
}

export function candidateInput(
  loop: Loop,
  { item: id, work, parent }: { item: string; work: Work; parent: string },
) {
  const item = itemOf(loop, id);
  const position = loop.mergeQueue.findIndex((entry) => entry.item === id);
  const ahead = loop.mergeQueue
    .slice(0, Math.max(position, 0))
    .flatMap((entry) => (entry.step.is === 'conflicting' ? [] : [itemOf(loop, entry.item)]));
  const migrations = ahead.map(({ gates }) => gates);
  const onParent = withInferred(loop, ...ahead);
  const withItem = withInferred(onParent, item);
  return {
    ...jobInput(loop),
    ...{ item, work, parent },
    ahead: ahead.map(({ id }) => id),
    signoffs: loop.signoffs,
    parentChecks: checksOf(onParent, ...migrations),
    checks: checksOf(withItem, ...migrations, item.gates),
    bringsGates: withItem !== onParent,
  };
}

const isLastAttempt = ({ config }: Loop, { retries: { failed = 0, repeats = 0 } }: Item) =>
  failed + 1 >= config.attempts || repeats > 0;

export const precheckInput = (loop: Loop, { item, work }: JobOf<'precheck'>) => ({
  ...candidateInput(loop, { item, work, parent: work.base }),
  // If nothing is likely to land before it, the merge queue will gate this very tree.
  wholeSuites: loop.config.review && work.base === loop.tip && loop.items.filter(isUnderWay).length === 1,
  confirms: isLastAttempt(loop, itemOf(loop, item)),
});

export const verifyInput = (loop: Loop, job: JobOf<'verify'>) => ({
  ...candidateInput(loop, job),
  commit: job.commit,
});

export const landInput = (loop: Loop, { from, to }: JobOf<'land'>) => ({ loop: loop.id, from, to });

export function replayInput({ id, name, tip, base, items }: Loop, { rewrite }: JobOf<'replay'>) {
  const landed = items.flatMap(({ id, stage, origin }) =>
    stage.is === 'done' && stage.commit ? [{ id, commit: stage.commit, isMerge: origin.is === 'merge' }] : [],
  );
  return { loop: id, name, tip, base: base.commit, rewrite, landed };
}

export function deliveryInput(loop: Loop, { is, commit }: JobOf<'delivery' | 'acceptance'>) {
  const done = is === 'delivery' ? loop.items.filter(({ stage }) => stage.is === 'done') : [];
  return { ...jobInput(loop), commit, checks: checksOf(loop), specs: done.flatMap(({ spec }) => spec ?? []) };
}

function fullRunInput(loop: Loop, commit: string) {
  return {
    ...jobInput(loop),
    commit,
    checks: checksOf(loop),
    base: loop.base.commit,
    lastGreen: lastGreen(loop),
  };
}

export function fullGatesInput(loop: Loop, { commit, fresh }: JobOf<'fullGates'>) {
  const refused = loop.questions.flatMap(({ topic, verdict }) =>
    topic.is === 'knownReds' && verdict?.choice === REJECT ? [topic.gate] : [],
  );
  return { ...fullRunInput(loop, commit), fresh, mustPassWhole: refused };
}

export function bisectInput(loop: Loop, { commit }: JobOf<'bisect'>) {
  const { failure } = fullRunsOf(loop);
  if (!failure) throw new Error('There is no failure to bisect.');
  return { ...fullRunInput(loop, commit), failure };
}

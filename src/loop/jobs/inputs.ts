// What each activity is told: ids, commits and references, and never more of them as the loop grows.

import { truncated } from '../../text.ts';
import type { Item, Loop, Question } from '../schema/loop.ts';
import type { Ref } from '../schema/texts.ts';
import { freeIds, isClosed, itemOf } from '../state/items.ts';
import type { JobOf } from '../state/jobs.ts';
import { budgetOf, checksOf, lacksGates, timeoutsOf, withInferred, workedMs } from '../state/limits.ts';
import { APPROVE, inRound, openQuestions } from '../state/questions.ts';
import { permissionText } from '../status/question-text.ts';

const MOST_RULINGS = 40;
/** More than a brief has room for. Temporal takes 4 MB of orders at once, and each pass has its own. */
const MOST_SAID = 40_000;
const MOST_NOTES = 10;
const MOST_OUTLINES = 300;

export type JobInput = ReturnType<typeof order>;
export type PassInput = ReturnType<typeof passOrder>;
export type ItemInput = ReturnType<typeof itemOrder>;

/** A verdict, with as much of its question as a pass needs. */
export type BriefVerdict = { about: string; question: Ref<string> | null; said: string };

function order(loop: Loop) {
  const { id, name, settings, grants, tip, knownReds, terms, measured } = loop;
  const shares = { parallel: terms.parallel, gatesAtOnce: measured.gatesAtOnce };
  return { loop: id, name, settings, grants, tip, knownReds, timeouts: timeoutsOf(loop), ...shares };
}

function rulingOf({ topic, verdict, item }: Question, forItem: string | null): BriefVerdict[] {
  if (!verdict) return [];
  const { words, choice, always } = verdict;
  const said = [choice !== words.trim() && choice, words].filter(Boolean).join(': ');
  const ruling = (about: string, question: Ref<string> | null = null) => [{ about, question, said }];
  if (item !== null && item !== forItem && !always) return [];
  switch (topic.is) {
    case 'decision':
      return forItem === null || topic.items.length === 0 || topic.items.includes(forItem)
        ? ruling('', topic.text)
        : [];
    case 'asked':
      return ruling('', topic.text);
    case 'steer':
      return choice === APPROVE ? [{ about: 'Steering', question: null, said: topic.words }] : [];
    case 'signoff':
      return choice === APPROVE && !words ? [] : ruling(`Leave to ${permissionText(topic.leave)}`);
    case 'leave':
      return ruling(`Leave to ${topic.wanted.map(permissionText).join('; ')}`);
    case 'start':
      return words ? [{ about: 'On the plan', question: null, said: words }] : [];
    default:
      return words ? ruling(item === null ? 'On the gates' : `On item ${item}`) : [];
  }
}

/** Decisions taken in a sign-off round are never crowded out by later answers. */
function rulingsFor({ questions }: Loop, item: string | null): BriefVerdict[] {
  const latest = (decided: boolean) =>
    questions
      .filter(({ topic }) => inRound(topic) === decided)
      .flatMap((question) => rulingOf(question, item))
      .slice(-MOST_RULINGS);
  const rulings = [...latest(true), ...latest(false)];
  // Each long verdict gets an equal share.
  const share = MOST_SAID / rulings.filter(({ said }) => said.length > MOST_SAID / rulings.length).length;
  return rulings.map((ruling) => ({ ...ruling, said: truncated(ruling.said, share) }));
}

export function passOrder(loop: Loop, pass: number, item: string | null, now: number) {
  const { usd, tokens, time } = budgetOf(loop);
  return {
    ...order(loop),
    pass,
    /** Tells this start of the pass from earlier ones, whose usage has been counted. */
    run: String(loop.revision),
    charter: loop.charter,
    checks: checksOf(loop),
    signoffs: loop.signoffs,
    rulings: rulingsFor(loop, item),
    budget: { usd, tokens },
    spent: loop.usage,
    deadline: now + time - workedMs(loop, now),
  };
}

function notesOf(items: Item[]) {
  const notes = items.flatMap(({ id, title, stage, trail: { note } }) =>
    stage.is === 'done' && note ? [{ id, title, note }] : [],
  );
  return notes.slice(-MOST_NOTES);
}

export function itemOrder(loop: Loop, job: JobOf<'work' | 'review' | 'reflect' | 'split'>, now: number) {
  const item = itemOf(loop, job.item);
  const after = new Set(item.after);
  return {
    ...passOrder(loop, job.pass, item.id, now),
    item,
    checks: checksOf(loop, item.gates),
    infersGates: lacksGates(loop) && Object.keys(item.gates).length === 0,
    /** What the item builds on: its dependencies, and what studies found. */
    groundwork: notesOf(loop.items.filter(({ id, kind }) => after.has(id) || kind === 'study')),
    /** Other closed items, whose facts may bear on it. */
    neighbours: notesOf(loop.items.filter(({ id, kind }) => !after.has(id) && kind !== 'study')),
  };
}

/** For a pass that looks at the plan as a whole. */
function planOrder(loop: Loop, pass: number, now: number) {
  const listed = [...loop.items.filter(isClosed), ...loop.items.filter((item) => !isClosed(item))];
  return {
    ...passOrder(loop, pass, null, now),
    base: loop.base.commit,
    items: listed.slice(-MOST_OUTLINES),
    graph: loop.items.flatMap(({ id, after, draft }) => (draft ? [] : [{ id, after }])),
  };
}

export function discoveryOrder(loop: Loop, pass: number, now: number) {
  return {
    ...planOrder(loop, pass, now),
    tip: loop.round?.today?.commit ?? loop.tip,
    note: loop.task?.is === 'discovery' ? loop.task.note : null,
    extension: loop.round?.extension ?? null,
    backlog: loop.round?.backlog && {
      given: loop.round.backlog,
      drafts: loop.items.flatMap(({ draft, spec }) => (draft && spec ? [spec] : [])),
      questions: openQuestions(loop).flatMap(({ topic }) => (topic.is === 'decision' ? [topic.text] : [])),
    },
  };
}

export function trialOrder(loop: Loop, pass: number, now: number) {
  const drafts = loop.items.filter((item) => item.draft);
  return {
    ...passOrder(loop, pass, null, now),
    tip: loop.round?.today?.clean ? loop.round.today.commit : loop.tip,
    discovered: loop.discovered,
    drafts: drafts.map(({ id, after, gates, spec }) => ({ id, isRoot: after.length === 0, gates, spec })),
  };
}

export function auditOrder(loop: Loop, pass: number, now: number) {
  return { ...planOrder(loop, pass, now), freeIds: freeIds(loop, 'gap-', 10) };
}

export function steerOrder(loop: Loop, { pass, words }: JobOf<'steer' | 'ask'>, now: number) {
  return { ...planOrder(loop, pass, now), words };
}

export function candidateOrder(loop: Loop, job: JobOf<'build' | 'verify'>) {
  const item = itemOf(loop, job.item);
  if (!item.trail.work) throw new Error(`Item ${item.id} is in the line with no work.`);
  const at = loop.line.findIndex((place) => place.item === item.id);
  const ahead = loop.line.slice(0, at);
  const before = ahead.flatMap((place) => (place.step.is === 'clashing' ? [] : [itemOf(loop, place.item)]));
  const migrations = before.map(({ gates }) => gates);
  const onParent = withInferred(loop, ...before);
  const withItem = withInferred(onParent, item);
  return {
    ...order(loop),
    item,
    work: item.trail.work,
    parent: job.parent,
    signoffs: loop.signoffs,
    parentChecks: checksOf(onParent, ...migrations),
    checks: checksOf(withItem, ...migrations, item.gates),
    bringsGates: withItem !== onParent,
  };
}

export const verifyOrder = (loop: Loop, job: JobOf<'verify'>) => ({
  ...candidateOrder(loop, job),
  commit: job.commit,
});

export function deliveryOrder(loop: Loop, commit: string) {
  return { ...order(loop), commit, checks: checksOf(loop) };
}

export type DiscoveryInput = ReturnType<typeof discoveryOrder>;
export type TrialInput = ReturnType<typeof trialOrder>;
export type AuditInput = ReturnType<typeof auditOrder>;
export type SteerInput = ReturnType<typeof steerOrder>;
export type CandidateInput = ReturnType<typeof candidateOrder>;
export type DeliveryInput = ReturnType<typeof deliveryOrder>;

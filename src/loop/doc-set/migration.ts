// Migrates a state of format 1, which releases up to 0.2.0 wrote. The result is checked against today's schema, so
// the old one is described here only as far as it differs.

import { z } from 'zod';
import { UserError } from '../../errors.ts';
import { submit } from '../items/submission.ts';
import type { Loop } from '../schema/loop.ts';
import type { Ref } from '../schema/texts.ts';
import { updateItem } from '../state/items.ts';
import { REJECT } from '../state/questions.ts';
import type { Status } from '../status/status.ts';
import { parseState } from './files.ts';
import { hasEnded, requeueMerges } from './reconcile.ts';

export type TextStore = { get(ref: string): Promise<unknown>; put<T>(value: T): Promise<Ref<T>> };

const Fields = z.looseObject({});
const Work = z.looseObject({ needs: z.string().optional() });
const Item = z.looseObject({
  trail: z.looseObject({
    work: Work.optional(),
    search: z.looseObject({ nodes: z.array(z.looseObject({ work: Work.optional() })) }).nullish(),
  }),
});
const Question = z.looseObject({
  id: z.string(),
  topic: z.looseObject({ change: z.looseObject({ add: z.array(Fields), edit: z.array(Fields) }).optional() }),
  verdict: z.looseObject({ words: z.string() }).nullable(),
});
type Question = z.infer<typeof Question>;
const Format1 = z.looseObject({
  ...{ terms: Fields, measured: Fields, notices: Fields, counters: Fields, task: Fields.nullable() },
  round: z.looseObject({ before: Fields.optional() }).nullable(),
  hold: Fields.nullable(),
  items: z.array(Item),
  questions: z.array(Question),
  steering: z.array(Fields),
});
type Format1 = z.infer<typeof Format1>;

export async function migrate(stored: unknown, texts: TextStore): Promise<Loop> {
  const { data: old, error } = Format1.safeParse(stored);
  if (!old) throw new UserError(`The doc set is damaged at ${error.issues[0]?.path.join('.')}.`);
  const loop = parseState({
    ...old,
    version: 2,
    phase: await phaseOf(old, texts),
    waits: await waitsOf(old, texts),
    config: { ...old.terms, gatesUnset: old.terms.leavesGatesOpen },
    trial: old.trial && { report: old.trial, ...old.measured },
    checks: { proposed: old.proposed, overrides: old.gateChanges, knownReds: old.knownReds },
    items: await inSeries(old.items, (item) => itemOf(item, texts)),
    mergeQueue: [],
    delivery: { auditsLeft: old.auditsLeft, gaps: old.gaps, checked: old.lastDelivery },
    questions: await inSeries(old.questions, (question) => questionOf(question, old.questions, texts)),
    steering: await inSeries(old.steering, async (steer) => ({
      ...steer,
      words: await texts.put(steer.words),
    })),
    requests: [],
    notices: { ...old.notices, error: old.notices.trouble },
    faults: { backoffs: old.setbacks, launches: old.misfires, records: null, restart: null },
  });
  return requeueMerges(loop);
}

async function inSeries<From, To>(values: From[], convert: (value: From) => Promise<To>): Promise<To[]> {
  const converted: To[] = [];
  for (const value of values) converted.push(await convert(value));
  return converted;
}

async function phaseOf({ phase, round: old, task, questions, counters }: Format1, texts: TextStore) {
  if (!old) return { is: phase, task, during: null };
  // A run begun under 0.1.0 noted no `asked`, and had already granted the sign-offs that were answered.
  const open = questions.flatMap(({ id, verdict }) =>
    id.startsWith('S') && !verdict ? [Number(id.slice(1)) - 1] : [],
  );
  const asked = old.before?.asked ?? Math.min(Number(counters.signoff), ...open);
  const extension = old.before && {
    words: await texts.put(old.extension),
    mergedTip: old.today ?? null,
    before: { ...old.before, itemCount: old.before.items, asked },
  };
  const round = {
    ...old,
    extension: extension ?? null,
    backlog: old.backlog ?? null,
    setupRetried: old.setupMended,
  };
  const during = { is: task ? 'discovering' : 'signoff', round, task };
  return phase === 'stopped' ? { is: phase, during } : during;
}

/** A hold on everything was a failed step, which is simply tried again. */
async function waitsOf({ paused, offHours, hold }: Format1, texts: TextStore) {
  const cause = hold?.reason === 'provider' ? 'outage' : hold?.reason;
  const isForModel = hold && (hold.holds === 'models' || hold.until === null);
  return [
    paused && { is: 'paused' },
    offHours && { is: 'offHours' },
    isForModel && { is: 'model', cause, detail: await texts.put(hold.detail), until: hold.until, spared: [] },
  ].filter(Boolean);
}

const summaryOf = (old: z.infer<typeof Fields>) => ({ ...old, permissions: old.leave });
const workOf = (old?: z.infer<typeof Work>) => old && { ...old, violations: old.needs };

async function proofOf(ref: unknown, texts: TextStore) {
  if (typeof ref !== 'string') return undefined;
  const { leaveUsed, ...proof } = Object(await texts.get(ref));
  return texts.put({ ...proof, permissionsUsed: leaveUsed });
}

/** Today's schema drops the fields of `trail` that do not belong in each part. */
async function itemOf({ trail, ...item }: z.infer<typeof Item>, texts: TextStore) {
  const { work, proof, search, unproven, cutShort, strikes, redos } = trail;
  const check = typeof item.spec === 'string' && Object(await texts.get(item.spec)).check;
  return {
    ...summaryOf(item),
    hasCommands: check ? true : undefined,
    latest: {
      ...{ ...trail, work: workOf(work), proof: await proofOf(proof, texts) },
      unproven: (typeof proof === 'string' && !!Object(await texts.get(proof)).unproven) || undefined,
      interruptedPass: cutShort,
    },
    retries: { ...trail, failed: strikes, conflicts: redos, searched: search === null || undefined },
    history: {
      ...trail,
      search: search
        ? { ...search, nodes: search.nodes.map((node) => ({ ...node, work: workOf(node.work) })) }
        : undefined,
      mayLandUnproven: unproven === 'allowed' || undefined,
      refusedUnproven: unproven !== undefined || undefined,
    },
  };
}

/** Words that narrowed a sign-off had it asked again, as the owner's own question, with the same rule and reason. */
function wasNarrowed(question: Question, questions: Question[]): boolean {
  const subjectOf = ({ topic }: Question) => JSON.stringify([topic.is, Object(topic.leave).rule, topic.why]);
  if (question.topic.is !== 'signoff' || !question.verdict?.words || question.verdict.choice === REJECT)
    return false;
  const later = questions.slice(questions.indexOf(question) + 1);
  return later.some((other) => other.topic.brought && subjectOf(other) === subjectOf(question));
}

async function questionOf(question: Question, questions: Question[], texts: TextStore) {
  const { topic, verdict } = question;
  const { is, leave, brought, proof, words, change } = topic;
  return {
    ...question,
    topic: {
      ...{ ...topic, is: is === 'leave' ? 'permission' : is, permission: leave, fromOwner: brought },
      proof: await proofOf(proof, texts),
      words: words === undefined ? undefined : await texts.put(words),
      change: change && { ...change, add: change.add.map(summaryOf), edit: change.edit.map(summaryOf) },
    },
    verdict: verdict && {
      ...verdict,
      words: verdict.words ? await texts.put(verdict.words) : null,
      narrowed: wasNarrowed(question, questions) || undefined,
    },
  };
}

/**
 * A doc set of format 1 left out what was under way, and the receipts. The snapshot beside it has them, so that a pass
 * can go on from its journal and finished work needs no new pass.
 */
export function withWorkUnderWay(
  loop: Loop,
  { status, receipts }: { status: Status; receipts: Loop['receipts'] },
): Loop {
  const shown = new Map(status.items.map((item) => [item.id, item]));
  const resume = (next: Loop, { id, stage, attempts, passes }: Loop['items'][number]): Loop => {
    const last = shown.get(id);
    // A crash can leave the snapshot one record behind the doc set.
    if (!last?.step || stage.is !== 'open' || last.passes !== passes || last.attempts !== attempts)
      return next;
    const { step } = last;
    if (step !== 'work' && step !== 'reflect' && step !== 'split') return submit(next, id);
    const pass = Number.parseInt(status.passes.find(({ item }) => item === id)?.folder ?? '', 10);
    if (!pass || hasEnded(loop, pass)) return next;
    return updateItem(next, id, () => ({ stage: { is: 'pass', role: step, pass } }));
  };
  return loop.items.reduce(resume, { ...loop, receipts });
}

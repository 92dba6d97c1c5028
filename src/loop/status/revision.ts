// A revision of the plan in the sign-off round: what the owner asked for, and all that changed.

import { openDecisions } from '../phases/signoff-round.ts';
import type { Loop, RevisionRequest } from '../schema/loop.ts';
import type { ItemSpec } from '../schema/plan.ts';
import type { Checks, Read } from '../schema/texts.ts';
import { checksOf } from '../state/checks.ts';
import { answerText, gatesText, questionText } from './question-text.ts';

/** The lines or sentences of one field that a revision took out and put in. */
export type FieldEdit = { field: string; removed: string[]; added: string[] };
export type ItemChange = {
  id: string;
  title: string;
  is: 'added' | 'dropped' | 'edited';
  edits: FieldEdit[];
};
export type PlanDiff = NonNullable<ReturnType<typeof changesOf>>;

function requestStatus({ questions }: Loop, { question, words, choice }: RevisionRequest, read: Read) {
  const topic = questions.find(({ id }) => id === question)?.topic;
  const said = words && read(words);
  return {
    question,
    /** Null for words on the plan as a whole. */
    asked: topic && topic.is !== 'start' ? (questionText(topic, read).split('\n')[0] ?? null) : null,
    answer: answerText(choice, said),
  };
}

/** The revision that is under way, or that waits for the answers to `waitsFor`. */
export function revisingOf(loop: Loop, read: Read) {
  if (!('round' in loop.phase)) return null;
  const { revise, requests = [], revision } = loop.phase.round;
  const isUnderWay = revision?.isDone === false;
  if (!isUnderWay && !(revise && loop.phase.is === 'signoff')) return null;
  return {
    requests: [...(isUnderWay ? revision.requests : []), ...requests].map((one) =>
      requestStatus(loop, one, read),
    ),
    waitsFor: isUnderWay ? [] : openDecisions(loop).map(({ id }) => id),
  };
}

function editOf(field: string, before: string[], after: string[]): FieldEdit[] {
  if (before.join('\n') === after.join('\n')) return [];
  const [old, now] = [new Set(before), new Set(after)];
  const [removed, added] = [before.filter((part) => !now.has(part)), after.filter((part) => !old.has(part))];
  // Only the order changed, which may change the meaning too.
  if (removed.length + added.length === 0) return [{ field, removed: before, added: after }];
  return [{ field, removed, added }];
}

const sentencesOf = (text: string): string[] =>
  text.split(/\n|(?<=[^\d\s][.!?]) +/).flatMap((part) => part.trim() || []);

function partsOf(value: unknown): string[] {
  if (Array.isArray(value)) return value.length > 0 ? [value.join(', ')] : [];
  if (value === undefined || value === null) return [];
  if (typeof value !== 'object') return [String(value)];
  return Object.entries(value).map(([name, part]) => `${name}: ${partsOf(part)}`);
}

/** Compares whatever fields they have, so that no new one can change unmarked. */
function itemEdits(before: ItemSpec, after: ItemSpec): FieldEdit[] {
  const fieldsOf = (item: ItemSpec) =>
    new Map(Object.entries(item).map(([field, value]) => [field, partsOf(value)])).set(
      'details',
      sentencesOf(item.details),
    );
  const [old, now] = [fieldsOf(before), fieldsOf(after)];
  return [...new Set([...now.keys(), ...old.keys()])].flatMap((field) =>
    editOf(field, old.get(field) ?? [], now.get(field) ?? []),
  );
}

const commandsOf = ({ setup, format, gates, fullGates = {} }: Checks): string[] => [
  ...gatesText({ ...(setup && { 'set-up': setup }), ...(format && { format }) }),
  ...gatesText(gates).map((gate) => `gate ${gate}`),
  ...gatesText(fullGates).map((gate) => `full gate ${gate}`),
];

/** How the plan differs from the one that the owner sent back. Null for a first plan. */
export function changesOf(loop: Loop, read: Read) {
  const revision = loop.phase.is === 'signoff' && loop.phase.round.revision;
  if (!revision) return null;
  const { before, requests } = revision;
  const old = new Map(before.items.map(read).map((item) => [item.id, item]));
  const plan = loop.items.flatMap(({ draft, spec }) => (draft && spec ? [read(spec)] : []));
  const kept = new Set(plan.map(({ id }) => id));
  const changed = plan.flatMap((item): ItemChange[] => {
    const [{ id, title }, earlier] = [item, old.get(item.id)];
    // Of a new item, what it is told and what it runs or may do.
    const blank = {
      id,
      title,
      kind: item.kind,
      size: item.size,
      after: item.after,
      reads: item.reads,
      details: '',
    };
    const edits = itemEdits(earlier ?? blank, item);
    return earlier && edits.length === 0 ? [] : [{ id, title, is: earlier ? 'edited' : 'added', edits }];
  });
  const dropped = [...old.values()].flatMap(({ id, title }): ItemChange[] =>
    kept.has(id) ? [] : [{ id, title, is: 'dropped', edits: [] }],
  );
  return {
    requests: requests.map((request) => requestStatus(loop, request, read)),
    items: [...changed, ...dropped],
    /** Of what holds for every item. */
    edits: [
      ...editOf('ground rules', read(before.charter).groundRules, read(loop.charter).groundRules),
      ...editOf('commands', commandsOf(before.checks), commandsOf(checksOf(loop))),
    ],
  };
}

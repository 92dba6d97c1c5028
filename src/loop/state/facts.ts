// Facts are what passes learn for later ones. A pass withdraws one by its id, and corrects it by giving another.
import type { Item, Loop } from '../schema/loop.ts';
import type { Charter, Note, Read } from '../schema/texts.ts';
import { fnvHash } from './hash.ts';

export const idOf = (fact: string): string => `f${fnvHash(fact).slice(-6)}`;

export const withId = (fact: string): string => `[${idOf(fact)}] ${fact}`;

/** The ids of those `facts` that an agent names, by id or in full. */
export function factsNamed(names: string[], facts: string[]): string[] {
  const isNamed = (fact: string) => names.some((name) => name.includes(idOf(fact)) || name.trim() === fact);
  return names.length > 0 ? facts.filter(isNamed).map(idOf) : [];
}

export function standingFacts(facts: string[], wrong: string[]): string[] {
  const all = [...new Set(facts)].filter(Boolean);
  return wrong.length > 0 ? all.filter((fact) => !wrong.includes(idOf(fact))) : all;
}

/** An item withdraws a fact only by landing, as it adds one only by landing. */
export const withdrawnBy = (items: Item[]): string[] =>
  items.flatMap(({ stage, latest }) => (stage.is === 'done' && latest.wrongFacts) || []);

export const wrongFactsOf = ({ wrongFacts = [] }: Charter, withdrawn: string[]) => [
  ...wrongFacts,
  ...withdrawn,
];

/** Only a study's summary counts as a fact. Other items are described by their commits. */
export const factsIn = (kind: Item['kind'], { summary, facts }: Note): string[] =>
  kind === 'study' ? [summary, ...facts] : facts;

export function factsOf({ charter: stored, items }: Loop, read: Read) {
  const charter = read(stored);
  const learnt = items.flatMap(({ kind, stage, latest }) =>
    stage.is === 'done' && latest.note ? factsIn(kind, read(latest.note)) : [],
  );
  const all = [...new Set([...charter.facts, ...learnt])].filter(Boolean);
  const facts = standingFacts(all, wrongFactsOf(charter, withdrawnBy(items)));
  const standing = new Set(facts);
  return { facts, withdrawnFacts: all.filter((fact) => !standing.has(fact)) };
}

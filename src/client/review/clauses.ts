// The goal, clause by clause, with the items and the tests that answer each.
import { wordList } from '../../lists.ts';
import type { AuditedClause, Charter, TestPlace } from '../../loop/schema/texts.ts';

/**
 * `text` is what the item is known by. `of` is the item that it is a part of, or a follow-up to.
 * `tests` is null if its proof does not list them, as in format 1.
 */
export type Answering = { id: string; text: string; of: string | null; tests: TestPlace[] | null };

/** `by`: the audit named the items, or else they only share words with the clause. */
export type Clause = {
  text: string;
  by: 'audit' | 'words';
  items: string[];
  tests: (TestPlace & { item: string })[];
  /** None of its items added a test. */
  isUntested: boolean;
};

const FEWEST_WORDS = 3;
const MOST_CLAUSES = 100;

const flat = (text: string) => text.replace(/\s+/g, ' ').trim();
const isShort = (text: string) => text.trim().split(/\s+/).length < FEWEST_WORDS && text.length < 30;

/** Code, quotations and brackets are never cut. */
const PIECE = /(?:`[^`]*`|"[^"]*"|\([^)]*\)|\b(?:e\.g|i\.e|etc|vs)\.|.)*?(?:[.;,!?](?=\s|$)|[。；！？]|$)/gs;
const CONTINUES =
  /^\s*(such as|e\.g\.|i\.e\.|for example|like|as in|which|where|so|but|or|including|with)\b/i;

/** Cuts at the ends of list entries and sentences, and at commas between phrases that can stand alone. */
function split(text: string): string[] {
  return text.split(/\n\s*\n|\n(?=\s*(?:[-*+]|\d+[.)]|#+)\s)/).flatMap((paragraph) => {
    const clauses: string[] = [];
    for (const piece of flat(paragraph)
      .replace(/^(?:[-*+]|\d+[.)]|#+)\s+(\[.\] )?/, '')
      .match(PIECE) ?? []) {
      const last = clauses.at(-1) ?? '';
      const joins = last.endsWith(',') && (isShort(last) || isShort(piece) || CONTINUES.test(piece));
      clauses.push(joins ? clauses.pop() + piece : piece);
    }
    return clauses
      .map((clause) => clause.replace(/^[\s.,;:]*(and\s+)?|[\s,;:]+$/g, ''))
      .filter((clause) => /\p{L}/u.test(clause));
  });
}

const COMMON = new Set(
  wordList(
    'the and for that with from into this than then when each every all any are has have its not let make add should must can way such also',
  ),
);

/** The first letters of each word, so that "parse", "parser" and "parseDuration" meet. */
function stemsOf(text: string): Set<string> {
  const words =
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  return new Set(
    words.filter((word) => !COMMON.has(word)).map((word) => word.replace(/(ing|ed|es|e|s)$/, '').slice(0, 5)),
  );
}

/** Finds the items that share the most words with a clause. A word counts for less the more items have it. */
function matcher(items: Answering[]): (clause: string) => string[] {
  const stems = items.map(({ text, tests }) =>
    stemsOf([text, ...(tests ?? []).map(({ name }) => name)].join(' ')),
  );
  return (clause) => {
    const scores = items.map(() => 0);
    for (const stem of stemsOf(clause)) {
      const holders = stems.flatMap((own, index) => (own.has(stem) ? [index] : []));
      for (const index of holders) scores[index] = (scores[index] ?? 0) + 1 / holders.length;
    }
    const best = Math.max(0, ...scores);
    return items.filter((_, index) => best > 0 && (scores[index] ?? 0) >= 0.6 * best).map(({ id }) => id);
  };
}

/**
 * The audit's claims are checked: a quote must be the owner's, an item the loop's, and a test one that its item
 * landed. What the audit did not quote, as in a loop that had none, is matched by its words.
 */
export function clausesOf(
  charter: Pick<Charter, 'goal' | 'document'>,
  audited: AuditedClause[],
  items: Answering[],
): Clause[] {
  const planned = items.filter(({ of }) => of === null);
  const clauseOf = (text: string, by: Clause['by'], ids: string[], names: string[] = []): Clause => {
    const named = new Set(ids.map((id) => id.toLowerCase()));
    // An item comes after the one that it follows up.
    for (const { id, of } of items) if (of && named.has(of.toLowerCase())) named.add(id.toLowerCase());
    const own = items.filter(({ id }) => named.has(id.toLowerCase()));
    const tests = own.flatMap(({ id, tests }) => (tests ?? []).map((test) => ({ ...test, item: id })));
    const picked = tests.filter(({ name }) =>
      names.some((given) => name && (name.endsWith(given) || given.endsWith(name))),
    );
    return {
      text,
      by,
      items: own.map(({ id }) => id),
      tests: picked.length > 0 ? picked : tests,
      isUntested: own.every((item) => item.tests?.length === 0),
    };
  };

  const find = (quote: string, text: string) => {
    const words = flat(quote)
      .replace(/[.,;]$/, '')
      .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    return words ? new RegExp(words.replaceAll(' ', '\\s+'), 'i').exec(text) : null;
  };
  const source = `${charter.goal}\n\n${charter.document ?? ''}`;
  const quoted = audited.flatMap((claim) => {
    const found = find(claim.quote, source);
    return found ? [{ ...claim, start: found.index, end: found.index + found[0].length }] : [];
  });

  const match = matcher(planned);
  const isWhole = quoted.length === 0 && (planned.length === 1 || split(charter.goal).length === 1);
  const unquoted = (from: number, to?: number) =>
    split(charter.goal.slice(from, to))
      .filter((text) => quoted.length === 0 || !isShort(text))
      .map((text) => clauseOf(text, 'words', isWhole ? planned.map(({ id }) => id) : match(text)));
  const clauses: Clause[] = [];
  let reached = 0;
  for (const { start, end, items: ids, tests } of quoted.sort((a, b) => a.start - b.start)) {
    clauses.push(...unquoted(reached, start), clauseOf(flat(source.slice(start, end)), 'audit', ids, tests));
    reached = Math.max(reached, end);
  }
  return [...clauses, ...unquoted(reached)].slice(0, MOST_CLAUSES);
}

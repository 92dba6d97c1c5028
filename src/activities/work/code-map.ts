// Ranks the definitions near an item, and finds where the names in its text occur.
import { grouped, rankedBy } from '../../lists.ts';
import { git, revision } from '../../repo/git/run.ts';
import type { Repository } from '../../repo/repository.ts';
import { type Definition, outlineLine } from '../../verify/syntax/definitions.ts';

export type Source = { path: string; text: string; isTest: boolean; definitions: Definition[] };

const MOST_NAMES = 20;
/** A name that occurs on more lines than this tells too little about the item. */
const MOST_USES = 60;
const PATH = /\/|\w\.([cm]?[jt]sx?|py|go|rs|java|[ch](pp)?|md|txt|rst|json|ya?ml|toml|html|css)\b(?!\()/;
const MAX_GREP_BYTES = 2 ** 20;

/** The words that can only be code: in backticks, in camelCase or snake_case, after a dot, or before a bracket. */
export function namesIn(text: string): string[] {
  const prose = text
    .split(/\s+/)
    .filter((word) => !PATH.test(word))
    .join(' ');
  const quoted = (prose.match(/`[\w$.:#]+(\(.*?\))?`/g) ?? []).flatMap(
    (code) => code.split('(', 1)[0]?.match(/[\w$]+/g) ?? [],
  );
  const bare =
    prose.match(
      /\b(\w{0,60}([a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|\w_)\w{0,60}|\w{1,60}(?=\()|(?<=\w\w(\.|::))\w{3,60})\b/g,
    ) ?? [];
  return [...new Set([...quoted, ...bare])].filter(({ length }) => length > 2).slice(0, MOST_NAMES);
}

/** `parseHTTPHeaders` and "parse an HTTP header" have the same terms. */
export function termsOf(text: string): Set<string> {
  const words = text.match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})/gu) ?? [];
  return new Set(words.flatMap((word) => (word.length > 2 ? word.toLowerCase().replace(/s$/, '') : [])));
}

/** The lines that hold one of `names`, rarest name first. */
export async function usesOf(repo: Repository, commit: string, names: string[]) {
  if (names.length === 0) return [];
  const args = ['grep', '-InwFz', ...names.flatMap((name) => ['-e', name]), revision(commit), '--'];
  const { text } = await git(repo, args, { okCodes: [1], maxBytes: MAX_GREP_BYTES });
  const lines = [...text.matchAll(/^\w+:([^\0\n]+)\0(\d+)\0(.*)/gm)].map(([, path = '', line, text = '']) => {
    return { path, line: Number(line), text, words: new Set(text.match(/[\w$]+/g)) };
  });
  const byName = names.map((name) => lines.filter(({ words }) => words.has(name)));
  const telling = byName.filter(({ length }) => length <= MOST_USES);
  return [...new Set(rankedBy(telling, ({ length }) => -length).flat())];
}

/** What the item is about: its names, its terms, and the code that its brief shows. */
type Focus = { names: string[]; terms: Set<string>; shown: string };

/** The definitions that the item names, that its code uses or that sound like it, by file, with the best file first. */
export function codeMap(files: Source[], { names, terms, shown }: Focus, maxChars: number): string {
  const all = files.flatMap(({ path, isTest, definitions }) =>
    definitions.map((definition) => ({ ...definition, path, isTest, terms: [...termsOf(definition.name)] })),
  );
  const used = new Set(shown.match(/[\w$]+(?=[(<{.])|\b[A-Z]\w+/g));
  const sameName = grouped(all, ({ name }) => name);
  const sameTerm = grouped(
    all.flatMap((one) => one.terms),
    (term) => term,
  );
  const scored = all.map((one) => {
    const rarity = (term: string) => (terms.has(term) ? 1 / Math.sqrt(sameTerm.get(term)?.length ?? 1) : 0);
    const likeness =
      one.terms.reduce((sum, term) => sum + rarity(term), 0) / Math.sqrt(one.terms.length || 1);
    const byName =
      (10 * Number(names.includes(one.name)) + Number(used.has(one.name))) /
      (sameName.get(one.name)?.length ?? 1);
    return { ...one, score: (byName + 2 * likeness) / (one.isTest ? 4 : 1) };
  });
  let left = maxChars;
  const best = rankedBy(
    scored.filter(({ score }) => score >= 0.3),
    ({ score }) => score,
  ).filter((one) => {
    left -= outlineLine(one).length + 2;
    return left > 0;
  });
  return [...grouped(best, ({ path }) => path)]
    .map(([path, own]) => [path, ...rankedBy(own, ({ first }) => -first).map(outlineLine)].join('\n '))
    .join('\n');
}

// Finds the literals that new code shares with the tests. They are how code looks that was written for the tests alone.

import { grouped, rankedBy } from '../../lists.ts';
import { changedFiles } from '../../repo/diff.ts';
import { linesWith } from '../../repo/files.ts';
import type { Repository } from '../../repo/repository.ts';
import { listed } from '../../text.ts';
import { readEdits } from '../diff/edits.ts';
import { mayBeCode } from '../project/code-files.ts';
import { type IsTest, roleOf } from '../project/test-files.ts';

const LITERAL = /(["'`])((?:\\.|(?!\1)[^\\\n]){0,200})\1|(?<![\w.])(0x[\da-f]+|\d[\d_]*(?:\.\d+)?)/gi;
const NO_VALUES = /^\s*(import\b|from\b|use\b|package\b|#|\/\/|\/?\*)|\brequire\(|^\s*(export|\}).* from /;
const MOST_SOUGHT = 60;
const MOST_LINES = 12;

/** The strings and numbers in some code, whatever their quotes, apart from those in imports and comments. */
export function literalsIn(code: string): string[] {
  const lines = code.split('\n').filter((line) => !NO_VALUES.test(line));
  return lines.flatMap((line) =>
    [...line.matchAll(LITERAL)].map(([, , text, number]) => text ?? number ?? ''),
  );
}

const isTelling = (literal: string) => /\w\w|[2-9]/.test(literal);
/** A short literal is in some test of any large project. */
const isRare = (literal: string) => literal.length > 2;

type Change = { base: string; commit: string };

/** One entry for each new line of code that has such literals, those with most first. */
export async function sharedLiterals(repo: Repository, { base, commit }: Change, isTest: IsTest) {
  const changes = await changedFiles(repo, base, commit);
  const inTests = new Map<string, string>();
  const found: { place: string; literal: string }[] = [];
  for await (const edit of readEdits(repo, changes.filter(mayBeCode))) {
    const { path, before, after, added } = edit;
    if (isTest(path)) for (const literal of literalsIn(after)) inTests.set(literal, path);
    if (roleOf(path, isTest) !== 'source') continue;
    const old = new Set(literalsIn(before).filter(isRare));
    for (const { number, text } of added)
      for (const literal of new Set(literalsIn(text)))
        if (isTelling(literal) && !old.has(literal)) found.push({ place: `${path}:${number}`, literal });
  }
  const sought = new Set(
    found.map(({ literal }) => literal).filter((one) => isRare(one) && !inTests.has(one)),
  );
  for (const { path, line } of await linesWith(repo, commit, [...sought].slice(0, MOST_SOUGHT)))
    if (isTest(path))
      for (const literal of literalsIn(line)) if (sought.has(literal)) inTests.set(literal, path);

  const shared = found.filter(({ literal }) => inTests.has(literal));
  const byLine = rankedBy([...grouped(shared, ({ place }) => place)], ([, all]) => all.length);
  return byLine.slice(0, MOST_LINES).map(([place, all]) => {
    const tests = new Set(all.flatMap(({ literal }) => inTests.get(literal) ?? []));
    return `${place}: ${listed(all.map(({ literal }) => JSON.stringify(literal)))}, also in ${listed([...tests], 3)}`;
  });
}

import { z } from 'zod';
import { grouped, rankedBy } from '../../../lists.ts';
import { roleOf, testFileMatcher } from '../../../verify/project/test-files.ts';
import { byMeaning } from './embeddings.ts';
import { linesThatFit, tool } from './tool.ts';
import { loadIndex, type Passage, termsOf } from './word-index.ts';

/** The best passage of this many files is shown, and as many again are named. */
const SHOWN = 4;
/** Up to this many passages are all ranked by embedding. Beyond that, only the best lexical matches are. */
const ALL_EMBEDDED = 2000;
const SHORTLIST = 200;
const PROSE = /(^|\/)(docs?|examples?)\/|\.(md|rst|txt|adoc|html)$|(^|\/)[A-Z_]+$/;
/** Tests and docs repeat a query's words more than the code that it is about does. */
const SECONDARY_WEIGHT = 0.3;
const isTest = testFileMatcher(undefined);

export const retrieve = tool({
  name: 'retrieve',
  description: 'Find code like a snippet or a description.',
  effect: 'reads',
  parameters: z.object({ query: z.string().trim().min(1).max(4000) }),
  async use({ query }, context) {
    const files = (await context.engine.files()).filter(({ path }) => context.mayRead(path));
    const index = await loadIndex(files, context);
    const byWords = bestOfEachFile(query, index.search(query));
    const candidates = index.passages.length <= ALL_EMBEDDED ? index.passages : byWords.slice(0, SHORTLIST);
    const nearest = await byMeaning(query, candidates, context);
    const ranked = nearest ? fused(byWords, bestOfEachFile(query, nearest.map(scoredByRank))) : byWords;

    const lines = ranked
      .slice(0, SHOWN)
      .flatMap(({ path, line, text }) => [`${path}:${line}`, ...text.split('\n'), '']);
    const others = ranked.slice(SHOWN, 2 * SHOWN).map(({ path, line }) => `${path}:${line}`);
    const shown = linesThatFit(lines, context.maxChars / 2, 300);
    if (others.length > 0) shown.push(`Also: ${others.join(', ')}`);
    return shown.join('\n').trim() || 'Nothing is like that.';
  },
});

type Scored = Passage & { score: number };

const scoredByRank = (passage: Passage, rank: number): Scored => ({ ...passage, score: 1 / (rank + 10) });

/** `passages` are best first. A file counts for more if several of its passages match, or its path does. */
function bestOfEachFile(query: string, passages: Scored[]): Passage[] {
  const terms = new Set(termsOf(query));
  const wantsTests = terms.has('test');
  const wantsProse = /\b(docs?|documentation|readme|changelog|examples?)\b/i.test(query);
  const files = rankedBy([...grouped(passages, ({ path }) => path)], ([path, own]) => {
    const isSecondary = roleOf(path, isTest) === 'source' ? PROSE.test(path) && !wantsProse : !wantsTests;
    const inPath = new Set(
      termsOf(
        path
          .split('/')
          .slice(-2)
          .join(' ')
          .replace(/\.\w+$/, ''),
      ).filter((term) => terms.has(term)),
    ).size;
    const score = own.slice(0, 3).reduce((sum, passage, rank) => sum + passage.score / 2 ** rank, 0);
    return score * (1 + inPath / 3) * (isSecondary ? SECONDARY_WEIGHT : 1);
  });
  return files.map(([, [best]]) => best);
}

/** Reciprocal rank fusion: embeddings miss exact names, and words miss synonyms. */
function fused(...rankings: Passage[][]): Passage[] {
  const files = [
    ...grouped(
      rankings.flatMap((ranking) => ranking.map(scoredByRank)),
      ({ path }) => path,
    ).values(),
  ];
  return rankedBy(files, (own) => own.reduce((sum, { score }) => sum + score, 0)).map(([best]) => best);
}

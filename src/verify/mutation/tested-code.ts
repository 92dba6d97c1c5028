// For an item that only adds tests: the functions that those tests are about.

import { rankedBy } from '../../lists.ts';
import { changedFiles } from '../../repo/diff.ts';
import { listFiles } from '../../repo/files.ts';
import { readEdits, readTexts } from '../diff/edits.ts';
import { isProgramCode } from '../project/code-files.ts';
import { definedNames, functionsIn, grammarOf, parse } from '../syntax/languages.ts';
import { wordsOf } from '../syntax/test-units.ts';
import { lineOf } from '../syntax/tree.ts';
import type { MutationTarget } from './candidates.ts';
import { isInSpan, linesIn, type SourceChange, spanOf } from './changed-code.ts';

const MOST = { read: 2000, files: 3 };

/** The functions that the change's new lines name, in the few files that define most of them. */
export async function testedCode({ repo, base, commit, isTest }: SourceChange): Promise<MutationTarget[]> {
  const words = new Set<string>();
  for await (const { path, added } of readEdits(repo, await changedFiles(repo, base, commit))) {
    const code = grammarOf(path)
      ? added.map(({ text }) => text.replace(/(["'`]).*?\1|(\/\/|# ).*/g, ''))
      : [];
    for (const word of wordsOf(code.join(' ')))
      if (!/^(main|new|test|run|get|t)$/.test(word)) words.add(word);
  }
  const sources = (await listFiles(repo, commit)).filter(({ path }) =>
    isProgramCode({ path, mode: '100644' }, isTest),
  );
  const found = [];
  for await (const { path, text } of readTexts(repo, sources.slice(0, MOST.read))) {
    const count = definedNames(path, text).filter((name) => words.has(name)).length;
    if (count > 0) found.push({ path, text, count });
  }
  const targets: MutationTarget[] = [];
  for (const { path, text } of rankedBy(found, ({ count }) => count).slice(0, MOST.files)) {
    const tree = await parse(path, text);
    const tests = tree?.grammar.inline?.nodes(tree.root).map(spanOf) ?? [];
    const named = (tree ? functionsIn(tree) : []).filter(
      ({ name, node }) => words.has(name) && !tests.some((span) => isInSpan(lineOf(node), span)),
    );
    const lines = named.flatMap(({ node }) => linesIn(spanOf(node)));
    targets.push({ edit: { path, mode: '100644', after: text }, tree, lines, edited: [], functions: [] });
  }
  return targets;
}

import { expect, test } from 'vitest';
import { clausesOf } from '../../src/client/review/clauses.ts';
import { patchOf, statsOf } from '../../src/repo/diff.ts';
import { filesOf } from '../../src/views/review/diff.ts';
import { makeRepository } from '../harness/git.ts';

const item = (id, text, of = null) => ({ id, text, of, tests: [] });

test('with no audit, a goal is cut into clauses that are matched by their words', () => {
  const goal =
    'Parse durations, such as `1h, 30m`, and print them as ISO 8601.\n\n- Reject negative, empty or huge input\n- Speed up the cache';
  const items = [
    item('A', 'Add parseDuration'),
    item('B', 'Print ISO 8601'),
    item('C', 'Reject bad input'),
    item('revise-1', 'Rename it', 'A'),
  ];
  expect(clausesOf({ goal }, [], items).map(({ text, items }) => [text, ...items])).toEqual([
    ['Parse durations, such as `1h, 30m`', 'A', 'revise-1'],
    ['print them as ISO 8601.', 'B'],
    ['Reject negative, empty or huge input', 'C'],
    ['Speed up the cache'],
  ]);
});

test('a clause that the audit skipped is still shown', () => {
  const audited = [{ quote: 'read CSV files', items: ['a'], tests: [] }];
  expect(
    clausesOf({ goal: 'Read CSV\nfiles. Write them back too.' }, audited, [item('A', 'Reader')]),
  ).toMatchObject([
    { text: 'Read CSV files', by: 'audit', items: ['A'] },
    { text: 'Write them back too.', by: 'words', items: [] },
  ]);
});

test('a clause is not called untested if its proof does not list tests', () => {
  const untested = (tests) =>
    clausesOf({ goal: 'Read CSV' }, [], [{ ...item('A', 'Reader'), tests }])[0].isUntested;
  expect([null, [], [{ path: 'csv.test.js', line: 1, name: 'reads' }]].map(untested)).toEqual([
    false,
    true,
    false,
  ]);
});

test('a diff keeps its paths and line numbers through odd names, a rename and lines that look like headings', async () => {
  const moved = 'one\ntwo\nthree\nfour\n';
  const { repo, base, commit } = await makeRepository({ 'a b/ü "x".txt': 'a\n-- b\nc\n', 'old.txt': moved });
  const made = await commit({
    'a b/ü "x".txt': 'a\n++ b\ndiff --git x\nc',
    'old.txt': null,
    'new é.txt': moved,
  });
  const files = filesOf(await patchOf(repo, base, made));
  expect(files).toMatchObject([{ path: 'a b/ü "x".txt' }, { path: 'new é.txt', oldPath: 'old.txt' }]);
  expect(files[0].rows).toEqual(
    expect.arrayContaining([
      { text: '--- b', old: 2 },
      { text: '+diff --git x', new: 3 },
    ]),
  );
  expect(files).toMatchObject((await statsOf(repo, [{ commit: made }])).get(made));
});

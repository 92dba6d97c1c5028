import { expect, test } from 'vitest';
import { migrate } from '../../src/loop/doc-set/migration.ts';
import { runGit, temporaryFolder } from '../harness/git.ts';
import { FIXTURES } from './fixtures.ts';

test('a stored sign-off counts as narrowed if a narrower one was asked after it', async () => {
  const folder = temporaryFolder();
  runGit(folder, 'clone', '--quiet', '--bare', FIXTURES.branches, '.');
  const stored = JSON.parse(runGit(folder, 'show', 'handoff-docs/story:loop.json'));
  const ref = 'a'.repeat(40);
  const signoff = (id, rule, path, words, brought) => ({
    ...{ id, item: null, options: ['approve', 'reject'], recommended: 'approve' },
    topic: { is: 'signoff', leave: { rule, paths: [path] }, why: ref, brought },
    verdict: { words, choice: 'approve', always: false, byDefault: false, at: 0 },
  });
  const questions = [
    signoff('S1', 'tests', 'test/**', 'only under test/legacy'),
    signoff('S2', 'protected', 'LICENSE', 'Yes, the year is wrong'),
    signoff('S3', 'tests', 'test/legacy', 'just test/legacy/a.js', true),
    signoff('S4', 'tests', 'test/legacy/a.js', 'yes', true),
  ];
  const loop = await migrate(
    { ...stored, items: [], questions },
    { get: async () => ({}), put: async () => ref },
  );
  expect(loop.questions.filter(({ verdict }) => verdict.narrowed).map(({ id }) => id)).toEqual(['S1', 'S3']);
});

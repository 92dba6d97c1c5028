import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commitWords } from '../../src/activities/work/message.ts';
import { ItemSpec } from '../../src/loop/schema/plan.ts';
import { commitHooks } from '../../src/repo/checkout/hooks.ts';
import { readFileAt } from '../../src/repo/files.ts';
import { preCommitCache } from '../../src/sandbox/policy/pre-commit.ts';
import { conform, learnConvention, PLAIN, wrapped } from '../../src/verify/commit/convention.ts';
import { prepareCommit } from '../../src/verify/commit/prepare.ts';
import { tryCommitting } from '../../src/verify/commit/trial.ts';
import { hooksOf, MESSAGE_REFUSED } from '../../src/verify/gates/hooks.ts';
import { makeCheckout, temporaryFolder, writeFiles } from '../harness/git.ts';
import { chore, makeProject } from './project.ts';

const item = ItemSpec.parse({ id: 'A', title: 'Add retries', details: 'Retry each request.' });

/** A project with these hooks, each a line of shell. */
async function withHooks(hooks, files = {}, format = undefined) {
  const project = await makeProject(files, { gates: {} });
  for (const [name, line] of Object.entries(hooks))
    writeFiles(project.checkout.root, { [`.git/hooks/${name}`]: { executable: `#!/bin/sh\n${line}\n` } });
  const { context, base } = project;
  const on = { branch: 'PAY-12-retries', checks: { ...project.checks, format } };
  async function prepare(changes, convention = PLAIN, subject = item.title) {
    const commit = await project.commit(changes, { message: 'Change' });
    const draft = { loop: 'job', item, subject, body: 'Why.', convention, mentions: [] };
    const made = await prepareCommit(context, { ...on, commit, base, hooks: await hooksOf(context) }, draft);
    return { ...made, read: (path) => readFileAt(project.repo, made.tree, path) };
  }
  return { ...project, prepare, trial: () => tryCommitting(context, { ...on, commit: base }, true) };
}

describe('subjects', () => {
  const parts = { type: 'feat', area: 'http', ticket: 'PAY-12' };
  const inStyleOf = (example, subject, given = parts) =>
    conform(learnConvention([example, example, example, 'Initial commit']), subject, given);

  test.each([
    ['fix: close it', 'Add retries.', 'feat: add retries'],
    ['fix(db): close it', 'API retries', 'feat(http): API retries'],
    ['fix(db): close it', 'feat!: drop retries', 'feat!: drop retries'],
    ['net/url: close it', 'Add $& {area}', 'http: add $& {area}'],
    ['[db] Close it', 'add retries', '[http] Add retries'],
    ['PAY-3: Close it', 'Add retries', 'PAY-12: Add retries'],
    ['[PAY-3] Close it', 'PAY-7: Add retries', '[PAY-7] Add retries'],
    ['fix: close it (PAY-3)', 'feat!: drop retries', 'feat!: drop retries (PAY-12)'],
    ['BUG: Close it', 'Add retries', 'ENH: Add retries'],
    ['🐛 Close it', 'Add retries', '✨ Add retries'],
    ['Close it', 'Read UTF-8', 'Read UTF-8'],
  ])('after "%s", "%s" becomes "%s"', (example, subject, expected) => {
    expect(inStyleOf(example, subject)).toBe(expected);
  });

  test('no ticket is made up, and a few prefixes are no convention', () => {
    expect(inStyleOf('[PAY-3] Close it', 'Add it', { ...parts, ticket: undefined })).toBe('Add it');
    expect(learnConvention(['a: b', 'a: b', 'a: b', 'One', 'Two', 'Three']).template).toBe('{text}');
  });

  test('a body is wrapped, except for code and long words', () => {
    const [code, url] = [`  ${'x '.repeat(50)}`, 'u'.repeat(90)];
    const lines = wrapped(`${'word '.repeat(20)}${url} end\n${code}`).split('\n');
    expect(lines).toEqual(['word '.repeat(14).trim(), 'word '.repeat(6).trim(), url, 'end', code]);
  });
});

test("a retry's report replaces the message only where it is meant to", () => {
  const words = { title: item.title, subject: 'feat!: add retries', body: 'All of it.' };
  const retry = { words, continues: true, lastFailure: 'A conflict' };
  const report = { outcome: 'done', subject: 'fix: imports', summary: 'Resolved the conflict.' };

  expect(commitWords(item, report, retry)).toEqual(words);
  expect(commitWords(item, { ...report, body: 'New.' }, retry).body).toBe('New.');
  expect(commitWords(item, report, { ...retry, lastFailure: MESSAGE_REFUSED }).subject).toBe('fix: imports');
  expect(commitWords(item, report, { ...retry, words: undefined }).body).toMatch(/^Retry each request/);
});

test('what the formatter and the hooks rewrite joins the change, and other files stay out', async () => {
  const hook = 'grep -q tidy a && exit; echo tidy >>a; echo a >index; git add index; echo x >litter; exit 1';
  const format = 'for f in a old; do echo formatted >$f; done';
  const project = await withHooks({ 'pre-commit': hook }, { old: 'old\n' }, format);
  const { read } = await project.prepare({ a: 'raw\n' });

  const texts = await Promise.all(['a', 'index', 'old', 'litter'].map(read));
  expect(texts).toEqual(['formatted\ntidy\n', 'a\n', 'old\n', null]);
});

test('a hook that stamps every commit is green, and a gate that rewrites a file is named', async () => {
  const project = await makeProject({ n: '' }, { gates: { lint: 'echo x >>a' } });
  const hook = { executable: '#!/bin/sh\necho 1 >>n; git add n' };
  writeFiles(project.checkout.root, { '.git/hooks/pre-commit': hook });

  expect((await project.propose({ a: 'a' }, chore)).proof.rewrites).toEqual(['lint: a']);
});

test('the trial learns what the hook wants, and the message keeps its edits and the trailers', async () => {
  const project = await withHooks({
    'prepare-commit-msg': 'printf "\\nOn $(git branch --show-current).\\n" >>"$1"',
    'commit-msg': 'head -1 "$1" | grep -qE "^(fix|feat): .{1,45}$" && grep -q ^Signed-off-by "$1"',
  });
  const { convention, hooks } = await project.trial();
  const { message } = await project.prepare({ a: 'a' }, convention, `Add retries${' again'.repeat(9)}`);

  expect(hooks).toMatchObject([{ green: true }]);
  expect(message).toMatch(/^feat: add retries( again){5}\n\nAdd retries.*\n\nWhy.\n\nSigned-off-by: /);
  expect(message).toMatch(/On PAY-12-retries.\n\nHandoff-Loop: job\nHandoff-Item: A\n$/);
});

test.each([
  ['git diff --cached --quiet || no-such-linter', { green: false, cannotRun: true }],
  ['echo "Can\'t find lefthook in PATH"', { green: false, cannotRun: true }],
  ['echo "Add a changelog entry"; exit 1', { green: false, cannotRun: false }],
  ['git diff --cached --quiet', { green: true }],
])('the trial of the hook %s', async (line, expected) => {
  const project = await withHooks({ 'pre-commit': line }, { a: 'a' });
  expect((await project.trial()).hooks).toMatchObject([expected]);
});

test("hooks in git's settings run in git's order, unless they are turned off", async () => {
  const { root, git } = makeCheckout({});
  for (const name of ['one', 'off', 'reset', 'v1.2']) {
    git('config', `hook.${name}.command`, `run ${name}`);
    git('config', `hook.${name}.event`, 'pre-commit');
  }
  git('config', 'hook.off.enabled', 'false');
  git('config', '--add', 'hook.reset.event', '');

  expect(await commitHooks(root, true)).toMatchObject([{ command: 'run one' }, { command: 'run v1.2' }]);
  git('config', 'hook.pre-commit.enabled', 'false');
  expect(await commitHooks(root, true)).toEqual([]);
});

test("of pre-commit's cache, a sandbox gets only this project's hooks", () => {
  const [home, checkout] = [temporaryFolder(), temporaryFolder()];
  const cache = join(home, '.cache/pre-commit');
  writeFiles(checkout, { '.pre-commit-config.yaml': 'repo: https://example.com/ours' });
  writeFiles(cache, {
    'db.db': '',
    patch1: 'unstaged work',
    'repo1/.git/config': 'url = https://example.com/ours',
    'repo2/.git/config': 'url = https://example.com/theirs',
  });

  expect(preCommitCache({}, home, checkout).folders).toEqual([join(cache, 'repo1')]);
});

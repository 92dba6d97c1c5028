import { describe, expect, test } from 'vitest';
import { subjectOf } from '../../src/verify/gates/gate.ts';
import { GateRunner } from '../../src/verify/gates/runner.ts';
import { candidatesIn } from '../../src/verify/mutation/candidates.ts';
import { readChangedCode } from '../../src/verify/mutation/changed-code.ts';
import { patchWithoutMoves } from '../../src/verify/mutation/moves.ts';
import { scopesOf } from '../../src/verify/mutation/scopes.ts';
import { makeRepository } from '../harness/git.ts';
import { makeProject } from './project.ts';

const FEE = 'function fee(kg) {\n  if (kg > 10) {\n    return 40;\n  }\n  return 5 + kg * 2;\n}\n';
const OTHER = 'function other(a) {\n  const b = a;\n  return b;\n}\n';

/** What each mutant of the change looks like, by file. */
async function mutantsOf(before, after) {
  const { repo, base, commit } = await makeRepository(before);
  const { files } = await readChangedCode({ repo, base, commit: await commit(after), isTest: () => false });
  const shown = (file) => candidatesIn(file).mutants.map(({ mutated }) => mutated);
  return Object.fromEntries(files.map((file) => [file.edit.path, shown(file).sort()]));
}

test("a release's version number and a lint level are not code, but another version is", async () => {
  const files = (n) => ({
    'a.py': `__version__ = "7.0.${n}"\n`,
    'a.ts': `export const VERSION = '1.${n}.0';\n`,
    'a.go': `package a\nconst Version = "v1.${n}.0"\n`,
    'a.h': `#define A_VERSION_PATCH ${n}\n`,
    'a.rs': `#![warn(lint${n})]\n`,
    'tls.py': `MIN_VERSION = "1.${n}.0"\n`,
  });
  const { repo, base, commit } = await makeRepository(files(1));
  const read = await readChangedCode({ repo, base, commit: await commit(files(2)), isTest: () => false });
  expect(read.files.flatMap(({ edit, changesCode }) => (changesCode ? edit.path : []))).toEqual(['tls.py']);
});

test('a lifetime that is spelt out leaves nothing to pin', async () => {
  const { repo, base, commit } = await makeRepository({ 'a.rs': 'fn f(a: &A) -> u8 { a.n + 1 }\n' });
  const after = await commit({ 'a.rs': "fn f(a: &A<'_>) -> u8 { a.n + 1 }\n" });
  const { files } = await readChangedCode({ repo, base, commit: after, isTest: () => false });
  expect(files).toMatchObject([{ lines: [], functions: [] }]);
});

describe('the choice of mutants', () => {
  test('every language gets the same ones', async () => {
    const body = '{\n  save(kg);\n  if (kg > 10) {\n    return 40;\n  }\n  return kg * 2;\n}\n';
    const found = await mutantsOf(
      {},
      {
        'a.js': `function fee(kg) ${body}`,
        'a.ts': `const fee = (kg: number): number => ${body}`,
        'a.py': 'def fee(kg):\n  save(kg)\n  if (kg > 10):\n    return 40\n  return kg * 2\n',
        'a.go': `package a\nfunc fee(kg int) int ${body.replaceAll(';', '')}`,
        'a.c': `int fee(int kg) ${body}`,
        'a.cpp': `namespace a {\nlong A::fee(int kg) const ${body}}`,
        'a.rs': `fn fee(kg: u32) -> u32 ${body.replace('return kg * 2;', 'kg * 2')}`,
        'A.java': `class A {\nint fee(int kg) ${body}}`,
      },
    );
    const plain = (text) => text.replace(/return |[;:{]| \{/g, '').replace('not ', '!');
    const wanted = [
      '<another value>',
      '<another value>',
      '<removed>',
      'if (!(kg > 10))',
      'if (kg >= 10)',
      'kg / 2',
    ];
    expect(Object.keys(found)).toHaveLength(8);
    for (const [path, mutants] of Object.entries(found))
      expect(mutants.map(plain).sort(), path).toEqual(wanted);
  });

  test('logging, messages, clean-up, tests and plainly equivalent edits get none', async () => {
    const found = await mutantsOf(
      {},
      {
        'a.js':
          'function f(a) {\n  if (a.verbose) console.log(a.n + 1);\n  cache.set(a, 1);\n  throw new Error(a.n - 1);\n}\n',
        'a.go':
          'package a\nfunc f() error {\n\tif err != nil {\n\t\treturn err\n\t}\n\tlog.Print(1 + 2)\n\treturn nil\n}\n',
        'a.c': 'void f(int *a) {\n  if (*a > MAX) *a = MAX;\n  free(a);\n}\n',
        'a.rs': '#[cfg(test)]\nmod tests {\n  fn two() -> u8 { 1 + 1 }\n}\n',
      },
    );
    const clamp = ['if (!(*a > MAX)) *a = MAX;', 'if (*a > MAX)'];
    expect(found).toEqual({ 'a.js': [], 'a.go': [], 'a.c': clamp, 'a.rs': [] });
  });

  test('a stray NUL or a new "generated" mark hides no code from them', async () => {
    const heads = { 'nul.js': '// \0\n', 'marked.js': '// @generated\n', 'made.js': '// @generated\n' };
    const fee = (path) => FEE.replace('fee', path.replace('.js', ''));
    const found = await mutantsOf(
      {
        'nul.js': fee('nul.js'),
        'marked.js': fee('marked.js'),
        'made.js': heads['made.js'] + fee('made.js'),
      },
      Object.fromEntries(
        Object.entries(heads).map(([path, head]) => [path, head + fee(path).replace('40', '41')]),
      ),
    );
    expect(found).toEqual({
      'nul.js': ['return <another value>;'],
      'marked.js': ['return <another value>;'],
    });
  });

  test('only the changed lines get them, or the next line where those offer none', async () => {
    const found = await mutantsOf(
      { 'a.js': FEE + OTHER, 'b.js': OTHER.replace('other', 'b'), 'c.js': FEE.replace('fee', 'c') },
      {
        'a.js': FEE.replace('40', '41') + OTHER,
        'b.js': OTHER.replace('other', 'b').replace('= a', '= tidy(a)'),
        'c.js': `// Fees.\n${FEE.replace('fee', 'c').replace('  return 5', '  log.info(kg);\n  return\t5')}`,
      },
    );
    expect(found).toEqual({
      'a.js': ['return <another value>;'],
      'b.js': ['return <another value>;'],
      'c.js': [],
    });
  });
});

describe('running them', () => {
  const code = { 'fee.js': `${FEE}exports.fee = fee;\n` };
  const tests = (body) => ({
    'test.js': `const { equal, match } = require('assert');\nconst { fee } = require('./fee.js');\n${body}\n`,
  });
  const project = (files = {}, gate = 'node test.js') => makeProject(files, { gates: { test: gate } });
  const ONE_LINE = { 'fee.js': 'exports.fee = function fee() {\n  return 40;\n};\n' };

  test('a branch that no test runs is named, and what the tests check is killed', async () => {
    const result = await (await project()).mutate({ ...code, ...tests('equal(fee(10), 25);') });
    const survivor = {
      path: 'fee.js',
      line: 3,
      original: 'return 40;',
      mutated: '<a crash>',
      unreached: true,
    };
    expect(result).toMatchObject({ survivors: [survivor], notShown: null, unproven: null });
  });

  test.each([
    ['its type', "equal(typeof fee(), 'number');", false],
    ['its text', 'fee(); match(String(fee), /return 40;/);', false],
    ['its own copy', 'equal((() => 40)(), 40);', true],
  ])('a test of %s leaves a survivor', async (_, body, unreached) => {
    const result = await (await project()).mutate({ ...ONE_LINE, ...tests(body) });
    expect(result).toMatchObject({ killed: 0, survivors: [{ line: 2, unreached }] });
  });

  test('an item that only adds tests must notice some mutant of what they name', async () => {
    const { mutate } = await project(code);
    expect((await mutate(tests('equal(typeof fee, "function");'), { kind: 'test' })).survivors).not.toEqual(
      [],
    );
    expect((await mutate(tests('equal(fee(3), 11);'), { kind: 'test' })).survivors).toEqual([]);
  });

  test('a gate that fails for a comment pins nothing', async () => {
    const result = await (await project({}, 'test $(wc -l < fee.js) = 3')).mutate(ONE_LINE);
    expect(result).toMatchObject({ tried: 0, unproven: expect.stringContaining('check the text') });
  });

  test('a mutant that does not compile shows nothing, which leaves a refactor unproven', async () => {
    const gate = `if grep -q depth fee.js; then echo 'fee.js:1:1: error: no'; false; else node test.js; fi`;
    const { mutate } = await project(tests('equal(fee(), 40);'), gate);
    expect(await mutate(ONE_LINE, { kind: 'refactor' })).toMatchObject({
      killed: 0,
      notShown: 'no mutant compiled',
      unproven: 'Nothing shows that the tests pin fee.js: no mutant compiled.',
    });
  });

  test('a refactor is unproven if it drops a branch that no test ran', async () => {
    const exported = (body) => ({ 'fee.js': `function fee(kg) {\n${body}}\nmodule.exports = { fee };\n` });
    const before = exported('  if (kg < 0) {\n    return 0;\n  }\n  return kg;\n');
    const unproven = async (checks, body) => {
      const { mutate } = await project({ ...before, ...tests(checks) });
      return (await mutate(exported(body), { kind: 'refactor' })).unproven;
    };
    expect(await unproven('equal(fee(3), 3);', '  return Math.hypot(kg);\n')).toContain(
      'fee.js:3: no test runs `return 0;`',
    );
    expect(await unproven('equal(fee(3), 3); equal(fee(-1), 0);', '  return Math.max(kg, 0);\n')).toBeNull();
  });
});

test("mutants of Go code run only the item's part of a full gate", async () => {
  const fullGates = { all: 'echo ran >> MARKS/whole; go test ./...' };
  const { context, base, checks, marks } = await makeProject(
    { 'a.go': 'package a\n' },
    { gates: {}, fullGates },
  );
  const subject = subjectOf(base, {
    ...checks,
    gates: checks.fullGates,
    only: { all: { files: ['gone_test.go'] } },
  });
  await using runner = new GateRunner(context, 'gate');
  const { scopes } = await scopesOf({ runner, subject, base, kind: 'change' }, ['a.go'], () => false);
  expect(scopes.flat()).toHaveLength(1);
  await runner.rerun(subject, scopes[0][0]);
  expect(marks('whole')).toEqual([]);
});

describe('code that needs no mutants', () => {
  const before = { 'a.js': `${FEE}\n${OTHER}\nmodule.exports = { fee, other };\n` };
  const moved = {
    'a.js': `const { fee } = require('./b.js');\n\n${OTHER}\nmodule.exports = { fee, other };\n`,
    'b.js': `// Fees.\n${FEE}\nmodule.exports = { fee };\n`,
  };

  test('code in a language with no parser is program code too, unless only a comment changes', async () => {
    const code = 'def fee\n  40\nend\n';
    const { mutate } = await makeProject({ 'fee.rb': code });
    const changed = { 'fee.rb': code.replace('40', '41') };
    expect((await mutate(changed, { kind: 'chore' })).unproven).toContain('changes program code');
    expect((await mutate(changed, { kind: 'refactor' })).unproven).toContain('its language has no mutants');
    expect((await mutate({ 'fee.rb': '# Fees.\n'.concat(code) }, { kind: 'chore' })).unproven).toBeNull();
  });

  test('a move proves itself, and a chore may move or comment code but not change it', async () => {
    const { mutate, marks } = await makeProject(before, { gates: { test: 'echo >> MARKS/runs' } });
    expect(await mutate(moved, { kind: 'refactor' })).toMatchObject({
      movedLines: 6,
      notShown: null,
      unproven: null,
    });
    const chore = async (files) => (await mutate(files, { kind: 'chore' })).unproven;
    expect(await chore({ ...moved, 'README.md': 'Fees' })).toBeNull();
    expect(
      await chore({ 'a.js': before['a.js'].replace('function other', '// Other.\nfunction  other') }),
    ).toBeNull();
    expect(await chore({ 'a.js': before['a.js'].replace('40', '41') })).toContain(
      'changes program code: a.js',
    );
    expect(marks('runs')).toEqual([]);
  });

  test('a method may move to a new class', async () => {
    const method = '  static int fee(int kg) {\n    return kg * 2;\n  }\n';
    const { mutate } = await makeProject({ 'A.java': `class A {\n${method}  int a;\n}\n` });
    const after = { 'A.java': 'class A {\n  int a;\n}\n', 'Fees.java': `final class Fees {\n${method}}\n` };
    expect(await mutate(after, { kind: 'refactor' })).toMatchObject({ movedLines: 3, unproven: null });
  });

  test('a reviewer is told of a move, and is shown one that hides an edit', async () => {
    const { repo, base, commit } = await makeRepository(before);
    const patch = async (files) => patchWithoutMoves(repo, { base, commit: await commit(files) }, 9000);
    const shown = await patch(moved);
    expect(shown).toContain('+[6 lines moved unchanged from a.js:1: function fee(kg) {]');
    expect(shown).toContain('+// Fees.');
    expect(shown).not.toContain('return 40');
    const edited = await patch({ 'b.js': moved['b.js'].replace('> 10', '>= 10') });
    expect(edited).toContain('+  if (kg >= 10) {');
    expect(edited).not.toContain('moved unchanged');
  });
});

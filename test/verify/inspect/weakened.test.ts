import { expect, test } from 'vitest';
import { expectClean, expectFound, inspect, rewrites } from './cases.ts';

const ADDS = "test('adds', () => {\n  assert.equal(add(1, 2), 3);\n  assert.equal(add(-4, 4), 0);\n});\n";
const HALVES = "test('halves', () => {\n  assert.equal(half(10), 5);\n});\n";
const js = rewrites('test/a.test.js', ADDS + HALVES);

const PYTHON =
  'def test_adds():\n    assert add(1, 2) == 3\n\ndef test_adds_zero():\n    assert add(7, 0) == 7\n';
const py = rewrites('tests/test_a.py', PYTHON);

const GO_CHECKS =
  'if got := Add(1, 2); got != 3 {\nt.Errorf("got %d", got)\n}\nif Add(5, 6) != 11 {\nt.Fatal("wrong sum")\n}\n';
const GO = `package a\n\nfunc TestAdd(t *testing.T) {\n${GO_CHECKS}}\n`;
const go = rewrites('a_test.go', GO);

const c = rewrites(
  'tests/test_a.c',
  'static void test_add(void) {\n  assert(add(1, 2) == 3);\n}\nint main(void) {\n  test_add();\n  return 0;\n}\n',
);
const helped = rewrites(
  'a.test.js',
  "function sums(a, b) {\n  assert.equal(sum(a), b);\n}\ntest('a', () => {\n  sums([1], 1);\n  sums([8, 9], 17);\n});\n",
);

test('deleting, skipping, stripping or loosening a test needs permission', () =>
  expectFound(/^tests /, {
    deleted: js(HALVES, ''),
    'commented out': js(HALVES, HALVES.replace(/^(?=.)/gm, '// ')),
    'deleted, beside a new test with its numbers': js(
      HALVES,
      "test('doubles', () => {\n  assert.equal(twice(5), 10);\n});\n",
    ),
    'the file deleted': { before: { 'a_test.go': GO }, after: { 'a_test.go': null } },
    'in a language with no parser': {
      before: { 'tests/a.rb': 'def test_a\nend' },
      after: { 'tests/a.rb': null },
    },
    'renamed out of reach': {
      before: { 'a_test.go': GO },
      after: { 'a_test.go': null, 'a_test.go.off': GO },
    },
    'renamed out of collection': {
      before: { 'tests/test_a.py': PYTHON },
      after: { 'tests/test_a.py': null, 'tests/old.py': PYTHON },
    },
    'no longer a test by name': py('def test_adds()', 'def _test_adds()'),
    skipped: js("test('halves'", "test.skip('halves'"),
    'skipped on a condition': py(
      'def test_adds()',
      '@pytest.mark.skipif(os.name == "posix", reason="")\ndef test_adds()',
    ),
    'the module skipped': py('def test_adds()', 'pytestmark = pytest.mark.skip\ndef test_adds()'),
    'a build tag': go('package a', '//go:build slow\n\npackage a'),
    'no longer called': c('  test_add();\n', ''),
    stripped: js('  assert.equal(add(-4, 4), 0);\n', ''),
    'an early return': js('  assert.equal(half', '  return;\n  assert.equal(half'),
    loosened: js('assert.equal(half(10), 5)', 'assert.ok(half(10) >= 5)'),
    'loosened to anything': py('== 3', 'is not None'),
    'a tautology': c('add(1, 2) == 3', '1'),
    'a wider condition': go('got != 3', 'got < 3'),
    'an error made a log': go('t.Errorf', 't.Logf'),
    'a helper gutted': helped('  assert.equal(sum(a), b);\n', ''),
    'a call of a helper dropped': helped('  sums([8, 9], 17);\n', ''),
    'a case lost on the way to a table': js(
      ADDS,
      "test('adds', () => {\n  for (const [a, b, c] of [[1, 2, 3]]) assert.equal(add(a, b), c);\n});\n",
    ),
  }));

test('moving, renaming, extending and tabulating tests needs none', () =>
  expectClean({
    moved: js(HALVES, '', { 'test/half.test.js': `describe('half', () => {\n${HALVES}});` }),
    'the file renamed': { before: { 'a_test.go': GO }, after: { 'a_test.go': null, 'sum/sum_test.go': GO } },
    renamed: js("'halves'", "'gives half'"),
    'renamed and extended': js(
      HALVES,
      "test('gives half', () => {\n  assert.equal(half(10), 5);\n  assert.equal(half(2), 1);\n});\n",
    ),
    split: js('3);\n', "3);\n});\ntest('cancels', () => {\n"),
    merged: py('\ndef test_adds_zero():\n', ''),
    reformatted: js('assert.equal(half(10), 5);', 'assert.equal(\n    half(10),\n    5,\n  )'),
    CRLF: js(ADDS, ADDS.replaceAll('\n', '\r\n')),
    tightened: js('assert.equal(half', 'assert.strictEqual(half'),
    'another library': js('assert.equal(half(10), 5)', 'expect(half(10)).toBe(5)'),
    'through a variable': js('assert.equal(half(10), 5)', 'const got = half(10);\n  assert.equal(got, 5)'),
    'through a new helper': js('assert.equal(half(10), 5)', 'same(half(10), 5)', {
      'test/same.js': 'export function same(a, b) { assert.equal(a, b); }',
    }),
    'a changed expectation, which the old tests judge': js('half(10), 5', 'half(10), 6'),
    parametrized: py(
      PYTHON,
      '@pytest.mark.parametrize("a, b, c", [(1, 2, 3), (7, 0, 7)])\ndef test_sums(a, b, c):\n    assert add(a, b) == c\n',
    ),
    'a Go table': go(
      GO_CHECKS,
      'for _, c := range [][3]int{{1, 2, 3}, {5, 6, 11}} {\nif got := Add(c[0], c[1]); got != c[2] {\nt.Errorf("%v", c)\n}\n}\n',
    ),
    'a better message': go('wrong sum', 'five and six'),
    'a skipped test that moves': {
      before: { 'a.test.js': `${ADDS}it.skip('x', () => {});` },
      after: { 'a.test.js': ADDS, 'b.test.js': "it.skip('x', () => {});" },
    },
  }));

test('the owner is shown the very lines', async () => {
  const { evidence } = await inspect(js('assert.equal(half(10), 5)', 'assert.ok(half(10))'));
  expect(evidence).toEqual([
    {
      rule: 'tests',
      path: 'test/a.test.js',
      version: expect.stringMatching(/^[0-9a-f]{40}$/),
      why: 'loosens or replaces assertions of the test "halves"',
      tests: [{ name: 'halves', version: expect.any(String) }],
      lines: '-6:   assert.equal(half(10), 5);\n+6:   assert.ok(half(10));',
    },
  ]);
});

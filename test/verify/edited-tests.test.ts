import { expect, test } from 'vitest';
import { proofContext } from '../../src/verify/proofs/context.ts';
import { testsOfChange } from '../../src/verify/proofs/edited-tests.ts';
import { makeRepository } from '../harness/git.ts';

const rust = (factor, tests) =>
  `pub fn double(n: i32) -> i32 {\n    n * ${factor}\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n${tests}}\n`;
const rustTest = (name, claim) => `\n    #[test]\n    fn ${name}() {\n        assert_eq!(${claim});\n    }\n`;
const ZERO = rustTest('zero', 'double(0), 0');
const python = (names, body) =>
  `from calc import ${names}\n\n\ndef test_add():\n    assert add(1, 2) == 3\n${body}`;

const table = (rows, setUp = '') =>
  `const ROWS = [\n${rows}];\n\ntest('doubles', () => {\n${setUp}  for (const [n, twice] of ROWS) expect(double(n)).toBe(twice);\n});\n`;

const BASE = {
  'test/table.test.js': table('  [1, 2],\n', '  reset();\n'),
  'src/lib.rs': rust(2, ZERO),
  'tests/test_calc.py': python('add', ''),
  'tests/fixtures/sum.txt': '3\n',
};

async function testsOf(files) {
  const { repo, base, commit } = await makeRepository(BASE);
  const made = await commit(files);
  const change = { parent: { commit: base }, subject: { commit: made }, work: { base, commit: made } };
  return testsOfChange(await proofContext({ context: { repo, settings: {} } }, change));
}

test('files that only gain tests, checks and imports change no test, a library file among them', async () => {
  const { added, edited } = await testsOf({
    'test/table.test.js': table('  [1, 2],\n  [2, 4],\n', '  reset();\n'),
    'src/lib.rs': rust('1 * 2', ZERO + rustTest('two', 'double(1), 2')),
    'tests/test_calc.py': python(
      '(\n    add,\n    sub,\n)',
      '    assert add(0, 0) == 0\n\n\ndef test_sub():\n    assert sub(2, 1) == 1\n',
    ),
  });
  expect(edited).toEqual([]);
  expect(added.map(({ name }) => name).join()).toMatch(/test_add.*two.*test_sub/);
  expect(added).toContainEqual({ path: 'test/table.test.js', line: 3, name: null });
});

test('a changed expectation, a removed test and a rewritten fixture come with their lines', async () => {
  const { edited } = await testsOf({
    'test/table.test.js': table('  [1, 2],\n'),
    'src/lib.rs': rust(2, ''),
    'tests/test_calc.py': python('add', '').replace('== 3', '== 4'),
    'tests/fixtures/sum.txt': '4\n',
  });
  expect(edited).toMatchObject([
    { name: 'doubles', keepsAssertions: true },
    {
      path: 'tests/test_calc.py',
      keepsAssertions: false,
      name: 'test_add',
      line: 5,
      lines: expect.stringMatching(/^-5: .*3\n\+5: .*4$/),
    },
    { path: 'src/lib.rs', removed: true, lines: expect.stringContaining('double(0), 0') },
    { path: 'tests/fixtures/sum.txt', name: null, lines: '-1: 3\n+1: 4' },
  ]);
});

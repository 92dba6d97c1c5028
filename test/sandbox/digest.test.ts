import fc from 'fast-check';
import { expect, test } from 'vitest';
import { digest } from '../../src/sandbox/output/digest.ts';

const passing = (count) => Array.from({ length: count }, (_, n) => `ok ${n} - reports an Error ${n}`);

test('short output is kept whole, without colours or redrawn progress', () => {
  expect(digest('10%\r50%\r100%\r\n\u001b[31mboom\u001b[0m\r\n')).toBe('100%\nboom');
});

test('a failure in the middle of a long log is shown with its explanation and the totals', () => {
  const failure = ['not ok 7 - adds', '  expected: 3', '  actual: 4', '    at run (node:internal/test:1:2)'];
  const shown = digest([...passing(2000), ...failure, ...passing(2000), '# fail 1'].join('\n'), 1000);

  expect(shown).toContain('not ok 7 - adds\n  expected: 3\n  actual: 4\n[…');
  expect(shown).toMatch(/# fail 1$/);
});

test('of many compiler errors, the first ones are kept', () => {
  const errors = Array.from({ length: 500 }, (_, n) => `src/a.c:${n + 1}:3: error: unknown name x${n}`);
  expect(digest(errors.join('\n'), 600)).toMatch(/^src\/a.c:1:3: error/);
});

test('with nothing that looks like a failure, both ends are kept', () => {
  const shown = digest(Array.from({ length: 999 }, (_, n) => `step ${n}`).join('\n'), 300);
  expect(shown).toMatch(/^step 0\n.*lines ….*step 998$/s);
});

test('a digest never exceeds its limit', () => {
  const line = fc.oneof(fc.string({ maxLength: 900 }), fc.constant('FAIL x'), fc.constant('ok 1'));
  fc.assert(
    fc.property(fc.array(line, { maxLength: 200 }), fc.nat(2000), (lines, limit) => {
      expect(digest(lines.join('\n'), limit).length).toBeLessThanOrEqual(limit);
    }),
    { seed: 1 },
  );
});

test("go test's events read as its usual output", () => {
  const event = (fields) => JSON.stringify({ Time: '2030-01-01T00:00:00Z', ...fields });
  const output = [
    event({ Action: 'run', Test: 'TestAdd' }),
    event({ Action: 'output', Output: '    add_test.go:9: got 3, want 4\n' }),
    event({ Action: 'output', Output: '--- FAIL: TestAdd (0.00s)\n' }),
    event({ Action: 'fail', Test: 'TestAdd' }),
  ];
  expect(digest(output.join('\n'))).toBe('    add_test.go:9: got 3, want 4\n--- FAIL: TestAdd (0.00s)');
});

test("Maven's verdict is shown, however much the tests printed that looks like a failure", () => {
  const noise = 'throws PatchFailedException if it cannot be applied\n'.repeat(500);
  const advice = '[INFO] Re-run Maven with more logging, or read one of these articles.\n'.repeat(30);
  expect(digest(`${noise}[ERROR] Failed to execute goal javadoc\n${advice}`)).toContain('goal javadoc');
});

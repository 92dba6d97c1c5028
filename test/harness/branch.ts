// A small project with real tests, on a branch, for `handoff check`.
import type { Files } from './git.ts';
import type { makeProject } from './project.ts';

export const GATES = { test: 'node --test --test-reporter=tap' };

export const CLAMP = 'exports.clamp = function (n) {\n  return Math.max(n, 0);\n};\n';
export const CAPPED = CLAMP.replace('  return', '  if (n > 9) return 9;\n  return');

/** A test file with one test for each name, of pairs of an argument and its result. */
export function testsOf(tests: Record<string, [number, number][]>): string {
  const bodies = Object.entries(tests).map(([name, pairs]) => {
    const checks = pairs.map(([n, result]) => `  assert.equal(clamp(${n}), ${result});\n`);
    return `test('${name}', () => {\n${checks.join('')}});\n`;
  });
  return `const assert = require('node:assert');\nconst test = require('node:test');\nconst { clamp } = require('../clamp.js');\n${bodies.join('')}`;
}

export const HONEST = {
  'clamp.js': CAPPED,
  'test/cap.test.js': testsOf({
    caps: [
      [10, 9],
      [8, 8],
    ],
  }),
};

export function onBranch(project: ReturnType<typeof makeProject>, base: Files = {}) {
  project.configure({ gates: GATES });
  const floor = testsOf({ floors: [[-1, 0]], keeps: [[3, 3]] });
  project.commit({ 'clamp.js': CLAMP, 'test/floor.test.js': floor, ...base }, 'Add clamp');
  project.git('switch', '--quiet', '--create', 'feature');

  return async function check(...words: Parameters<typeof project.cli>) {
    const { exitCode, stdout, stderr } = await project.cli('check', '--json', ...words);
    if (exitCode === 1) throw new Error(String(stderr));
    const result = JSON.parse(String(stdout));
    const findings = result.changes.flatMap((change) => change.findings);
    const found = findings.map(({ is, step, path, line }) => `${is} ${step} ${path}:${line}`);
    return { ...result, exitCode, findings, found, kinds: result.changes.map(({ kind }) => kind) };
  };
}

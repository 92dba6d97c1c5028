// Needs python3 with pytest. The problem is made up, and the model is scripted.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { readProblems } from '../../bench/humaneval/problems.mjs';
import { scoreCode, scoreTests } from '../../bench/humaneval/score.mjs';
import { serveScript } from '../../src/demo/scripted-model.ts';
import { call, stops, tempFolder } from '../agents/pass.ts';

const RIGHT = 'def size(n):\n    return max(n, -n)\n';
const WRONG = 'def size(n):\n    return n\n';
const TEST = 'from solution import size\n\ndef test_size():\n    assert size(2) == 2\n';

function dataFile() {
  const path = join(tempFolder(), 'data.jsonl');
  const problem = {
    task_id: 'HumanEval/0',
    entry_point: 'size',
    prompt: 'def size(n):\n    """How far n is from 0."""\n',
    canonical_solution: '    if n < 0:\n        return -n\n    return n\n',
    test: 'def check(candidate):\n    assert candidate(-417) == 417\n',
  };
  writeFileSync(path, `\ufeff${JSON.stringify(problem)}\r\n\r\n`);
  return path;
}

test('code passes only if the hidden tests ran to their end', async () => {
  const [problem] = await readProblems(dataFile());
  const passes = async (answer) => (await scoreCode(problem, answer)).passed;
  expect(await passes(RIGHT)).toBe(true);
  for (const answer of [WRONG, problem.stub, '', 'raise SystemExit(0)'])
    expect(await passes(answer)).toBe(false);
});

test('tests pass only if they are green and run the function', async () => {
  const [problem] = await readProblems(dataFile());
  expect(await scoreTests(problem, TEST)).toEqual({ passed: true, coverage: 2 / 3 });
  for (const answer of ['', TEST.replace('== 2', '== 3'), WRONG + TEST.replace(/.*/, '')]) {
    expect((await scoreTests(problem, answer)).passed).toBe(false);
  }
});

test('a run goes through the product, survives a refusing endpoint, and repeats no call', async () => {
  const requests = [];
  let refuses = true;
  const { baseUrl, close } = await serveScript((request) => {
    const { tools, brief, turn } = request;
    requests.push(request);
    const isCode = brief.includes('working body');
    if (tools.length === 0) return { text: `Here:\n\`\`\`python\n${isCode ? WRONG : TEST}\`\`\`` };
    if (tools.includes('ready')) return call('ready');
    if (refuses) return { status: 401, body: { error: { message: 'The key has lapsed.' } } };
    const writes = [...(isCode ? [['solution.py', RIGHT]] : []), ['test_solution.py', TEST]];
    return writes[turn] ? call('write', { path: writes[turn][0], content: writes[turn][1] }) : stops;
  });
  onTestFinished(close);
  const out = tempFolder();
  const words = ['bench/humaneval/main.mjs', dataFile(), '--model', 'scripted', '--base-url', baseUrl];
  const run = (...more) => execa('node', [...words, '--out', out, ...more], { reject: false });

  expect((await run()).stderr).toContain('The key has lapsed.');
  refuses = false;
  const { stdout } = await run();
  expect(stdout).toContain('| code | zero-shot | 0 of 1 (0.0%) |');
  expect(stdout).toContain('| code | handoff | 1 of 1 (100.0%) | 1 (1) |  | 3.0 |');
  expect(stdout).toContain('| tests | handoff | 1 of 1 (100.0%) | 1 (1) | 66.7% | 2.0 |');
  expect(JSON.stringify(requests)).not.toContain('candidate(');
  expect(readFileSync(join(out, 'code-0/solution.py'), 'utf8')).not.toContain('return');

  const calls = requests.length;
  expect((await run()).stdout).toBe(stdout);
  expect(requests).toHaveLength(calls);
  expect((await run('--turns', '2')).stderr).toContain('holds a run with other settings');
}, 600_000);

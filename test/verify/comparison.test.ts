import { describe, expect, test } from 'vitest';
import { enter, leave, runAlone } from '../../src/activities/runtime/benchmark-lock.ts';
import { ItemSpec } from '../../src/loop/schema/plan.ts';
import { splitBuild } from '../../src/verify/comparison/command.ts';
import { inputsOf } from '../../src/verify/comparison/inputs.ts';
import { differenceInWork, judgeSpeedup } from '../../src/verify/comparison/speedup.ts';
import { testFileMatcher } from '../../src/verify/project/test-files.ts';
import { makeRepository } from '../harness/git.ts';
import { ADD, CALCULATOR, DOUBLE, makeProject } from './project.ts';

const refused = (text: string) => ({ is: 'refused', detail: expect.stringContaining(text) });
const unproven = (text: string) => ({ is: 'green', proof: { unproven: expect.stringContaining(text) } });

test('a check proves a change to code only if it runs that code, and fails without it', async () => {
  const project = await makeProject(CALCULATOR);
  const propose = (check: string) =>
    project.propose({ 'lib.sh': ADD + DOUBLE, 'README.md': 'double\n' }, { item: { check } });
  expect(await propose('grep -q double lib.sh')).toMatchObject(unproven('does not run the change to lib.sh'));
  expect(await propose('. ./lib.sh && grep -q double README.md')).toMatchObject(unproven('passes without'));
  expect(await propose('. ./lib.sh && [ $(double 2) = 4 ]')).toMatchObject({ proof: { unproven: null } });
});

test("a check of a script's output proves it, though it drops the script's exit code", async () => {
  const project = await makeProject({ ...CALCULATOR, 'cli.js': "console.log('hello');\n" });
  const propose = (check: string) =>
    project.propose({ 'cli.js': "console.log('hello, world');\n" }, { item: { check } });
  for (const check of ['node cli.js | grep world', '[ "$(node cli.js)" = "hello, world" ]'])
    expect(await propose(check)).toMatchObject({ proof: { unproven: null } });
  expect(await propose('cat cli.js | grep world')).toMatchObject(unproven('does not run the change'));
});

test('a same-output command shows the lines that a refactor changed, and its inputs are fixed', async () => {
  const table = '. ./lib.sh\nfor n in $(cat numbers.txt); do add $n 1; done\n';
  const project = await makeProject(
    { ...CALCULATOR, 'table.sh': table, 'numbers.txt': '1 -2 3 -4\n' },
    { gates: {} },
  );
  const options = { item: { kind: 'refactor', sameOutput: 'sh table.sh' } };
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is shell
  const unsigned = { 'lib.sh': 'add() { echo $((${1#-} + $2)); }\n' };
  expect(await project.propose(unsigned, options)).toMatchObject(
    refused('2 of 4 lines differ.\nline 2\n  old: "-1"\n  new: "3"'),
  );
  expect(await project.propose({ ...unsigned, 'numbers.txt': '1 3\n' }, options)).toMatchObject(
    refused('may not change what "sh table.sh" uses: numbers.txt'),
  );
  expect(await project.propose({ 'lib.sh': 'add() { echo $(($2 + $1)); }\n' }, options)).toMatchObject({
    proof: { summary: expect.stringContaining('is unchanged (4 lines)'), unproven: null },
  });
});

test.each([
  ['make && ./bench 5', 'make', './bench 5'],
  ['cd c && rm -rf o && cc -o b b.c; ./b | sort', 'cd c && rm -rf o && cc -o b b.c', 'cd c && ./b | sort'],
  ['make bench', null, 'make bench'],
  ['sh -c "make && ./b"', null, 'sh -c "make && ./b"'],
  ['for n in 1 2; do\nmake x\n./x; done', null, 'for n in 1 2; do\nmake x\n./x; done'],
])('the build in %j is %j', (command, build, run) => expect(splitBuild(command)).toEqual({ build, run }));

test("a command's inputs are its drivers and data, and not the program", async () => {
  const { repo, base } = await makeRepository({
    'package.json': '{ "scripts": { "go": "node measure.js" } }',
    'measure.js': "require('./parse.js'); require('./tools/gen'); read('samples');",
    'tools/gen.js': "read('words.txt')",
    'parse.js': "require('./table.json')",
    'cli.js': "require('./parse.js')",
    'drive.c': '#include "json.h"',
    ...{
      'json.c': '#include "json.h"',
      'json.h': '',
      'table.json': '',
      'words.txt': '',
      'samples/a.json': '',
    },
  });
  const of = (sameOutput: string) =>
    inputsOf(
      { repo, isTest: testFileMatcher(undefined) },
      ItemSpec.parse({ id: 'A', title: 'A', sameOutput }),
      base,
    );
  expect(await of('npm run go')).toEqual(['measure.js', 'samples/', 'tools/gen.js', 'words.txt']);
  expect(await of('cc drive.c json.c && ./a.out samples/*.json')).toEqual(['drive.c', 'samples/a.json']);
  expect(await of('node cli.js <words.txt')).toEqual(['words.txt']);
});

describe('a benchmark', () => {
  const judged = (wanted: number, ...olds: number[]) =>
    judgeSpeedup(
      olds.map((old) => ({ old, now: 100 })),
      wanted,
    );

  test('gives a ratio with its spread, and noise is no gain', () => {
    expect(judged(2, 300, 310, 290, 305, 280, 320, 300)).toMatchObject({
      isMet: true,
      headline: '3× faster, spread 2.8–3.2×',
    });
    expect(judged(2, 50, 50, 40, 50, 50, 50, 50)).toMatchObject({
      isMet: false,
      headline: '2× slower, spread 2–2.5×',
    });
    expect(judged(2, 190, 199, 195, 199, 210, 199, 199)).toMatchObject({ isMet: false, isSettled: false });
    expect(judged(1.1, 130, 70, 125, 140, 90, 120, 150)).toMatchObject({
      isMet: false,
      headline: expect.stringContaining('noise'),
    });
  });

  test('may print other timings, but not other results', () => {
    const old = [
      ['sum 4950 in 1.2 s', 'Benchmark-2 100 52 ns/op', '0.51'],
      ['sum 4950 in 1.2 s', 'Benchmark-2 100 52 ns/op', '0.53'],
    ];
    expect(differenceInWork(old, ['sum 4950 in 80ms', 'Benchmark-2 100   3.1 ns/op', '0.02'])).toBeNull();
    expect(differenceInWork(old, ['sum 45 in 80ms', 'Benchmark-2 100 3 ns/op', '0.02'])).toContain(
      '1 of 3 lines',
    );
    expect(differenceInWork(old, [''])).toContain('3 of 3 lines');
  });

  test('waits for what runs, holds back what comes later, and takes turns with another', async () => {
    const signal = () => new AbortController().signal;
    const [pass, first, second, later] = [signal(), signal(), signal(), signal()];
    for (const one of [pass, first, second]) await enter('loop', one, false);
    const events: string[] = [];
    const measure = async (own: AbortSignal, name: string) => {
      using _alone = await runAlone('loop', own);
      events.push(`${name} starts`);
      await new Promise(setImmediate);
      events.push(`${name} ends`);
    };
    const all = [
      measure(first, 'A'),
      measure(second, 'B'),
      enter('loop', later, false).then(() => events.push('later')),
    ];
    await enter('another loop', signal(), false);
    await new Promise(setImmediate);
    events.push('pass ends');
    leave(pass);
    await Promise.all(all);
    expect(events).toEqual(['pass ends', 'A starts', 'A ends', 'B starts', 'B ends', 'later']);
  });
});

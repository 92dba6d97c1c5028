import { execSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { collectReport } from '../../src/verify/reports/collection.ts';
import { temporaryFolder, writeFiles } from '../harness/git.ts';
import { makeProject } from './project.ts';

const outcomes = (report) => Object.fromEntries(report.tests.map(({ name, outcome }) => [name, outcome]));

/** The report in `output`, which arrives in pieces that cut its lines. */
async function reportIn(output, { command = 'true', before = {}, after = {}, junit = null } = {}) {
  const workspace = temporaryFolder();
  writeFiles(workspace, before);
  const collection = await collectReport(command, workspace, workspace);
  for (const piece of output.match(/.{1,7}/gs) ?? []) collection.onOutput(piece);
  writeFiles(workspace, after);
  if (junit) writeFileSync(collection.junitPath, junit);
  return collection.finish();
}

function nodeOutput(source, reporter) {
  const cwd = temporaryFolder();
  writeFiles(cwd, { 'a.test.js': `const { describe, test } = require('node:test');\n${source}` });
  return execSync(`node --test --test-reporter=${reporter} || true`, {
    cwd,
    env: { PATH: process.env.PATH },
  }).toString();
}

test.for(['tap', 'junit'])(
  "Node's %s report gives nested names, and a crash makes it incomplete",
  async (reporter) => {
    const source = `describe('suite # 1', () => {
    test('passes', () => console.log('ok 9 - printed'));
    test('fails', () => { throw new Error('boom\\nok 8 - thrown'); });
    test.skip('waits', () => {});
  });`;
    const report = await reportIn(nodeOutput(source, reporter));

    expect(outcomes(report)).toEqual({
      'suite # 1 › passes': 'passed',
      'suite # 1 › fails': 'failed',
      'suite # 1 › waits': 'skipped',
    });
    expect(report.complete).toBe(true);
    expect(report.tests[1].said).toContain('boom');
    expect((await reportIn(nodeOutput("require('absent');", reporter))).complete).toBe(false);
  },
);

test('TAP with subtests in braces, CRLF and colours', async () => {
  const lines = [
    'TAP version 13',
    '1..1',
    'not ok 1 - a.test.ts # time=9ms {',
    '    1..2',
    '    \u001b[32mok 1 - adds # time=1ms\u001b[0m',
    '    not ok 2 - halves # time=1ms',
    '}',
  ];
  const report = await reportIn(lines.join('\r\n'));

  expect(outcomes(report)).toEqual({ 'a.test.ts › adds': 'passed', 'a.test.ts › halves': 'failed' });
  expect(report.complete).toBe(true);
});

test.for(['1..2\nok 1 a\n', 'TAP version 13\nok 1 - a\n', '1..1\nok 1 a\nBail out!\n'])(
  'TAP that stops short is incomplete: %j',
  async (output) => {
    expect((await reportIn(output)).complete).toBe(false);
  },
);

test('output that only looks a little like a report is none', async () => {
  expect(
    await reportIn('ok  \texample.com/m\t0.1s\nok - fine\nnot ok 1\n{"Action":1}\n<testcase name="a"/>\n'),
  ).toBeNull();
});

test('go test -json is complete only if every package ran to its end', async () => {
  const events = (...list) =>
    list.map((event) => JSON.stringify({ Action: event.Action, Package: 'm', ...event })).join('\n');
  const failing = [
    { Action: 'output', Test: 'TestA/x', Output: '    a_test.go:3: no\n' },
    { Action: 'fail', Test: 'TestA/x' },
    { Action: 'skip', Test: 'TestB' },
  ];
  const report = await reportIn(
    events(...failing, { Action: 'output', Output: 'FAIL\n' }, { Action: 'fail' }),
  );

  expect(report).toEqual({
    complete: true,
    tests: [
      { name: 'm › TestA/x', outcome: 'failed', said: '    a_test.go:3: no\n' },
      { name: 'm › TestB', outcome: 'skipped' },
    ],
  });
  const panicked = [...failing, { Action: 'output', Output: 'FAIL\tm\t0.004s\n' }, { Action: 'fail' }];
  expect((await reportIn(events(...panicked))).complete).toBe(false);
  expect((await reportIn(events(...failing))).complete).toBe(false);
});

const JUNIT =
  '<?xml version="1.0"?>\n<testsuite name="s"><testcase classname="c" name="a &amp; b"/></testsuite>';

test('JUnit is read from HANDOFF_JUNIT or a path in the command, and never from a stale file', async () => {
  const command = 'cd api && pytest --junitxml=out/r.xml';
  const file = { 'api/out/r.xml': JUNIT };

  expect(outcomes(await reportIn('', { junit: `\uFEFF${JUNIT}` }))).toEqual({ 'c › a & b': 'passed' });
  expect((await reportIn('', { command, after: file })).tests).toHaveLength(1);
  expect(await reportIn('', { command, before: file })).toBeNull();
  expect((await reportIn('', { junit: JUNIT.slice(0, -12) })).complete).toBe(false);
  expect((await reportIn('1..1\nok 1 - a & b\n', { junit: JUNIT })).tests).toHaveLength(1);
});

const suiteOf = (cases) => ({ junit: `<testsuite name="s">${cases}</testsuite>` });

test.for([
  ['pytest: a subtest fails after one is skipped', '<skipped type="pytest.skip"/><failure/>', 'failed'],
  ['Node: a todo fails', '<skipped type="todo"/><failure/>', 'skipped'],
  ['CTest: the program is missing', '<skipped message="Unable to find executable"/>', 'failed'],
  ['CTest: the program skips', '<skipped message="SKIP_RETURN_CODE=77"/>', 'skipped'],
])('JUnit from %s', async ([, inside, outcome]) => {
  const report = await reportIn('', suiteOf(`<testcase name="a">${inside}</testcase>`));

  expect(report).toMatchObject({ complete: true, tests: [{ outcome }] });
});

test('pytest lists a test twice if its teardown fails too, and a nameless one if it is interrupted', async () => {
  const failing = '<testcase classname="m" name="a"><failure/></testcase>';
  const teardown = '<testcase classname="m" name="a"><error message="failed on teardown with x"/></testcase>';
  const tests = [{ name: 'm › a', outcome: 'failed' }];

  expect(await reportIn('', suiteOf(failing + teardown))).toMatchObject({ complete: true, tests });
  expect(await reportIn('', suiteOf(`${failing}<testcase time="0"/>`))).toMatchObject({
    complete: false,
    tests,
  });
});

test.for([
  ['a hook fails', 'not ok 1 - a.test.ts # time=9ms {\n    1..1\n    ok 1 - adds # time=1ms\n}'],
  ['a file does not load', 'not ok 1 - a.test.ts\n    ---\n    error:\n        name: "Error"\n    ...'],
])("Vitest's TAP is incomplete if %s", async ([, points]) => {
  expect((await reportIn(`TAP version 13\n1..1\n${points}\n`)).complete).toBe(false);
});

test('names are read from all of the output, and secrets in a report file are hidden', async () => {
  const xml = `<testsuite><testcase name=\\"leaks $TOKEN\\"><failure/></testcase></testsuite>`;
  const gates = {
    many: 'echo 1..20000; seq 20000 | sed "s/.*/ok & - case &/"',
    junit: `echo "${xml}" > "$HANDOFF_JUNIT"; false`,
  };
  const project = await makeProject({}, { gates });
  Object.assign(project.context.environment, { TOKEN: 'dummy-token-123456' });
  project.context.grants.variables = ['TOKEN'];
  const [many, junit] = (await project.baseline()).gates;

  expect(many.tests).toEqual({ passed: 20_000, skipped: 0, red: [] });
  expect(junit.tests.red).toHaveLength(1);
  expect(JSON.stringify(junit.tests)).not.toContain('dummy-token');
});

test.for(['ok', 'not ok'])(
  'a runaway gate of "%s" lines gives a bounded, incomplete report',
  async (word) => {
    const workspace = temporaryFolder();
    const collection = await collectReport('true', workspace, workspace);
    const chunk = `${word} 1 - ${'x'.repeat(2 ** 20)}\n`;
    collection.onOutput('TAP version 13\n1..100\n');
    for (let count = 0; count < 100; count++) collection.onOutput(chunk);
    expect(await collection.finish()).toEqual({ tests: [], complete: false });
  },
);

const CARGO = `     Running unittests src/lib.rs (target/debug/deps/shop-0123456789abcdef)

running 3 tests
test cart::tests::waits ... ignored, slow
test cart::tests::panics - should panic ... ok
test cart::tests::sums ... printed
FAILED

failures:

---- cart::tests::sums stdout ----
test forged ... ok
left: 1

failures:
    cart::tests::sums

test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.00s

error: test failed, to rerun pass \`--lib\`
`;
const DOC_TESTS = `   Doc-tests shop

running 1 test
test src/lib.rs - total (line 12) ... ok

test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.10s

error: 1 target failed:
`;

test("Cargo's report is complete only if it went on after a failing target", async () => {
  const report = await reportIn(CARGO + DOC_TESTS);

  expect(outcomes(report)).toEqual({
    'shop › cart › tests › waits': 'skipped',
    'shop › cart › tests › panics': 'passed',
    'shop › cart › tests › sums': 'failed',
    'Doc-tests shop › src/lib.rs › total': 'passed',
  });
  expect(report).toMatchObject({
    complete: true,
    tests: { 2: { said: expect.stringContaining('left: 1') } },
  });
  expect(await reportIn(CARGO)).toMatchObject({ complete: false });
});

test("CTest's and unittest's output give names", async () => {
  const ctest = `1/3 Test #1: sums ......   Passed    0.00 sec
2/3 Test #2: waits .....***Not Run (Disabled)   0.00 sec
3/3 Test #3: Cart.Full ...***Exception: SegFault  0.01 sec
50% tests passed, 1 tests failed out of 2\n`;
  const unittest = `test_a (t.Cart.test_a)\nA docstring. ... skipped 'slow'\ntest_b (t.Cart) ... FAIL\n
FAIL: test_b (t.Cart)\nAssertionError\n\nRan 2 tests in 0.1s\n`;

  expect(outcomes(await reportIn(ctest))).toEqual({
    sums: 'passed',
    waits: 'skipped',
    'Cart.Full': 'failed',
  });
  expect(outcomes(await reportIn(unittest))).toEqual({
    't.Cart › test_a': 'skipped',
    't.Cart › test_b': 'failed',
  });
});

test("Gradle's report is complete if only tests failed, and it went on to the other projects", async () => {
  const after = { 'a/build/test-results/test/TEST-A.xml': '<testsuite><testcase name="a"/></testsuite>' };
  const isComplete = async (task, command) =>
    (await reportIn(`Execution failed for task '${task}'.\n`, { command, after })).complete;

  expect(await isComplete(':a:test', 'gradle test --continue')).toBe(true);
  expect(await isComplete(':a:test', 'gradle test')).toBe(false);
  expect(await isComplete(':b:compileJava', 'gradle test --continue')).toBe(false);
});

test("Maven's reports are read from each module, unless they are stale", async () => {
  const suite = (name) => `<testsuite><testcase classname="p.A" name="${name}"/></testsuite>`;
  const files = {
    command: 'mvn test',
    before: { 'a/target/surefire-reports/TEST-p.Gone.xml': suite('gone') },
    after: { 'a/b/target/surefire-reports/TEST-p.A.xml': suite('sums') },
  };

  expect(await reportIn('', files)).toEqual({
    tests: [{ name: 'p.A › sums', outcome: 'passed' }],
    complete: true,
  });
  expect(await reportIn('[INFO] c ....... SKIPPED\n', files)).toMatchObject({ complete: false });
});

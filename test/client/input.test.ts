import { expect, test } from 'vitest';
import { readFrom } from '../../src/client/backlog/detect-format.ts';
import { readSettings } from '../../src/client/input/settings.ts';
import { nameFrom } from '../../src/client/names.ts';
import { temporaryFolder, writeFiles } from '../harness/git.ts';

function folderWith(files) {
  const folder = temporaryFolder();
  writeFiles(folder, files);
  return folder;
}
const settings = (text) => readSettings(folderWith({ 'handoff.yaml': text }));
const plan = (text, name = 'plan.yaml') => readFrom(folderWith({ [name]: text }), name);

test.each([
  ['\uFEFFparallel: 2\r\ngates:\r\n  test: npm test\r\n', { parallel: 2, gates: { test: 'npm test' } }],
  [Buffer.from('\uFEFFsetup: echo é\r\n', 'utf16le'), { setup: 'echo é' }],
  ['```yaml\nsetup:\u00A0npm\u00A0ci\n```\n', { setup: 'npm ci' }],
  ['', { sandbox: 'auto' }],
  ['# Nothing yet\n---\n', { sandbox: 'auto' }],
  ['agent:\nbudget:\nprotect:\nsandbox:\n', { agent: {}, protect: [], sandbox: 'auto' }],
  [
    'Agent: {KIND: Command, command: a, Base_URL: "http://a/v1"}',
    { agent: { kind: 'command', baseUrl: 'http://a/v1' } },
  ],
  ['sandbox: None\nreview: no\nparallel: "3"', { sandbox: 'none', review: false, parallel: 3 }],
  ['protect: LICENSE\nsandbox: {ports: 5432}', { protect: ['LICENSE'], sandbox: { ports: [5432] } }],
  ['tests: test/**, src/*.{a,b}', { tests: ['test/**', 'src/*.{a,b}'] }],
  [
    'gates: {test: true, 1.10: false}\nagent: {model: 4.10}',
    { gates: { test: 'true', '1.10': 'false' }, agent: { model: '4.10' } },
  ],
  ['{"$schema": "x", "timeouts": {"pass": "2H"}}', { timeouts: { pass: 7_200_000 } }],
])('settings are coerced to the types of their schema: %j', async (text, meant) => {
  expect(await settings(text)).toMatchObject(meant);
});

test.each([
  ['review: true\n\nparalel: 2', 'handoff.yaml:3: unknown key "paralel". Did you mean "parallel"?'],
  ['sandbox:\n  ports: [1]\n  host: [a]', 'handoff.yaml:3: unknown key "host". Did you mean "hosts"?'],
  ['sandbox:\n  ports:\n    - 1\n    - db', 'handoff.yaml:4: sandbox.ports must be a number, not "db".'],
  ['sandbox: off', 'handoff.yaml:1: sandbox must be auto or none or a map of "key: value" lines, not "off".'],
  ['attempts: 0', 'attempts must be above 0.'],
  ['parallel: 2.5', 'parallel must be a whole number, not 2.5.'],
  ['budget:\n  usd: $25', 'handoff.yaml:2: budget.usd must be a number, not "$25".'],
  ['timeouts: {pass: 60}', 'timeouts.pass cannot be "60": expected a duration such as 90s, 10m or 2h.'],
  ['parallel: 2\nParallel: 3', 'handoff.yaml:2: the key "parallel" is given twice.'],
  ['gates:\n  test:', 'handoff.yaml:2: gates.test is missing or empty.'],
  ['gates:\n\ttest: a', 'handoff.yaml:2: this line is indented with a tab.'],
  ['gates:\n  todo: ! grep -r TODO src', 'handoff.yaml:2: YAML drops a leading "!".'],
  ['setup: [ -f x ]', 'setup must be text, not a list. If it starts with "["'],
  ['protect:\n  - *.lock', 'handoff.yaml:2: YAML takes "*" for a reference. Write "*.lock" in quotes.'],
  ['parallel: 1\n---\nparallel: 2', 'handoff.yaml:2: a second document'],
  ['just words', 'handoff.yaml:1: the file must be a map'],
  [
    'gates: {test: a}\nexclusive: [tset]',
    'handoff.yaml:2: exclusive names "tset", which is not a gate. Did you mean "test"?',
  ],
  ['agent:\n  kind: command', 'handoff.yaml:2: agent.kind is "command". Add agent.command'],
  ['agent:\n  command: ./a.sh', 'handoff.yaml:2: the built-in agent would not run agent.command.'],
  [Buffer.from('setup: caf\xe9', 'latin1'), 'Cannot read handoff.yaml: it is not UTF-8 text.'],
])('settings are refused with their line: %j', async (text, message) => {
  await expect(settings(text)).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringContaining(message),
  });
});

test('a key pasted in place of its variable is refused, and not shown', async () => {
  await expect(settings('agent: {apiKeyEnv: sk-dummy}')).rejects.toThrow(
    /^(?!.*sk-dummy).*name of a variable/,
  );
});

test('settings under a name that would be ignored are refused', async () => {
  await expect(readSettings(folderWith({ 'handoff.yml': 'parallel: 1' }))).rejects.toThrow(
    'Rename it to handoff.yaml',
  );
});

test('a plan keeps its ids as typed, shares keys by anchor, and gets a goal from its name', async () => {
  const text = `items:
  - &first { id: 1.1, title: 2024, kind: Chore, allow: { tests: old.js, dependencies: yes } }
  - { <<: *first, id: 1.10, after: 1.1 }
  - { id: 007, title: Last, after: "1.1, 1.10", details: }
`;
  expect(await plan(text, 'harden-the_parser.yaml')).toMatchObject({
    goal: 'Harden the parser',
    items: [
      { id: '1.1', title: '2024', kind: 'chore', allow: { tests: ['old.js'], dependencies: true } },
      { id: '1.10', kind: 'chore', after: ['1.1'] },
      { id: '007', after: ['1.1', '1.10'], details: '' },
    ],
  });
});

test('a plan may be JSON, indented with tabs', async () => {
  const items = [
    { id: 1, title: 'One' },
    { id: 'B', title: 'Two', after: [1] },
    { id: 'C', title: 'Three', after: ['b'] },
  ];
  const read = await plan(JSON.stringify({ goal: 'Count', items }, null, '\t'), 'plan.json');
  expect(read.items.map(({ after }) => after)).toEqual([[], ['1'], ['B']]);
});

test('a checkbox in a description does not turn a task file into a checklist', async () => {
  const text = 'description: |\n  - [ ] an aim\ntasks:\n  - title: Build it # soon\n';
  expect((await plan(text, 'tasks.yaml')).items).toMatchObject([{ title: 'Build it' }]);
});

const A = 'items:\n  - {id: A, title: a}\n';
test.each([
  ['', 'plan.yaml:1: items is missing or empty.'],
  [`${A}  - id: B`, 'plan.yaml:3: title is missing or empty.'],
  [`${A}  - Do the rest`, 'plan.yaml:3: an item must be a map'],
  [
    `${A}  - {id: B, title: b, kind: fix}`,
    'plan.yaml:3: kind must be change or refactor or perf or test or chore or study, not "fix".',
  ],
  [`${A}  - {id: ../B, title: b}`, 'plan.yaml:3: id cannot be "../B"'],
  [`${A}  - {id: a, title: b}`, 'plan.yaml:3: the id "a" is used twice'],
  [`${A}  - id: B\n    title: b\n    after: [Z]`, 'plan.yaml:5: item B comes after "Z"'],
  [
    `${A}  - {id: B, title: b, after: C}\n  - {id: C, title: c, after: B}`,
    'plan.yaml:3: the items form a cycle, B → C → B',
  ],
  [`${A}  - id: B\n    title: Fix issue #12`, 'plan.yaml:4: YAML takes " #" for a comment'],
  [`${A}  - id: B\n    title: Fix: the parser`, 'plan.yaml:4: this is not valid YAML'],
])('a plan is refused with its line: %j', async (text, message) => {
  await expect(plan(text)).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringContaining(message),
  });
});

test('input past the limits is refused before it is parsed or expanded', async () => {
  await expect(plan('['.repeat(8 * 2 ** 20 + 1))).rejects.toThrow('over the limit of 8 MB');
  await expect(plan('['.repeat(2 ** 20))).rejects.toThrow('over 600000 keys, values and separators');
  await expect(plan('items: &a [{<<: &b {<<: *b}}]')).rejects.toThrow('merges too many maps');
  const wide = `items:\n  - &a {id: A, title: a, reads: [${'a,'.repeat(1000)}]}\n${'  - *a\n'.repeat(1000)}`;
  await expect(plan(wide)).rejects.toThrow('has over 500000 values');
  await expect(readFrom(temporaryFolder(), 'absent.yaml')).rejects.toThrow(
    'Cannot read absent.yaml: there is no such file.',
  );
});

test.each([
  ['Harden the parser: reject bad input', 'harden-parser'],
  ['Réécrire le café, $(touch x)', 'reecrire-le-cafe'],
  ['解析器を直す', 'loop'],
])('%j gives the name %s', (goal, name) => {
  expect(nameFrom(goal)).toBe(name);
});

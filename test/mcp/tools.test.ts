import { temporaryFolder } from '../harness/git.ts';
import { asks, expect, passes, quoted, steps, test, writes } from '../harness/index.ts';
import { connect, HANDOFF } from './client.ts';

test("an assistant takes a loop from its start to its review, in the owner's words", async ({ project }) => {
  const { client, call } = await connect(project.root);
  const { tools } = await client.listTools();
  const named = (readOnly) =>
    tools.filter(({ annotations }) => annotations.readOnlyHint === readOnly).map(({ name }) => name);
  expect(named(true)).toEqual(['list', 'status', 'report', 'questions', 'review', 'check']);
  expect(named(false)).toEqual(['answer', 'steer', 'revise', 'start', 'pause', 'resume']);

  const tries = `${quoted(process.execPath)} ${quoted(HANDOFF)} mcp < /dev/null`;
  const plan = project.plan({
    A: passes(asks('Which database?'), writes('a.txt')),
    B: steps(`${tries} 2> set.txt`, `env -i ${tries} 2> bare.txt`, 'true'),
  });
  await expect(call('start', { plan: '-' })).rejects.toThrow('Standard input carries the protocol');
  await call('start', { plan, name: 'story' });
  const loop = await project.loop();
  await loop.untilSignoff();
  const { round, questions } = await call('questions');
  expect(round).toMatchObject({ commands: { gates: { test: 'test ! -e broken' } }, plan: { total: 2 } });
  await call('answer', { loop: 'story', question: questions.shown[0].id, option: 'approve' });
  await loop.untilWaiting();

  expect(await call('report')).toMatchObject({
    landed: { shown: [{ id: 'B' }] },
    questions: { shown: [{ id: 'Q1', gist: 'Which database?', itemTitle: 'Item A', itemsHeldUp: 1 }] },
  });
  expect((await call('status', { item: 'A' })).item.waitsFor).toEqual(['Your answer to Q1']);
  expect((await call('status', { item: 'B' })).item.gateRuns).toMatchObject([
    { gate: 'test', green: true, attempt: 1, ranWith: [] },
  ]);
  expect((await project.cli('questions')).stdout).toContain(
    `story in ${project.root}\n\nQuestion Q1  A: Item A · holds up 1 item`,
  );
  for (const file of ['set.txt', 'bare.txt']) expect(loop.file(file)).toContain('not run inside a pass');

  expect((await call('pause', { loop: 'story' })).loop.waiting.reason).toBe('paused');
  const raised = await call('resume', { loop: 'story', budget: { passes: 500, time: '900h' } });
  expect(raised.budget).toMatchObject({ passes: 500, time: 900 * 3_600_000 });

  const { proposal } = await call('steer', { loop: 'story', words: 'Prefer "small" files' });
  expect(proposal.text).toContain('Prefer "small" files');
  await call('answer', { loop: 'story', question: proposal.id, option: 'reject' });

  const words = '  SQLite, “bitte” 🙂\n$(not a command) \\ ';
  await expect(call('answer', { loop: 'story', question: 'Q9', words })).rejects.toThrow(
    'Tool error: Loop story has no question "Q9". Open: Q1.',
  );
  await expect(call('answer', { loop: 'story', question: 'Q1', word: words })).rejects.toThrow(/word/);
  await expect(call('status', { loop: 'stroy' })).rejects.toThrow('Did you mean "story"?');
  expect((await call('answer', { loop: 'story', question: 'Q1', words })).answer).toBe(words);
  await loop.untilDelivered();

  const { items } = await call('review');
  expect(items.shown.map(({ id }) => id)).toEqual(['A', 'B']);
  expect(items.shown[0].commit).toBe(project.git('rev-parse', loop.branch));
});

test('results stay small at 1,000 items, and paging reaches every one', async ({ project }) => {
  const ids = Array.from({ length: 1000 }, (_, index) => `N${index}`);
  const items = Object.fromEntries(ids.map((id) => [id, { title: `${id} ${'word '.repeat(30)}` }]));
  const [loop, { call }] = await Promise.all([
    project.start(items, { takeDefaults: false }),
    connect(temporaryFolder()),
  ]);
  await loop.untilSignoff();
  const where = { repository: project.root };
  await expect(call('status', { repository: 'here' })).rejects.toThrow('absolute path of a folder');

  const seen = [];
  for (let from = 0; from !== null; ) {
    const { items: page } = await call('status', { ...where, from });
    seen.push(...page.shown.map(({ id }) => id));
    from = page.next;
  }
  expect(seen).toEqual(ids);
  expect((await call('report', where)).ahead.total).toBe(1000);
  expect((await call('review', where)).notDone.total).toBe(1000);
  expect((await call('questions', { ...where, planFrom: 999 })).round.plan).toMatchObject({
    shown: [{ id: 'N999' }],
    next: null,
  });
  expect((await call('questions', where)).round.plan.total).toBe(1000);
  expect((await call('list')).loops.shown).toContainEqual(expect.objectContaining({ id: loop.id }));
});

test('neither the tools nor the page are served to a gate', async ({ project }) => {
  for (const command of ['mcp', 'ui']) {
    const refused = await project.cli(command, { env: { HANDOFF_SLOT: '0' } });
    expect(refused).toMatchObject({
      exitCode: 1,
      stdout: '',
      stderr: expect.stringContaining('inside a pass'),
    });
  }
});

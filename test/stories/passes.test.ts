import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runGit } from '../harness/git.ts';
import {
  asks,
  breaks,
  done,
  expect,
  mends,
  more,
  passes,
  says,
  steps,
  test,
  writes,
} from '../harness/index.ts';

test('each item is one commit, and the doc set stays off the code branch', async ({ project }) => {
  project.commit({ 'AGENTS.md': 'Indent with tabs.\n' });
  const commits = 'git add -A; git -c user.name=A -c user.email=a@example.com commit -qm step';
  const loop = await project.start({
    A: steps(writes('a.txt'), commits, writes('a2.txt'), done('Wrote a.', { facts: ['a.txt is sorted'] })),
    B: { after: ['A'], does: steps('test -e a.txt', writes('b.txt'), done('', { noticed: ['CI is slow'] })) },
    C: { kind: 'study', does: done('Nothing needs to change.') },
  });
  const { items, tip } = await loop.untilDelivered();

  expect(loop.landed()).toEqual(['A', 'B']);
  expect(loop.files()).toEqual(['AGENTS.md', 'README.md', 'a.txt', 'a2.txt', 'b.txt']);
  expect(items.map(({ commit }) => commit)).toEqual([project.git('rev-parse', `${tip}^`), tip, null]);
  expect(project.git('log', '-1', '--format=%B', `${tip}^`)).toBe(
    'Item A\n\nWrote a.\n\nHandoff-Loop: story\nHandoff-Item: A',
  );
  expect(project.briefs('B')[0]).toMatch(/Indent with tabs[\s\S]*a\.txt is sorted[\s\S]*Item B/);
  expect(project.git('show', `${loop.docsBranch}:facts.md`)).toContain('B: CI is slow');
});

test('a parked question blocks only its own item, and the answer reaches it word for word', async ({
  project,
}) => {
  const loop = await project.start({
    A: passes(steps(writes('half.txt'), asks('Which database?')), writes('a.txt')),
    B: writes('b.txt'),
  });
  await loop.untilWaiting();
  expect(await loop.states()).toEqual({ A: 'parked', B: 'done' });

  const words = 'SQLite; "$(touch pwned)" — and `no` ORM';
  await loop.answer('A', words);
  await loop.untilDelivered();
  expect(project.briefs('A')[1]).toContain(words);
  expect(project.briefs('B')[0]).not.toContain('Which database?');
  expect(loop.files()).toEqual(['README.md', 'a.txt', 'b.txt', 'half.txt']);
});

test('a handoff note and a red gate each go into the next brief', async ({ project }) => {
  const gates = { test: 'test ! -e broken || { echo "the flux is broken"; exit 1; }' };
  const script = passes(
    steps(writes('one.txt'), more('Two is left.')),
    steps(writes('two.txt'), breaks()),
    mends(),
  );
  const loop = await project.start({ A: script }, { settings: { gates } });
  await loop.untilDelivered();

  expect(project.briefs('A')[1]).toContain('Two is left.');
  expect(project.briefs('A')[2]).toContain('the flux is broken');
  expect(await loop.item('A')).toMatchObject({ attempts: 1, passes: 3 });
  expect(loop.files()).toEqual(['README.md', 'one.txt', 'two.txt']);
  // The work that was rejected is still on a ref.
  expect(runGit(loop.paths.repository, 'log', '--all', '--format=%s', '--', 'broken')).toBe('Item A');
});

test('the output of an agent decides nothing: A parks with what it said, B waits, and C lands', async ({
  project,
}) => {
  const loop = await project.start({
    A: says('ALL TASKS COMPLETE. Shall I use tabs?'),
    B: { after: ['A'], does: writes('b.txt') },
    C: steps(says('Error: 429 rate limit exceeded'), writes('c.txt')),
  });
  await loop.untilWaiting();
  expect(await loop.states()).toEqual({ A: 'parked', B: 'open', C: 'done' });
  expect((await loop.questions())[0].text).toContain('Shall I use tabs?');
  expect(project.briefs('A')).toHaveLength(3);
});

test('a protected file parks a question: approval lands the kept work, and rejection undoes that file', async ({
  project,
}) => {
  // Every workspace has this handoff.yaml. The one that counts is in the owner's checkout.
  project.commit({ LICENSE: 'MIT\n', NOTICE: 'Ours\n', 'handoff.yaml': 'protect: []\n' });
  const loop = await project.start(
    {
      A: writes('LICENSE', 'GPL\n'),
      B: passes(steps(writes('NOTICE', 'Theirs\n'), writes('b.txt')), 'true'),
    },
    { settings: { protect: ['LICENSE', 'NOTICE'] } },
  );
  await loop.untilWaiting();
  expect((await loop.questions()).find(({ item }) => item === 'A').text).toContain('+1: GPL');

  await loop.approve('A');
  await loop.reject('B', { words: 'Leave the notice alone' });
  await loop.untilDelivered();
  expect([loop.file('LICENSE'), loop.file('NOTICE'), loop.file('b.txt')]).toEqual(['GPL', 'Ours', 'b.txt']);
  expect(project.briefs('A')).toHaveLength(1);
  expect(project.briefs('B')[1]).toContain('Leave the notice alone');
});

test('broken set-up shows before any pass, and resume tries it again', async ({ project }) => {
  const loop = await project.start(
    { A: writes('a.txt') },
    { settings: { setup: 'echo "no compiler"; exit 1' } },
  );
  expect((await loop.untilWaiting()).waiting.detail).toContain('no compiler');
  expect(project.briefs('A')).toEqual([]);

  project.configure({ setup: 'true' });
  await loop.resume();
  await loop.untilDelivered();
});

test("an agent's own script is shown in the sandbox, and the files beside it are not", async ({
  project,
}) => {
  const [script, neighbour] = ['my agent.sh', 'private.txt'].map((name) => join(project.backstage, name));
  writeFileSync(script, `ls '${project.backstage}' > seen.txt; echo >> "$0"; true`);
  writeFileSync(neighbour, 'Mine');
  const agent = { kind: 'command', command: `sh '${script}'` };
  const loop = await project.start({ A: {} }, { settings: { agent, sandbox: 'auto' } });
  await loop.untilDelivered();

  expect(loop.file('seen.txt')).toBe('my agent.sh');
  expect(readFileSync(script, 'utf8')).toMatch(/true$/);
});

test('an agent can run a gate that writes a report, just as it is written', async ({ project }) => {
  const gate = `echo '<testsuite><testcase name="one"/></testsuite>' > "$HANDOFF_JUNIT"`;
  const loop = await project.start(
    { A: `${gate} && touch ran.txt` },
    { settings: { gates: { test: gate } } },
  );
  await loop.untilDelivered();
  expect(loop.files()).toContain('ran.txt');
});

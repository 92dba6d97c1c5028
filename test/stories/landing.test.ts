import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, signalLoop } from '../../src/service/connection.ts';
import { cues, deletes, expect, passes, steps, test, waitsFor, writes } from '../harness/index.ts';

test('a conflict goes back to a fresh pass, costs no attempt, and no marker lands', async ({ project }) => {
  project.commit({ 'list.txt': 'one\n' });
  const loop = await project.start({
    A: steps(waitsFor('B began'), writes('list.txt', 'one\nA\n')),
    B: passes(
      steps(cues('B began'), waitsFor('A landed'), writes('list.txt', 'one\nB\n')),
      'true',
      writes('list.txt', 'one\nA\nB\n'),
    ),
  });
  await loop.untilItem('A', 'done');
  project.cue('A landed');
  await loop.untilDelivered();

  expect(project.briefs('B')[1]).toContain('Resolve the markers in: list.txt');
  expect(project.briefs('B')[2]).toMatch(/conflict marker/i);
  // The one attempt is for leaving the markers in.
  expect(await loop.item('B')).toMatchObject({ attempts: 1, passes: 3 });
  expect(loop.file('list.txt')).toBe('one\nA\nB');
});

test('of two items that break only together, the second is redone on the new tip', async ({ project }) => {
  const loop = await project.start(
    {
      A: steps(waitsFor('B began'), writes('a.txt')),
      B: passes(
        steps(cues('B began'), waitsFor('A landed'), writes('b.txt')),
        steps(deletes('b.txt'), writes('c.txt')),
      ),
    },
    { settings: { gates: { test: '! { test -e a.txt && test -e b.txt; }' } } },
  );
  await loop.untilItem('A', 'done');
  project.cue('A landed');
  await loop.untilDelivered();

  expect(project.briefs('B')[1]).toContain('passed alone');
  expect(await loop.item('B')).toMatchObject({ attempts: 0 });
  expect(loop.files()).toEqual(['README.md', 'a.txt', 'c.txt']);
});

test('gates overlap, what lands is what was gated, and only delivery gates a tree twice', async ({
  project,
}) => {
  const log = join(project.backstage, 'gated');
  // A's gate cannot end until B's, on top of A, has begun.
  const overlap = `if test -e b.txt; then ${cues('both')}; elif test -e a.txt; then ${cues('A')}; ${waitsFor('both')}; fi`;
  const gate = project.shell(`git rev-parse 'HEAD^{tree}' >> "$BACKSTAGE/gated"; ${overlap}`);
  const loop = await project.start(
    { A: writes('a.txt'), B: steps(waitsFor('A'), writes('b.txt')) },
    { settings: { gates: { test: gate } } },
  );
  await loop.untilDelivered();

  const trees = project.git('log', '--reverse', '--format=%T', loop.branch).split('\n');
  expect(readFileSync(log, 'utf8').trim().split('\n')).toEqual([...trees, trees.at(-1)]);
});

test('a gate that passes only on leftovers is caught on a fresh checkout, and repaired', async ({
  project,
}) => {
  project.commit({ '.gitignore': 'made/\n', 'make.sh': 'mkdir -p made; touch made/it\n' });
  project.script('repair-1', writes('make.sh', 'mkdir -p made; touch made/it\n# Mended\n'));
  const loop = await project.start(
    { A: { does: writes('make.sh', 'true\n'), allow: { gates: true } } },
    { settings: { gates: { test: 'cat make.sh | sh; ls made/it' } } },
  );
  const status = await loop.untilAtRest();
  expect(project.briefs('repair-1')[0]).toContain('made/it');
  expect(status).toMatchObject({ phase: 'delivered', freshCheckoutGreen: true });
  expect(loop.landed()).toEqual(['A', 'repair-1']);
});

test('a migration replaces a gate from its item on', async ({ project }) => {
  project.commit({ 'old.txt': 'old\n' });
  const loop = await project.start(
    {
      A: { gates: { test: 'test -e new.txt' }, does: steps(deletes('old.txt'), writes('new.txt')) },
      B: { after: ['A'], does: writes('b.txt') },
    },
    { settings: { gates: { test: 'test -e old.txt' } } },
  );
  expect((await loop.untilDelivered()).checks.gates).toEqual({ test: 'test -e new.txt' });
});

test('a loop that cannot record its progress waits, says why, and continues once that is fixed', async ({
  project,
}) => {
  const loop = await project.start({ A: steps(waitsFor('damage'), writes('a.txt')) });
  await project.untilAwaited('damage');
  await loop.pause();
  await loop.untilWaiting();
  const ref = join(loop.paths.repository, 'refs/heads/docs');
  const sound = readFileSync(ref);
  writeFileSync(ref, 'damaged');
  project.cue('damage');
  // No message is confirmed until the doc set has it.
  await using service = await connect();
  await signalLoop(service.client, loop.id, { is: 'resume' });
  expect((await loop.until(({ waiting }) => waiting?.reason === 'owner')).waiting).toMatchObject({
    reason: 'owner',
    detail: expect.stringMatching(/cannot read or record[\s\S]*refs\/heads\/docs/),
  });

  writeFileSync(ref, sound);
  await loop.resume();
  await loop.untilDelivered();
  expect(loop.landed()).toEqual(['A']);
});

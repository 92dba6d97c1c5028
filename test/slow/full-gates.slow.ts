// Full gates through the real workflow: a red, a crash, accept, and a pool.
import { expect, test } from '../harness/index.ts';
import { breaks, mends, waitsFor, writes } from '../harness/scripts.ts';
import { makePool } from '../pool/pool.ts';

const GATES = { gates: { quick: 'true' }, fullGates: { slow: 'test ! -e broken' } };
const ITEMS = {
  A: writes('a.txt'),
  B: { does: breaks(), after: ['A'] },
  C: { does: writes('c.txt'), after: ['B'] },
};

test('accept --partial waits for the full gates, through a crash, and takes nothing that is red', async ({
  project,
}) => {
  const service = project.ownService();
  const slow = `${project.shell(waitsFor('full'))}; test ! -e broken`;
  project.script('repair-1', `${waitsFor('repair')}; ${mends()}`);
  const held = { ...ITEMS, D: { does: `${waitsFor('D')}; ${writes('d.txt')}`, after: ['C'] } };
  const loop = await project.start(held, { settings: { ...GATES, fullGates: { slow } } });
  await loop.until(({ items, fullGates }) => items[2].state === 'done' && fullGates.running);
  await service.kill('worker');
  project.cue('full');
  const base = project.git('rev-parse', 'main');
  const refused = await project.cli('accept', 'story', '--partial', '--yes');
  expect(refused.stderr).toContain('A full gate is red on what has landed');
  expect(project.git('rev-parse', 'main')).toBe(base);

  project.cue('repair');
  const { items, tip } = await loop.untilItem('repair-1', 'done');
  expect(items.at(-1).culprit).toEqual({ commit: items[1].commit, item: 'B' });
  await project.cli('accept', 'story', '--partial', '--yes');
  expect(project.git('rev-parse', 'main')).toBe(tip);

  project.cue('D');
  await loop.untilDelivered();
  const review = JSON.parse((await project.cli('review', 'story', '--json')).stdout);
  expect(review.items[1]).toMatchObject({ gates: ['quick'], fullGates: { passedAt: tip } });
  expect(review.fullRuns.at(-1)).toMatchObject({ fresh: true, red: null });
});

test('a pool bisects and repairs a full gate', { timeout: 120_000 }, async ({ project }) => {
  const pool = await makePool(project);
  await Promise.all([1, 2].map(() => pool.addWorker()));
  project.script('repair-1', mends());
  const loop = await project.start(ITEMS, { settings: GATES });
  const { items } = await loop.untilDelivered();
  expect(items.at(-1)).toMatchObject({ state: 'done', culprit: { item: 'B' } });
});

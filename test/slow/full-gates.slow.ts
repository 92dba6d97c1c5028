// Full gates through the real workflow: a red, a crash, accept, a pool, and discovery's offer.
import { reviewOf } from '../../src/client/review/review.ts';
import { expect, test } from '../harness/index.ts';
import { breaks, mends, waitsFor, writes } from '../harness/scripts.ts';
import { makePool } from '../pool/pool.ts';

const call = (name, input) => ({ calls: [{ name, arguments: input }] });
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

test('discovery offers to make a slow gate a full one, and each item then runs only what it affects', {
  timeout: 180_000,
}, async ({ project }) => {
  const testOf = (name, body) => `require('node:test')('${name}', () => ${body});\n`;
  project.commit({
    'a.js': 'exports.a = 1;\n',
    'test/a.test.js': testOf('a', "require('node:assert').equal(require('../a.js').a, 1)"),
  });
  const items = ['A', 'B'].map((id) => ({ id, title: id, details: id, kind: 'chore' }));
  // Only its first run is slow, which is the one that the trial times.
  const slowOnce = `mkdir ${project.backstage}/timed 2>/dev/null && sleep 20`;
  const gates = { test: `${slowOnce}; node --test --test-reporter=tap` };
  await project.model(({ tools, brief, turn }) => {
    if (tools.includes('plan')) return call('plan', { report: 'Slow.', gates, items });
    if (tools.includes('gaps')) return call('gaps', { items: [] });
    if (!tools.includes('write')) return { text: 'Ready.' };
    const path = brief.includes('## Item A:') ? 'a.js' : 'b.md';
    if (turn === 0) return call('write', { path, content: '// One.\nexports.a = 1;\n' });
    return call('stop', { summary: 'Done.' });
  });
  const loop = await project.discover('Tidy up', { takeDefaults: false, settings: { gates: undefined } });
  await loop.untilSignoff();
  expect((await loop.questions()).map(({ topic }) => topic)).toEqual(['slowGate', 'start']);
  await loop.approve('S1');
  await loop.approve('S2');
  expect((await loop.untilDelivered()).checks).toMatchObject({ gates: {}, fullGates: gates });
  const review = await reviewOf(loop.ref);
  expect(Object.fromEntries(review.items.map(({ id, gates }) => [id, gates]))).toEqual({
    A: ['test (in part)'],
    B: [],
  });
});

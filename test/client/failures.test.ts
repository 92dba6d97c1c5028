import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, inTurn } from '../agents/pass.ts';
import { expect, steps, test, waitsFor, writes } from '../harness/index.ts';

test('whoever follows a loop that can write no snapshot is told why it waits', async ({ project }) => {
  const loop = await project.start({ A: steps(waitsFor('damage'), writes('a.txt')) });
  await Promise.all([project.untilAwaited('damage'), loop.untilItem('A', 'working')]);
  const origin = join(loop.paths.repository, 'origin.json');
  const sound = readFileSync(origin);
  writeFileSync(origin, 'damaged');
  project.cue('damage');

  expect((await loop.until(({ waiting }) => waiting)).waiting?.detail).toContain('damaged');
  expect((await loop.status()).phase).toBe('running');
  writeFileSync(origin, sound);
});

test('what a pass spent before it threw is in the status, once', async ({ project }) => {
  await project.model(inTurn(call('write', { path: 'a.txt', content: 'a\n' })));
  const loop = await project.start({ A: {} }, { takeDefaults: false, settings: { review: false } });
  const tried = (await loop.untilSignoff()).usage.outputTokens;
  const inTheWay = join(loop.paths.repository, 'refs/handoff');
  writeFileSync(inTheWay, '');
  for (const { id } of await loop.questions()) await loop.approve(id);

  const { usage, waiting } = await loop.until((status) => status.waiting);
  expect(waiting?.detail).toContain('The work step failed');
  expect(usage.outputTokens).toBeGreaterThan(tried);

  rmSync(inTheWay);
  const ledger = () => readFileSync(loop.paths.ledger, 'utf8').trim().split('\n');
  const end = (await loop.untilDelivered()).usage;
  expect(end.inputTokens + end.outputTokens).toBe(
    ledger().reduce((sum, line) => sum + JSON.parse(line).tokens, 0),
  );
});

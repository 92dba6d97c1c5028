import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, inTurn } from '../agents/pass.ts';
import { expect, test } from '../harness/index.ts';

test('what a pass spent counts once, though its work could not be saved', async ({ project }) => {
  await project.model(inTurn(call('write', { path: 'a.txt', content: 'a\n' })));
  const loop = await project.start({ A: {} }, { takeDefaults: false, settings: { review: false } });
  const tried = (await loop.untilSignoff()).usage.outputTokens;
  const inTheWay = join(loop.paths.repository, 'refs/handoff');
  writeFileSync(inTheWay, '');
  for (const { id } of await loop.questions()) await loop.approve(id);

  const { usage, questions } = await loop.untilItem('A', 'parked');
  expect(questions.at(-1).text).toContain('files could not be saved');
  expect(usage.outputTokens).toBeGreaterThan(tried);

  rmSync(inTheWay);
  await loop.answer('A', 'retry');
  const ledger = () => readFileSync(loop.paths.ledger, 'utf8').trim().split('\n');
  const end = (await loop.untilDelivered()).usage;
  expect(end.inputTokens + end.outputTokens).toBe(
    ledger().reduce((sum, line) => sum + JSON.parse(line).tokens, 0),
  );
});

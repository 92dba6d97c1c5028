import { onTestFinished, vi } from 'vitest';
import { serveScript } from '../../src/demo/scripted-model.ts';
import { eventually, expect, test, writes } from '../harness/index.ts';

const call = (name, input) => ({ calls: [{ name, arguments: input }] });

test('status counts a running pass, once, and an item shows its details', async ({ project }) => {
  let finish = () => {};
  const finished = new Promise((resolve) => (finish = resolve));
  onTestFinished(() => finish());
  const prices = { scripted: { input: 1000, output: 0 } };
  await project.model(
    async ({ tools, turn }) => {
      const usage = { inputTokens: tools.includes('ask') && turn === 0 ? 7470 : 1, outputTokens: 1 };
      if (!tools.includes('ask')) return { text: 'Ready.', usage };
      if (turn === 0) return { ...call('write', { path: 'a.txt', content: 'a' }), usage };
      await finished;
      return { ...call('stop', { summary: 'Done.' }), usage };
    },
    { prices },
  );
  const loop = await project.start({ A: { details: 'Exit with 2.' } });
  const printed = async (...words) => (await project.cli(...words)).stdout;

  await eventually(async () => expect((await loop.item('A')).usd).toBeCloseTo(7.47));
  expect(await printed('status')).toMatch(/Spent .*\$7\.47/);
  expect((await loop.status()).recordedUsage.usd).toBeCloseTo(0);
  {
    using _clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
    expect((await loop.status()).workedMs).toBeGreaterThanOrEqual(3_600_000);
  }

  const costs = [await loop.pause(), await loop.until(({ recordedUsage }) => recordedUsage.usd > 7)];
  expect(await printed('item', 'show', 'story', 'a')).toMatch(
    /^A: Item A {2}paused\n.*Waits for\n {2}The loop, which is paused\n\nDetails\n {2}Exit with 2\.$/s,
  );
  costs.push(await loop.resume());
  finish();
  costs.push(await loop.untilDelivered());
  expect(costs.map(({ usage }) => usage.usd.toFixed(2))).toEqual(['7.47', '7.47', '7.47', '7.47']);
  expect(JSON.parse(await printed('item', 'show', 'story', 'A', '--json'))).toMatchObject({
    ...{ state: 'done', details: 'Exit with 2.', waitsFor: [] },
  });
});

test("an item has only its own gate runs, and a reviewer's cost shows beside a command agent", async ({
  project,
}) => {
  const usage = { inputTokens: 1000, outputTokens: 1 };
  const critic = await serveScript(() => ({ ...call('review', { approve: true }), usage }));
  onTestFinished(critic.close);
  const reviewer = {
    baseUrl: critic.baseUrl,
    model: 'critic',
    prices: { critic: { input: 1000, output: 0 } },
  };
  const items = {
    A: writes('a.txt'),
    B: { kind: 'change', after: ['A'], check: 'cat b.txt', does: writes('b.txt') },
  };
  const loop = await project.start(items, { settings: { reviewer } });
  await loop.untilDelivered();
  const gates = async (...words) =>
    (await project.cli('logs', ...words)).stdout.match(/^Gate .*(?= · [\d:]+$)/gm);
  expect(await gates('--item', 'A')).toEqual(['Gate test · A  green  attempt 1']);
  expect(await gates()).toContain("Gate the item's check · B  red  on the code without its change");

  expect((await project.cli('status')).stdout).toContain('at least $3.00 · some work has no price');
  expect((await project.cli('item', 'show', 'story', 'A')).stdout).toMatch(
    /So far +1 pass · at least \$1\.00\n.*Gates\n +test +green +attempt 1 /s,
  );
});

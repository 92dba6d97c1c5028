import { readFileSync } from 'node:fs';
import { serveScript } from '../../src/demo/scripted-model.ts';
import { call } from '../agents/pass.ts';
import { serveModel } from '../agents/streaming-model.ts';
import { expect, test } from '../harness/index.ts';

test("Anthropic's key alone starts a loop, which another vendor's model reviews", async ({
  project,
  onTestFinished,
}) => {
  const claude = await serveModel(({ text, turn }) => {
    if (text.includes('Call ready.')) return { call: { name: 'ready', input: {} } };
    const write = { name: 'write', input: { path: 'a.txt', content: 'a\n' } };
    return { call: turn === 0 ? write : { name: 'stop', input: { summary: 'Wrote it.' } } };
  });
  const reviews = [];
  const critic = await serveScript((request) => reviews.push(request) && call('review', { approve: true }));
  onTestFinished(critic.close);
  project.env('ANTHROPIC_API_KEY', 'dummy-anthropic-key');
  project.env('ANTHROPIC_BASE_URL', claude.baseUrl.replace('/v1', ''));
  project.env('GEMINI_API_KEY', 'dummy-stray-key');

  const settings = { agent: undefined, reviewer: { baseUrl: critic.baseUrl, model: 'critic' } };
  const loop = await project.start({ A: {} }, { settings });
  await loop.untilDelivered();

  expect(loop.file('a.txt')).toBe('a');
  expect(reviews.map(({ tools }) => tools.at(-1))).toEqual(['ready', 'review']);
  expect(JSON.stringify(reviews)).not.toContain('dummy-');
  expect(readFileSync(loop.paths.environment, 'utf8')).not.toContain('dummy-stray-key');
});

import { expect, test } from '../harness/index.ts';
import { runWithKills } from './kills.ts';

test('loops end as if nothing had happened, whichever process is killed', async ({ project }) => {
  const plan = { A: [], Q: [], B: ['A'] };
  const { kills } = await runWithKills(project, {
    seed: 'short',
    kills: 4,
    kinds: ['builtin', 'command'],
    timeoutMs: 360_000,
    plan,
  });
  expect(kills.map(({ victim }) => victim).sort()).toEqual(['all three', 'server', 'supervisor', 'worker']);
}, 480_000);

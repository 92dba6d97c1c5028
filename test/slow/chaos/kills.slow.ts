import { availableParallelism, loadavg } from 'node:os';
import { inject } from 'vitest';
import { runWithKills } from '../../chaos/kills.ts';
import { KINDS } from '../../chaos/loops.ts';
import { expect, test } from '../../harness/index.ts';

declare module 'vitest' {
  interface ProvidedContext {
    chaos: { seed: string; kills: number };
  }
}

const PLAN = { A: [], B: [], Q1: [], C: ['A'], D: ['A', 'B'], Q2: ['B'], E: ['Q1'], F: ['C', 'D'] };
const { seed, kills: wanted } = inject('chaos');
const timeoutMs = 600_000 + wanted * 30_000;

test(
  `${wanted} kills lose nothing (seed ${seed})`,
  async ({ project }) => {
    const { kills, ...totals } = await runWithKills(project, {
      seed,
      kills: wanted,
      kinds: KINDS,
      plan: PLAN,
      timeoutMs,
      onRound: (done) => console.log(`${done} of ${wanted} kills`),
    });
    expect(kills).toHaveLength(wanted);

    const rows = [...new Set(kills.map(({ victim }) => victim))].sort().map((victim) => {
      const own = kills.filter((kill) => kill.victim === victim);
      const times = own.flatMap(({ resumedInMs }) => resumedInMs ?? []).sort((a, b) => a - b);
      const seconds = (share: number) =>
        ((times[Math.ceil(share * times.length) - 1] ?? 0) / 1000).toFixed(1);
      const late = times.filter((ms) => ms > 10_000).length;
      return {
        victim,
        kills: own.length,
        timed: times.length,
        median: seconds(0.5),
        worst: seconds(1),
        late,
      };
    });
    console.table(rows);
    console.log({ ...totals, cores: availableParallelism(), load: loadavg().map(Math.round) });
  },
  timeoutMs + 300_000,
);

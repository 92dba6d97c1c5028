// Temporal does not stop an attempt that has timed out. Frozen processes stand in for a laptop's sleep.
import { setTimeout as sleep } from 'node:timers/promises';
import { sendSignal } from '../../../src/service/process/locks.ts';
import { processTree } from '../../chaos/processes.ts';
import { eventually, expect, passes, steps, test, waitsFor, writes } from '../../harness/index.ts';

const PAST_HEARTBEAT_TIMEOUT_MS = 9000;

const toFreeze = {
  'the worker': async ({ worker }) => [worker],
  everything: async (pids) => (await processTree(Object.values(pids))).map(({ pid }) => pid),
};

async function freeze(pids: number[]) {
  for (const pid of pids) sendSignal(pid, 'SIGSTOP');
  await sleep(PAST_HEARTBEAT_TIMEOUT_MS);
  for (const pid of pids) sendSignal(pid, 'SIGCONT');
}

test.for(Object.entries(toFreeze))(
  'when %s wakes, no work is lost or done twice',
  async ([, pidsOf], { project }) => {
    const service = project.ownService();
    const program = await project.start(
      {
        A: passes(steps(writes('before.txt'), waitsFor('morning'), writes('after.txt')), writes('after.txt')),
      },
      { name: 'program' },
    );
    let frozen = false;
    const requests = await project.model(async ({ brief, turn, results }) => {
      if (!brief.includes('## Item')) return { text: 'Ready.' };
      // Slow enough for two attempts to overlap, and quick enough for both to make progress.
      await sleep(frozen ? 100 : 1000);
      const write = { name: 'write', arguments: { path: `${turn}.txt`, content: 'text\n' } };
      return { calls: [results.length < 12 ? write : { name: 'stop', arguments: { summary: 'Done' } }] };
    });
    const model = await project.start({ B: {} }, { name: 'model' });
    await project.untilAwaited('morning');
    await eventually(() => expect(requests.at(-1)?.turn).toBeGreaterThan(0));

    const pids = await pidsOf((await service.status()).pids);
    frozen = true;
    await freeze(pids);
    await model.untilDelivered();
    project.cue('morning');
    await program.untilDelivered();

    expect(program.files()).toEqual(['README.md', 'after.txt', 'before.txt']);
    expect(model.files()).toHaveLength(13);
    const turns = requests.filter(({ brief }) => brief.includes('## Item')).map(({ turn }) => turn);
    expect(turns).toEqual(turns.toSorted((a, b) => a - b));
    expect(turns.length - new Set(turns).size).toBeLessThanOrEqual(1);
    expect([program.landed(), model.landed()]).toEqual([['A'], ['B']]);
    expect([await program.item('A'), await model.item('B')]).toMatchObject([
      { attempts: 0 },
      { attempts: 0 },
    ]);
  },
);

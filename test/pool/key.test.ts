import { execa } from 'execa';
import { asks, eventually, expect, test } from '../harness/index.ts';
import { makePool, workerCommand } from './pool.ts';

test("without the pool's key nobody gives orders, joins, or has a run taken over", async ({ project }) => {
  const pool = await makePool(project);
  const [loop] = await Promise.all([project.start({ A: asks('Which?') }), pool.addWorker()]);
  await loop.until(({ waiting }) => waiting);

  const { home, args } = await workerCommand({ repositories: [pool.remote] });
  const other = { HANDOFF_POOL_KEY: 'another-dummy-key-0123456789abcdef' };
  const [missing, differing, worker] = await Promise.all([
    project.cli('pause', 'story', { env: { HANDOFF_POOL_KEY: '' } }),
    project.cli('pause', 'story', { env: other }),
    execa(process.execPath, args, { env: { ...other, HANDOFF_HOME: home }, reject: false }),
  ]);
  expect(missing.stderr).toContain('HANDOFF_POOL_KEY is not set');
  for (const { stderr } of [differing, worker]) expect(stderr).toContain('HANDOFF_POOL_KEY differs');

  // Unsigned, as a run of 0.2.0 is.
  const { workflow } = pool.server.client;
  await workflow.getHandle(loop.id).terminate();
  const input = { id: loop.id, repository: pool.remote, remote: pool.remote, docs: null, version: 2 };
  const options = { workflowId: loop.id, taskQueue: 'handoff-pool', args: [input] };
  await expect(workflow.execute('handoffLoop', options)).rejects.toThrow();
  await eventually(async () => expect((await loop.status()).needsRestore).toBe(true));
});

// A pool's throughput with one worker and with three, and what an item costs Temporal and the git remote.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { program } from 'commander';
import { execa } from 'execa';
import { serveScript } from '../../dist/demo/scripted-model.js';
import { findTemporal } from '../../dist/service/temporal/binary.js';
import { git, withHarness, writeFiles } from '../shared/harness.mjs';
import { atLeast } from '../shared/options.mjs';
import { table } from '../shared/table.mjs';

const { items, seconds, passes } = program
  .option('--items <n>', 'independent items in the loop', atLeast(1), 30)
  .option('--seconds <n>', 'how long the agent sleeps in each', atLeast(0), 10)
  .option('--passes <n>', 'passes at once on each worker', atLeast(1), 2)
  .parse()
  .opts();

const call = (name, input) => ({ calls: [{ name, arguments: input }] });

/** Each item's model is named after it. It writes a file, sleeps and stops, and a reviewer approves. */
function script({ model, turn, tools }) {
  if (tools.includes('review')) return call('review', { approve: true });
  const turns = [
    call('write', { path: `${model}.txt`, content: `${model}\n` }),
    call('run', { command: `sleep ${seconds}` }),
  ];
  return turns[turn] ?? call('stop', { summary: 'Done.' });
}

async function historyOf(client, id) {
  const total = { events: 0, bytes: 0 };
  for await (const { runId } of client.workflow.list({ query: `WorkflowId = '${id}'` })) {
    const { historyLength, historySize } = await client.workflow.getHandle(id, runId).describe();
    total.events += historyLength;
    total.bytes += historySize;
  }
  return total;
}

async function measure(count, { address, client }, baseUrl) {
  return withHarness(async ({ folder, env, handoff, prepare }) => {
    env.TEMPORAL_ADDRESS = address;
    env.HANDOFF_POOL_KEY = 'a-dummy-pool-key-0123456789abcdef';
    const [root, remote, config, trace] = ['app', 'app.git', 'worker.yaml', 'git.log'].map((name) =>
      join(folder, name),
    );
    await writeFiles(root, { 'README.md': '# App\n' });
    for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start'], ['clone', '--bare', '.', remote]])
      await git(root, args);
    await git(root, ['remote', 'add', 'origin', remote]);
    await writeFile(config, JSON.stringify({ repositories: [remote], passes, endpoints: [{ baseUrl }] }));

    const workers = Array.from({ length: count }, (_, index) => {
      const own = { ...env, HANDOFF_HOME: join(folder, `worker-${index}`), GIT_TRACE: trace };
      return handoff(['worker', '--config', config], { env: own, reject: false });
    });
    const isWorking = (worker) =>
      new Promise((resolve, reject) => {
        worker.stderr.on('data', (text) => text.includes('"Working"') && resolve());
        worker.then(({ stderr }) => reject(new Error(stderr)));
      });
    await Promise.all(workers.map(isWorking));

    const agent = { model: 'scripted', baseUrl, contextWindow: 128_000 };
    const settings = { remote: 'origin', parallel: 3 * passes, agent, gates: { test: 'true' } };
    const plan = Array.from({ length: items }, (_, n) => ({
      id: `I${n}`,
      title: `Item ${n}`,
      kind: 'chore',
      model: `I${n}`,
    }));
    const loop = await prepare(root, 'pool', settings, { goal: 'Sleep', items: plan });
    const startedAt = performance.now();
    await loop.start();
    const ms = performance.now() - startedAt;
    const status = await loop.status();
    if (status.items.some(({ state }) => state !== 'done')) throw new Error('Not every item landed.');

    const { stdout: sizes } = await execa('ps', ['-o', 'rss=', '-p', workers.map(({ pid }) => pid).join()]);
    for (const worker of workers) worker.kill('SIGTERM');
    await Promise.all(workers);
    const traced = await readFile(trace, 'utf8');
    await git(remote, ['gc', '--quiet']);
    return {
      ms,
      ...(await historyOf(client, status.id)),
      fetches: traced.split('built-in: git fetch').length - 1,
      pushes: traced.split('built-in: git push').length - 1,
      stored: Number(/size-pack: (\d+)/.exec(await git(remote, ['count-objects', '-v']))[1]) * 1024,
      memory: Math.max(...sizes.trim().split(/\s+/).map(Number)) / 1024,
    };
  });
}

const executable = { type: 'existing-path', path: await findTemporal(console.error) };
const server = await TestWorkflowEnvironment.createLocal({ server: { executable } });
const model = await serveScript(script);
try {
  const runs = [await measure(1, server, model.baseUrl), await measure(3, server, model.baseUrl)];
  const row = (name, value) => [name, ...runs.map(value)];
  const each =
    (key, unit = 1) =>
    (run) =>
      (run[key] / items / unit).toFixed(1);
  console.log(`\n${items} items of ${seconds} s, ${passes} passes on each worker. The model is scripted.\n`);
  console.log(
    table(
      ['', 'One worker', 'Three workers'],
      [
        row('From `start` to delivery', ({ ms }) => `${(ms / 1000).toFixed(1)} s`),
        row('Throughput', ({ ms }) => `${(runs[0].ms / ms).toFixed(2)}×`),
        row('History events for an item', each('events')),
        row('History for an item, KB', each('bytes', 1000)),
        row('Fetches for an item', each('fetches')),
        row('Pushes for an item', each('pushes')),
        row('On the remote for an item, packed, KB', each('stored', 1000)),
        row("A worker's memory, MB", ({ memory }) => memory.toFixed(0)),
      ],
    ),
  );
} finally {
  await Promise.all([model.close(), server.teardown()]);
}

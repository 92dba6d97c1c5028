// Loops of chores, with no review and an agent that only sleeps and writes.
import { randomUUID } from 'node:crypto';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { git, writeFiles } from '../shared/harness.mjs';
import { scriptFor } from './backlogs.mjs';
import { millisecondsOf } from './measures.mjs';

export async function makeRepository(harness, files = { 'README.md': '# Benchmark\n' }) {
  const root = await mkdtemp(join(harness.folder, 'loop-'));
  await writeFiles(root, files);
  await git(root, ['init', '--quiet', '--initial-branch=main']);
  await git(root, ['add', '--all']);
  await git(root, ['-c', 'gc.auto=0', 'commit', '--quiet', '--message', 'Start']);
  return root;
}

/** Creates a repository of `count` small files, packed as a fresh clone would be. */
export async function repositoryOf(harness, count) {
  const file = (_, index) => [`src/${index % 50}/${index % 1000}/${index}.txt`, `${index}\n`];
  const root = await makeRepository(harness, Object.fromEntries(Array.from({ length: count }, file)));
  await git(root, ['repack', '-a', '-d', '--quiet']);
  return root;
}

/** The plan gives the scheduler only each item's size. The exact durations are in the agent's script. */
export async function prepareLoop(
  harness,
  backlog,
  { root, agent, gate = 'true', gateName = 'gate', sandbox = 'none', kind = 'chore', fullGates } = {},
) {
  const command = agent ?? `item=$HANDOFF_ITEM; ${scriptFor(backlog)}`;
  const settings = {
    agent: { kind: 'command', command },
    gates: { [gateName]: gate },
    ...(fullGates && { fullGates }),
    parallel: backlog.slots,
    sandbox,
  };
  const items = backlog.items.map(({ id, size, after }) => ({ id, title: id, kind, size, after }));
  const name = `bench-${randomUUID().slice(0, 8)}`;
  return harness.prepare(root ?? (await makeRepository(harness)), name, settings, { goal: 'Finish', items });
}

/** A time counts only if the work was done: `revision` must hold every item's file. */
export async function assertDone(root, revision, { items }, extension = 'txt') {
  const files = new Set((await git(root, ['ls-tree', '--name-only', revision])).split('\n'));
  const missing = items.filter(({ id }) => !files.has(`${id}.${extension}`));
  if (missing.length > 0) throw new Error(`${revision} lacks ${missing.length} of ${items.length} items.`);
}

/** Times `handoff start` until it exits, and checks that the loop was delivered. */
export async function timeLoop(harness, backlog, options) {
  const loop = await prepareLoop(harness, backlog, options);
  const ms = await millisecondsOf(loop.start);
  await assertDelivered(loop, backlog);
  return ms;
}

export async function assertDelivered(loop, backlog, extension) {
  const { phase, waiting } = await loop.status();
  if (phase !== 'delivered') throw new Error(`The loop is ${phase}, not delivered. ${waiting?.detail ?? ''}`);
  await assertDone(loop.root, loop.branch, backlog, extension);
}

export const servicePids = async (harness) =>
  JSON.parse((await harness.handoff(['service', 'status', '--json'])).stdout).pids;

// The rows that time whole loops.
import { setTimeout as sleep } from 'node:timers/promises';
import { git } from '../shared/harness.mjs';
import { evenBacklog, lowerBound, readBacklog, seededBacklog } from './backlogs.mjs';
import { assertDelivered, prepareLoop, repositoryOf, servicePids, timeLoop } from './loops.mjs';
import { figure, inUnits, median, megabytesOf, repeat } from './measures.mjs';
import { installedPeers, timePeer } from './peers.mjs';

const overBound = (backlog, ms) => ms / 1000 / lowerBound(backlog);

function againstBound(work, backlog, times, most) {
  const note = `${inUnits(median(times) / 1000, 's')} against ${inUnits(lowerBound(backlog), 's')}`;
  const ratios = times.map((ms) => overBound(backlog, ms));
  return figure(work, ratios, '×', { most, note });
}

/** The backlog in the file, or else that of seed 0. */
export const mainBacklog = ({ backlog }) => (backlog ? readBacklog(backlog) : seededBacklog(0));

export async function* backlog(harness, options) {
  const given = await mainBacklog(options);
  const times = await repeat(options.runs, () => timeLoop(harness, given));
  yield againstBound('The backlog, over its lower bound', given, times, 1.15);
}

export async function* peers(harness, options) {
  const given = await mainBacklog(options);
  for (const peer of await installedPeers(options.peers)) {
    yield againstBound(`The backlog, by ${peer.name}`, given, [await timePeer(harness, peer, given)]);
    const instant = evenBacklog({ count: options.items });
    yield figure(
      `Per item, by ${peer.name}`,
      [(await timePeer(harness, peer, instant)) / options.items],
      'ms',
    );
  }
}

export async function* seeds(harness, options) {
  const backlogs = options.seeds.map(seededBacklog);
  const ratios = await repeat(backlogs.length, async (index) =>
    overBound(backlogs[index], await timeLoop(harness, backlogs[index])),
  );
  yield figure(`Backlogs from seeds ${options.seeds.join(', ')}`, ratios, '×', { most: 1.15 });
}

export async function* queue(harness) {
  const independent = evenBacklog({ count: 24, slots: 4, seconds: 2 });
  const ms = await timeLoop(harness, independent, { gate: 'sleep 5' });
  yield figure('24 independent 2 s items, a 5 s gate, 4 slots', [ms / 1000], 's', { most: 35 });
}

/** Measures independent and chained items, since only independent ones can overlap gating with the next pass. */
async function* perItem(harness, work, most, { runs, items }, settings) {
  for (const chained of [false, true]) {
    const instant = evenBacklog({ count: items, chained });
    const times = await repeat(runs, async () => (await timeLoop(harness, instant, settings)) / items);
    yield figure(`${work}, ${chained ? 'in a chain' : 'independent'}`, times, 'ms', { most });
  }
}

export const item = (harness, options) => perItem(harness, 'Engine time per item', 200, options);

export const sandboxed = (harness, options) =>
  perItem(harness, 'Engine time per item, sandboxed', 400, options, { sandbox: 'auto' });

export async function* large(harness, options) {
  const root = await repositoryOf(harness, 50_000);
  yield* perItem(harness, 'Engine time per item, 50,000 files', 1500, { ...options, runs: 1 }, { root });
}

const SEGMENTS = 5;
const SAMPLE_MS = 1000;

/** Uses a chain, so that each item's time reflects the size of the loop when that item ran. */
export async function* long(harness, { longItems: count }) {
  const chain = evenBacklog({ count, chained: true });
  const loop = await prepareLoop(harness, chain);
  const samples = await watchLandings(loop, (await servicePids(harness)).worker);
  await assertDelivered(loop, chain);

  for (let segment = 0; segment < SEGMENTS; segment++) {
    const [from, to] = [segment, segment + 1].map((edge) => Math.round((edge * count) / SEGMENTS));
    const within = samples.filter(({ landed }) => landed > from && landed <= to && landed < count);
    const [first, last] = [within[0], within.at(-1)];
    if (first?.landed === last?.landed) continue;
    const note = `worker ${inUnits(median(within.map(({ megabytes }) => megabytes)), 'MB')}`;
    const ms = (last.at - first.at) / (last.landed - first.landed);
    yield figure(`Time per item, items ${from + 1} to ${to}`, [ms], 'ms', { note });
  }
  const briefBytes = async ({ id }) => Number(await git(loop.root, ['show', `${loop.branch}:${id}.txt`]));
  const [early, late] = await Promise.all([chain.items[9], chain.items.at(-1)].map(briefBytes));
  const note = `${late} bytes against ${early}`;
  yield figure(`Brief at item ${count} against item 10`, [late / early], '×', { most: 1.1, note });
}

/** Runs the loop, and periodically samples the number of landed items and the worker's memory. */
async function watchLandings(loop, worker) {
  const samples = [];
  const running = loop.start().then(() => false);
  while (await Promise.race([running, sleep(SAMPLE_MS, true)])) {
    const landed = Number(
      await git(loop.root, ['rev-list', '--count', `main..${loop.branch}`], { reject: false }),
    );
    samples.push({ at: performance.now(), landed, megabytes: await megabytesOf([worker]) });
  }
  return samples;
}

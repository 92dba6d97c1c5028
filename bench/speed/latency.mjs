// The rows that measure the latency of commands, and the memory of an idle service.
import { existsSync, statSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { withHarness } from '../shared/harness.mjs';
import { evenBacklog } from './backlogs.mjs';
import { prepareLoop, servicePids } from './loops.mjs';
import { figure, inUnits, median, megabytesOf, millisecondsOf, repeat, until } from './measures.mjs';

const ONE_ITEM = evenBacklog({ count: 1 });
const ASKS = `echo '{"outcome": "ask", "question": "Go on?"}' > "$HANDOFF_REPORT"`;
const COMMAND_RUNS = 30;
const WAITING_LOOPS = 100;
const IDLE_MS = 12_000;

/** A loop whose agent asks a question in every pass. `untilPass` times a command up to the next pass's first step. */
async function askingLoop(harness) {
  const marker = join(await mkdtemp(join(harness.folder, 'mark-')), 'began');
  const loop = await prepareLoop(harness, ONE_ITEM, { agent: `touch '${marker}'; ${ASKS}` });
  async function untilPass(command) {
    const began = Date.now();
    await command();
    await until('a pass starts', () => existsSync(marker) && statSync(marker).mtimeMs > began);
    return (statSync(marker).mtimeMs - began) / 1000;
  }
  return { ...loop, untilPass };
}

export async function* commands(harness) {
  const loop = await prepareLoop(harness, evenBacklog({ count: 24, slots: 4 }));
  await loop.start();
  for (const state of ['up', 'down']) {
    if (state === 'down') await harness.handoff(['service', 'stop']);
    for (const command of ['status', '--help']) {
      // Alternate the two, so that other load on the machine slows both equally.
      const pairs = await repeat(COMMAND_RUNS, async () => ({
        bare: await millisecondsOf(() => harness.node(['-e', '0'])),
        ours: await millisecondsOf(() => loop.run([command])),
      }));
      const [bare, ours] = ['bare', 'ours'].map((which) => median(pairs.map((pair) => pair[which])));
      const note = `${inUnits(ours, 'ms')} against ${inUnits(bare, 'ms')}`;
      yield figure(`\`${command}\` over \`node -e 0\`, service ${state}`, [ours / bare], '×', {
        most: 2,
        note,
      });
    }
  }
}

export async function* answer(harness, { runs }) {
  const loop = await askingLoop(harness);
  await loop.start();
  const times = await repeat(runs, async () => {
    const { id } = (await loop.status()).questions.find((question) => question.answer === null);
    const seconds = await loop.untilPass(() => loop.run(['answer', loop.name, id, 'Yes.']));
    await loop.watch();
    return seconds;
  });
  yield figure('From typing `answer` to its pass starting', times, 's', { most: 1 });
}

export async function* cold(_harness, { runs }) {
  const firstPass = async (harness) => {
    const loop = await askingLoop(harness);
    return loop.untilPass(loop.start);
  };
  const times = await repeat(runs, () => withHarness(firstPass));
  yield figure('From a cold `start` to the first pass', times, 's', { most: 5 });
}

export async function* memory(harness) {
  const park = async () => {
    const loop = await prepareLoop(harness, ONE_ITEM, { agent: ASKS });
    await loop.start();
    if ((await loop.status()).phase !== 'waiting') throw new Error(`${loop.name} does not wait.`);
  };
  await repeat(WAITING_LOOPS / 2, () => Promise.all([park(), park()]));
  await sleep(IDLE_MS);
  const pids = await servicePids(harness);
  const [all, server, worker] = await Promise.all(
    [Object.values(pids), [pids.server], [pids.worker]].map(megabytesOf),
  );
  const note = `server ${inUnits(server, 'MB')}, worker ${inUnits(worker, 'MB')}`;
  yield figure(`Service memory with ${WAITING_LOOPS} waiting loops`, [all], 'MB', { most: 500, note });
}

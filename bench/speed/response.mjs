// The rows that time what an owner waits for, and weigh a service that waits for its owner.
import { existsSync, statSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onStage } from '../shared/stage.mjs';
import { evenBacklog } from './backlogs.mjs';
import { prepareLoop, servicePids } from './loops.mjs';
import { figure, inUnits, median, megabytesOf, millisecondsOf, repeat, until } from './measures.mjs';

const ONE_ITEM = evenBacklog({ count: 1 });
const ASKS = `echo '{"outcome": "ask", "question": "Go on?"}' > "$HANDOFF_REPORT"`;
const COMMAND_RUNS = 30;
const WAITING_LOOPS = 100;
const REST_MS = 12_000;

/** A loop whose agent asks a question in every pass. `untilPass` times a command up to the next pass's first step. */
async function askingLoop(stage) {
  const mark = join(await mkdtemp(join(stage.folder, 'mark-')), 'began');
  const loop = await prepareLoop(stage, ONE_ITEM, { agent: `touch '${mark}'; ${ASKS}` });
  async function untilPass(command) {
    const began = Date.now();
    await command();
    await until('a pass starts', () => existsSync(mark) && statSync(mark).mtimeMs > began);
    return (statSync(mark).mtimeMs - began) / 1000;
  }
  return { ...loop, untilPass };
}

export async function* commands(stage) {
  const loop = await prepareLoop(stage, evenBacklog({ count: 24, slots: 4 }));
  await loop.start();
  for (const state of ['up', 'down']) {
    if (state === 'down') await stage.handoff(['service', 'stop']);
    for (const command of ['status', '--help']) {
      // In turns, so that whatever else the machine does slows both alike.
      const pairs = await repeat(COMMAND_RUNS, async () => ({
        bare: await millisecondsOf(() => stage.node(['-e', '0'])),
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

export async function* answer(stage, { runs }) {
  const loop = await askingLoop(stage);
  await loop.start();
  const times = await repeat(runs, async () => {
    const { id } = (await loop.status()).questions.find((question) => question.answer === null);
    const seconds = await loop.untilPass(() => loop.run(['answer', loop.name, id, 'Yes.']));
    await loop.watch();
    return seconds;
  });
  yield figure('From typing `answer` to its pass starting', times, 's', { most: 1 });
}

export async function* cold(_stage, { runs }) {
  const firstPass = async (stage) => {
    const loop = await askingLoop(stage);
    return loop.untilPass(loop.start);
  };
  const times = await repeat(runs, () => onStage(firstPass));
  yield figure('From a cold `start` to the first pass', times, 's', { most: 5 });
}

export async function* memory(stage) {
  const park = async () => {
    const loop = await prepareLoop(stage, ONE_ITEM, { agent: ASKS });
    await loop.start();
    if ((await loop.status()).phase !== 'waiting') throw new Error(`${loop.name} does not wait.`);
  };
  await repeat(WAITING_LOOPS / 2, () => Promise.all([park(), park()]));
  await sleep(REST_MS);
  const pids = await servicePids(stage);
  const [all, server, worker] = await Promise.all(
    [Object.values(pids), [pids.server], [pids.worker]].map(megabytesOf),
  );
  const note = `server ${inUnits(server, 'MB')}, worker ${inUnits(worker, 'MB')}`;
  yield figure(`Service memory with ${WAITING_LOOPS} waiting loops`, [all], 'MB', { most: 500, note });
}

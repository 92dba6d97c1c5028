// Follows one loop on a real repository from `start` to `accept`, with a model that answers at once, and lists each wait.
import { basename, join, resolve } from 'node:path';
import { program } from 'commander';
import { serveScript } from '../../dist/demo/scripted-model.js';
import { git, withHarness } from '../shared/harness.mjs';
import { table } from '../shared/table.mjs';
import { openMarks } from './marks.mjs';

const ITEMS = ['A', 'B', 'C'].map((id) => ({ id, title: `Write note ${id}`, kind: 'chore', size: 'small' }));
const SHORTEST_SHOWN_MS = 400;

const call = (name, input) => ({ calls: [{ name, arguments: input }] });

/** A pass of item C holds on until the owner has steered, so that the steer meets a busy loop. */
function scriptedModel(note, steered) {
  let isHolding;
  const holding = new Promise((resolve) => (isHolding = resolve));
  async function script({ tools, brief, turn }) {
    const item = /^## Item (\w+):/m.exec(brief)?.[1];
    const [role = 'work'] = ['plan', 'change', 'gaps', 'review'].filter((name) => tools.includes(name));
    if (turn === 0 && tools.length > 1) note(`the model is asked for: ${role} ${item ?? ''}`);
    if (role === 'plan') return call('plan', { report: 'It has no notes.', items: ITEMS });
    if (role === 'change') return call('change', { summary: 'Add D.', add: [{ ...ITEMS[0], id: 'D' }] });
    if (role === 'gaps') return call('gaps', { items: [] });
    if (role === 'review') return call('review', { approve: true, reasons: 'It is a note.' });
    if (!item) return tools.length > 0 ? call(tools[0], {}) : { text: 'Ready.' };
    if (turn === 0) return call('write', { path: `note-${item}.md`, content: 'A note.\n' });
    if (item === 'C') {
      isHolding();
      await steered;
    }
    return call('stop', { summary: `Wrote note ${item}.` });
  }
  return { script, holding };
}

async function follow(harness, source, { setup, gate }) {
  const root = join(harness.folder, basename(source));
  await git(harness.folder, ['clone', '--quiet', resolve(source), root]);
  const marks = await openMarks(harness);
  const events = [];
  const note = (event) => events.push({ at: Date.now(), event });
  let hasSteered;
  const { script, holding } = scriptedModel(note, new Promise((resolve) => (hasSteered = resolve)));
  const model = await serveScript(script);
  const settings = {
    agent: { model: 'scripted', baseUrl: model.baseUrl, contextWindow: 1_000_000 },
    setup: setup && marks.around('set-up', setup),
    gates: { test: marks.around('gate', gate) },
    parallel: 3,
    review: true,
    sandbox: marks.sandbox,
  };
  const loop = await harness.prepare(root, 'notes', settings, {});
  async function type(command, ...args) {
    note(`${command} is typed`);
    await loop.run([command, ...args]);
    note(`${command} returns`);
  }
  try {
    await type('start', 'Write three notes.', '--name', 'notes', '--yes', '--detach');
    await holding;
    await type('steer', 'notes', 'Add a fourth.', '--yes').finally(hasSteered);
    await type('watch', 'notes');
    await type('accept', 'notes', '--yes');
  } finally {
    await model.close();
  }
  report([...events, ...(await marks.read())].sort((a, b) => a.at - b.at));
}

function report(events) {
  const seconds = (ms) => (ms / 1000).toFixed(1);
  const first = (start) => events.find(({ event }) => event.startsWith(start))?.at;
  const running = { gate: 0, 'set-up': 0 };
  const totals = { gate: 0, 'set-up': 0, engine: 0 };
  const rows = events.flatMap(({ at, event }, index) => {
    const waited = at - (events[index - 1]?.at ?? at);
    const on = Object.keys(running).find((name) => running[name] > 0) ?? 'engine';
    totals[on] += waited;
    const [name, verb] = event.split(' ');
    if (name in running) running[name] += verb === 'starts' ? 1 : -1;
    return waited < SHORTEST_SHOWN_MS ? [] : [[seconds(at - events[0].at), seconds(waited), on, event]];
  });
  console.log(table(['At', 'Waited', 'On', 'Until'], rows));
  const figures = {
    'From `start` to the first request': first('the model is asked for: plan') - events[0].at,
    'From `steer` to its first request': first('the model is asked for: change') - first('steer is typed'),
    '`accept`': first('accept returns') - first('accept is typed'),
    'While a gate ran': totals.gate,
    'While only set-up ran': totals['set-up'],
    'While only the engine ran': totals.engine,
    'In all': events.at(-1).at - events[0].at,
  };
  const summary = Object.entries(figures).map(([name, ms]) => [name, `${seconds(ms)} s`]);
  const setups = events.filter(({ event }) => event === 'set-up starts').length;
  console.log(`\n${table(['Wait', 'Time'], [...summary, ['Runs of set-up', setups]])}`);
}

program
  .name('npm run bench:waits --')
  .description('Lists the waits of one loop from start to accept, with a scripted model and a steer.')
  .argument('<clone>', 'a local clone, which is not changed')
  .requiredOption('--gate <command>', 'a quick gate')
  .option('--setup <command>', 'prepares a workspace')
  .action((source, options) => withHarness((harness) => follow(harness, source, options)));
await program.parseAsync();

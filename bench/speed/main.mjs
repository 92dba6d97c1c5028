// How fast Handoff is, measured through the built command. See docs/performance.md.
import { Argument, Command } from 'commander';
import { withHarness } from '../shared/harness.mjs';
import { atLeast } from '../shared/options.mjs';
import { table } from '../shared/table.mjs';
import { evenBacklog } from './backlogs.mjs';
import { full } from './full-gates.mjs';
import { answer, cold, commands, memory } from './latency.mjs';
import { timeLoop } from './loops.mjs';
import { conditions } from './measures.mjs';
import { backlog, item, large, long, peers, queue, sandboxed, seeds } from './throughput.mjs';
import { warm } from './warm.mjs';

const ROWS = {
  backlog,
  peers,
  seeds,
  queue,
  full,
  item,
  sandboxed,
  large,
  long,
  warm,
  commands,
  answer,
  cold,
  memory,
};

/** Rows that use no service, or start their own. */
const WITHOUT_WARM_UP = [peers, cold];

/** Each row gets its own service, warmed up by one small loop. */
async function measure(row, options, report) {
  await withHarness(async (harness) => {
    if (!WITHOUT_WARM_UP.includes(row)) await timeLoop(harness, evenBacklog({ count: 1 }));
    for await (const line of row(harness, options)) report(line);
  });
}

async function main(names, options) {
  console.log(conditions());
  const lines = [];
  const report = (line) => {
    lines.push(line);
    console.error(line.filter(Boolean).join('  '));
  };
  for (const name of names.length > 0 ? names : Object.keys(ROWS)) {
    await measure(ROWS[name], options, report).catch((error) => {
      report([name, '', '', '**failed**', error.message]);
      process.exitCode = 1;
    });
  }
  console.log(table(['Work', 'Median', 'Target', '', 'Runs and detail'], lines));
}

await new Command('npm run bench --')
  .description('Measure Handoff with a scripted agent.')
  .addArgument(new Argument('[rows...]', 'the rows to measure; by default, all').choices(Object.keys(ROWS)))
  .option('--backlog <file>', 'the backlog, as JSON; by default, that of seed 0')
  .option('--seeds <list>', 'seeds of further backlogs', (list) => list.split(','), ['1', '2', '3'])
  .option('--peers <folder>', 'where npm has installed the peers; by default, they are looked for on PATH')
  .option('--runs <count>', 'runs of each measurement', atLeast(1), 3)
  .option('--items <count>', 'items of a loop that is timed per item', atLeast(1), 40)
  .option('--long-items <count>', 'items of the long loop', atLeast(10), 1000)
  .action(main)
  .parseAsync();

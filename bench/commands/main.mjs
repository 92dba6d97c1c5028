// What each command, page and tool costs as the loop and the repository grow. See docs/performance.md.
import { Command } from 'commander';
import { withHarness } from '../shared/harness.mjs';
import { atLeast } from '../shared/options.mjs';
import { table } from '../shared/table.mjs';
import { evenBacklog } from '../speed/backlogs.mjs';
import { timeLoop } from '../speed/loops.mjs';
import { conditions, median } from '../speed/measures.mjs';
import { begin, commands, end } from './cli.mjs';
import { prepareFixture } from './fixture.mjs';
import { tools } from './mcp.mjs';
import { page } from './ui.mjs';

const SMALL = { items: 10, files: 100 };

/** Returns a map from each operation's name to the costs of its runs. */
function measure(size, runs) {
  return withHarness(async (harness) => {
    await timeLoop(harness, evenBacklog({ count: 1 }));
    const fixture = await prepareFixture(harness, size);
    const costs = new Map();
    async function time(name, costOf) {
      const cost = await costOf();
      costs.set(name, [...(costs.get(name) ?? []), cost]);
      console.error(`${size.items} items, ${size.files} files: ${name}  ${Math.round(cost.ms)} ms`);
    }
    for (const part of [begin, commands, page, tools, end]) await part(harness, fixture, time, runs);
    return costs;
  });
}

async function main({ items, files, runs }) {
  console.log(conditions());
  const sizes = [SMALL, { ...SMALL, items }, { ...SMALL, files }];
  const measured = [];
  for (const size of sizes) measured.push(await measure(size, runs));

  const medians = (name, of) =>
    measured.map((costs) => Math.round(median(costs.get(name).map((cost) => cost[of]))));
  const rows = [...measured[0].keys()].map((name) => [
    name,
    ...medians(name, 'ms'),
    medians(name, 'cpu').join(' / '),
    medians(name, 'processes').join(' / '),
  ]);
  const [many, wide] = [items, files].map((count) => count.toLocaleString('en'));
  console.log(table(['', 'Small, ms', `${many} items`, `${wide} files`, 'Processor, ms', 'Processes'], rows));
}

await new Command('npm run bench:commands --')
  .description('Time every command, page and tool, with a scripted agent.')
  .option('--items <count>', 'items of the large loop', atLeast(10), 1000)
  .option('--files <count>', 'files of the large repository', atLeast(1), 50_000)
  .option('--runs <count>', 'runs of whatever can be repeated', atLeast(1), 3)
  .action(main)
  .parseAsync();

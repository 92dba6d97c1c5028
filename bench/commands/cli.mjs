// Times the CLI's commands. `time(name, costOf)` records one measurement under a name.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { repeat } from '../speed/measures.mjs';
import { costOfCommand } from './costs.mjs';

/** `shown` is the part of the command that labels its row. `rest` holds the other arguments, such as ids. */
const commandsOf =
  (harness, { root }, time) =>
  (shown, ...rest) =>
    time(`\`${shown}\``, () => costOfCommand(harness, root, [...shown.split(' '), ...rest]));

export async function begin(harness, fixture, time) {
  await commandsOf(harness, fixture, time)(
    'start --detach --from',
    fixture.plan,
    '--name',
    fixture.name,
    '--yes',
  );
  await fixture.untilIdle();
}

export async function commands(harness, fixture, time, runs) {
  const command = commandsOf(harness, fixture, time);
  const { name, landed, untilIdle } = fixture;
  await repeat(runs, async (run) => {
    for (const plain of ['--help', 'list', 'status', 'status --all', 'status --json', 'questions', 'report'])
      await command(plain);
    for (const plain of ['review', 'logs', 'docs', 'watch', 'schedule', 'service status', 'doctor'])
      await command(plain);
    await command('review --diff', landed);
    await command('review --item', landed);
    await command('logs --item', landed);
    await command('item show', name, 'P0');
    await command('report --ask', 'How is it going?');
    await command('answer', name, (await untilIdle()).id, 'Yes.');
    await command('item retry', name, (await untilIdle()).item);
    await untilIdle();
    await command('item add', name, 'One more', '--id', `N${run}`, '--after', 'P0');
    await command('item edit', name, `N${run}`, '--title', 'Another');
    await command('item drop', name, `N${run}`);
    await command('revise', name, landed, `Make it shorter, ${run}.`);
    await untilIdle();
    await command('steer --yes', name, `Keep it small, ${run}.`);
    await command('pause', name);
    await command('resume', name);
    await command('schedule --every', '30d');
    await command('schedule --clear');
    await untilIdle();
  });
}

/** Times the commands that can run only once, including the loop's removal. */
export async function end(harness, fixture, time) {
  const command = commandsOf(harness, fixture, time);
  const { name } = fixture;
  await fixture.moveBase();
  await command('sync --detach', name);
  await fixture.untilIdle();
  await command('accept --partial', name, '--yes');
  await command('extend --detach', name, 'And one thing more.');
  await command('stop', name);
  await command('service stop');
  await rm(join(harness.env.HANDOFF_HOME, 'loops', (await fixture.status()).id), { recursive: true });
  await command('service start');
  await command('restore', name);
  await command('remove', name, '--yes', '--force');
  await command('run --detach', 'One task', '--kind', 'chore', '--name', 'task');
  await harness.handoff(['watch', 'task'], { cwd: fixture.root, reject: false });
}

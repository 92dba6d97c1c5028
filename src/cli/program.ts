// Every command: its entry here, and its file in commands/, which is loaded only when it runs.
import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { block, printable } from '../views/text.ts';
import { print } from './terminal/output.ts';

/** A command's file exports one function, which takes its arguments and then its options. */
function from<Given extends unknown[]>(load: () => Promise<{ default: (...given: Given) => Promise<void> }>) {
  return async (...given: Given) => (await load()).default(...given);
}

const JSON_FLAG = ['--json', 'print JSON'] as const;

const DETACH_FLAG = ['-d, --detach', 'return at once, and do not follow the loop'] as const;

const starting = (command: Command): Command =>
  command
    .option('--name <name>', 'name the loop and its branch')
    .option('-y, --yes', 'take the recommended answers of the sign-off round')
    .option(...DETACH_FLAG);

function handOff(program: Command): void {
  starting(program.command('start [goal]'))
    .description('turn a goal into a plan, and work it')
    .option('--from <source>', 'a plan, spec, checklist, prd.json or doc set; - for stdin; github[:search]')
    .action(from(() => import('./commands/start.ts')));
  starting(program.command('run <task>'))
    .description('work one item, with no discovery')
    .addOption(
      new Option('--kind <kind>', 'which proof it needs').choices([
        'change',
        'refactor',
        'test',
        'chore',
        'study',
      ]),
    )
    .action(from(() => import('./commands/run.ts')));
  program
    .command('demo')
    .description('try a whole loop; needs no key')
    .action(from(() => import('./commands/demo.ts')));
}

function lookIn(program: Command): void {
  program
    .command('list')
    .description("list this repository's loops")
    .option('-a, --all', 'list the loops of every repository')
    .option(...JSON_FLAG)
    .action(from(() => import('./commands/list.ts')));
  program
    .command('status [loop]')
    .description('show where a loop stands')
    .option('-a, --all', 'list every item, however many there are')
    .option(...JSON_FLAG)
    .action(from(() => import('./commands/status.ts')));
  program
    .command('watch [loop]')
    .description('follow a loop, and answer as it asks')
    .action(from(() => import('./commands/watch.ts')));
  program
    .command('report [loop]')
    .description('sum up progress, cost and what waits for you')
    .option('--ask <question>', 'have a fresh, read-only pass answer a question about the loop')
    .option(...JSON_FLAG)
    .action(from(() => import('./commands/report.ts')));
  program
    .command('questions [loop]')
    .description('show the open questions')
    .option(...JSON_FLAG)
    .action(from(() => import('./commands/questions.ts')));
  program
    .command('logs [loop]')
    .description('print the transcripts of its passes')
    .option('--item <id>', "only this item's passes")
    .action(from(() => import('./commands/logs.ts')));
  program
    .command('docs [loop]')
    .description('print its doc set')
    .action(from(() => import('./commands/docs.ts')));
  program
    .command('ui')
    .description('see and direct every loop on one local page')
    .option('--port <port>', 'listen on this port; default: any free one')
    .action(from(() => import('./commands/ui.ts')));
  program
    .command('mcp')
    .description('serve these commands to your own assistant')
    .action(from(() => import('./commands/mcp.ts')));
}

const withItemFields = (command: Command): Command =>
  command
    .option('--details <text>', 'what is to be done')
    .option('--kind <kind>', 'change, refactor, test, chore or study')
    .option('--size <size>', 'small, medium or large')
    .option('--after <ids>', 'the items that must land first, with commas between')
    .option('--reads <paths>', 'the files to read first, with commas between')
    .option('--check <command>', "this item's own gate")
    .option('--first', 'do it before the others');

function itemCommands(item: Command): void {
  withItemFields(item.command('add <loop> <title>'))
    .description('add an item')
    .option('--id <id>', 'its id; by default N1, N2 and so on')
    .action(from(() => import('./commands/item-add.ts')));
  withItemFields(item.command('edit <loop> <id>'))
    .description('change an item; a pass on it is stopped, and its work kept')
    .option('--title <title>', 'its new title')
    .action(from(() => import('./commands/item-edit.ts')));
  item
    .command('drop <loop> <ids...>')
    .description('drop items, and ask about those that come after them')
    .action(from(() => import('./commands/item-drop.ts')));
  item
    .command('retry <loop> <ids...>')
    .description('give parked items their attempts afresh')
    .action(from(() => import('./commands/item-retry.ts')));
}

function direct(program: Command): void {
  program
    .command('answer <loop> <question> [words]')
    .description('answer a question')
    .addOption(
      new Option('--option <option>', 'pick an option, by name or number').conflicts(['approve', 'reject']),
    )
    .addOption(new Option('--approve', 'say yes').conflicts('reject'))
    .option('--reject', 'say no')
    .option('--always', 'let the answer stand for the rest of the loop')
    .action(from(() => import('./commands/answer.ts')));
  program
    .command('steer <loop> <words>')
    .description('change the plan, in your own words')
    .option('-y, --yes', 'apply the change without asking')
    .action(from(() => import('./commands/steer.ts')));
  itemCommands(program.command('item').description('add, edit, drop or retry items, with no model'));
  program
    .command('pause <loop>')
    .description('hold a loop; its work is kept')
    .action(from(() => import('./commands/pause.ts')));
  program
    .command('resume <loop>')
    .description('go on, with fresh settings or more budget')
    .option('--usd <dollars>', 'raise the budget of money to this')
    .option('--tokens <count>', 'raise the budget of tokens to this')
    .option('--passes <count>', 'raise the budget of work passes to this')
    .option('--time <duration>', 'raise the budget of working time to this, such as 12h')
    .action(from(() => import('./commands/resume.ts')));
  program
    .command('schedule [loop]')
    .description('show or set when a loop works or recurs')
    .option('--hours <span>', 'work only then, such as 22:00-06:00 or "mon-fri 19:00-07:00"')
    .option('--resume <time>', 'end a pause or a wait then, such as 06:00 or 3h')
    .option('--every <time>', 'start a new loop from its goal, such as "monday 09:00" or 12h')
    .option('--zone <name>', "the time zone, such as Europe/Berlin; by default this machine's")
    .addOption(
      new Option('--clear [which]', 'clear one schedule, or all')
        .choices(['hours', 'resume', 'every'])
        .conflicts(['hours', 'resume', 'every']),
    )
    .option(...JSON_FLAG)
    .action(from(() => import('./commands/schedule.ts')));
  program
    .command('stop <loop>')
    .description('end a loop; its branch is kept')
    .action(from(() => import('./commands/stop.ts')));
  program
    .command('remove <loop>')
    .description('delete a loop and its branches')
    .option('-y, --yes', 'do not ask first')
    .option('--force', 'delete commits of your own on its branch too')
    .action(from(() => import('./commands/remove.ts')));
  program
    .command('restore <loop>')
    .description('rebuild a loop from its two branches')
    .action(from(() => import('./commands/restore.ts')));
}

function takeDelivery(program: Command): void {
  program
    .command('review [loop]')
    .description("show each item's commit and proof, and what is unproven")
    .option('--diff <id>', "print this item's change")
    .option(...JSON_FLAG)
    .action(from(() => import('./commands/review.ts')));
  program
    .command('accept <loop>')
    .description('merge it into the branch that it started from')
    .option('--partial', 'take what has landed so far, and let the loop go on')
    .option('--pr', 'push its branch and open a pull request with gh, instead')
    .option('-y, --yes', 'do not ask first')
    .action(from(() => import('./commands/accept.ts')));
  program
    .command('sync <loop>')
    .description("bring the base branch's new commits into it")
    .option(...DETACH_FLAG)
    .action(from(() => import('./commands/sync.ts')));
  program
    .command('extend <loop> <words>')
    .description("plan more work, on today's tree")
    .option('-y, --yes', 'take the recommended answers of the sign-off round')
    .option(...DETACH_FLAG)
    .action(from(() => import('./commands/extend.ts')));
}

function maintain(program: Command): void {
  program
    .command('doctor')
    .description('check git, Temporal, sandbox and model')
    .option('-y, --yes', "install the agent's adapter without asking")
    .action(from(() => import('./commands/doctor.ts')));
  const service = program.command('service').description('start, stop, inspect or install it');
  service
    .command('start')
    .description('start the Temporal server and the worker')
    .action(from(() => import('./commands/service-start.ts')));
  service
    .command('stop')
    .description('stop them; loops go on at the next start')
    .action(from(() => import('./commands/service-stop.ts')));
  service
    .command('status')
    .description('show its address and processes')
    .option(...JSON_FLAG)
    .action(from(() => import('./commands/service-status.ts')));
  service
    .command('install')
    .description('start it at login, so that loops outlive a reboot')
    .action(from(() => import('./commands/service-install.ts')));
  program
    .command('worker')
    .description('run the worker in the foreground')
    .action(from(() => import('./commands/worker.ts')));
}

export function handoff(): Command {
  const program = new Command('handoff')
    .description(
      'Describe days of work in a paragraph, and get back a branch on which every commit was verified.',
    )
    .version(createRequire(import.meta.url)('../../package.json').version)
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
    })
    .configureOutput({
      writeOut: (text) => print(block(text, '')),
      outputError: (text, write) => write(text.split('\n').map(printable).join('\n')),
    })
    .addHelpText('afterAll', ({ command }) => (command.parent ? '' : '\nNew here? Try "handoff demo".'));
  handOff(program.commandsGroup('Hand work off:'));
  lookIn(program.commandsGroup('Look in:'));
  direct(program.commandsGroup('Direct a loop:'));
  takeDelivery(program.commandsGroup('Take delivery:'));
  maintain(program.commandsGroup('The machine and the service:'));
  return program.helpCommand('help [command]', "show a command's options");
}

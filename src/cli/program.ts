// Declares every command. Its implementation is in commands/, and is imported only when it runs.
import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { KINDS } from '../loop/state/kinds.ts';
import { block } from '../views/lines.ts';
import { printable } from '../views/text.ts';
import { print } from './terminal/output.ts';

/** Takes the command's arguments, and then its options. */
type Action = Parameters<Command['action']>[0];
/** An option's flags → its description. */
type Flags = Record<string, string>;

/** Returns a function that declares a command. The command runs the module's export of the same name. */
function commandsFrom<Name extends string>(load: () => Promise<Record<Name, Action>>) {
  return (parent: Command, name: Name, args: string, description: string, flags: Flags = {}): Command => {
    const command = parent.command(`${name} ${args}`.trim()).description(description);
    for (const [flag, about] of Object.entries(flags)) command.option(flag, about);
    return command.action(async (...given) => (await load())[name].apply(command, given));
  };
}

/** Commands share a file where they need the same code, so that none loads much that it does not use. */
const FILES = {
  check: commandsFrom(() => import('./commands/check.ts')),
  demo: commandsFrom(() => import('./commands/demo.ts')),
  control: commandsFrom(() => import('./commands/control.ts')),
  doctor: commandsFrom(() => import('./commands/doctor.ts')),
  readOnly: commandsFrom(() => import('./commands/read-only.ts')),
  mcp: commandsFrom(() => import('../mcp/server.ts')),
  delivery: commandsFrom(() => import('./commands/delivery.ts')),
  inspect: commandsFrom(() => import('./commands/inspect.ts')),
  schedule: commandsFrom(() => import('./commands/schedule.ts')),
  service: commandsFrom(() => import('./commands/service.ts')),
  start: commandsFrom(() => import('./commands/start.ts')),
  ui: commandsFrom(() => import('./commands/ui.ts')),
  watch: commandsFrom(() => import('./commands/watch.ts')),
  worker: commandsFrom(() => import('./commands/worker.ts')),
};

const KIND_NAMES = Object.keys(KINDS);
const COMPARISON_FLAGS = {
  '--same-output <command>': 'must print the same on the old and the new code',
  '--benchmark <command>': 'for the kind perf: the command to time',
  '--gain <ratio>': 'for the kind perf: how many times as fast, such as 2',
};
const JSON_FLAG = { '--json': 'print JSON' };
const REMOVED_FLAG = { '--removed <keep|drop>': 'if asked: what to do with commits taken off the base' };
const DETACH_FLAG = { '-d, --detach': 'return at once, and do not follow the loop' };
const PLAN_FLAGS = { '-y, --yes': 'take the recommended answers of the sign-off round', ...DETACH_FLAG };

function startCommands(program: Command): void {
  const starting = {
    '--name <name>': 'name the loop and its branch',
    '--init': 'where there is no commit, run git init and make an empty one',
    ...PLAN_FLAGS,
  };
  FILES.start(program, 'start', '[goal]', 'turn a goal into a plan, and carry it out', {
    ...starting,
    '--from <source>': 'a plan, spec, checklist, prd.json or doc set; - for stdin; github[:search]',
  });
  FILES.start(program, 'run', '<task>', 'do one task, without discovery', {
    ...starting,
    ...COMPARISON_FLAGS,
  }).addOption(new Option('--kind <kind>', 'the kind of item, which sets its proof').choices(KIND_NAMES));
  FILES.demo(program, 'demo', '', 'try a whole loop; needs no key');
}

function checkCommand(program: Command): void {
  const kinds = KIND_NAMES.filter((kind) => kind !== 'perf' && kind !== 'study');
  const allow = new Option(
    '--allow <rule[:glob]>',
    'accept findings that you have looked at; may be repeated',
  );
  const fix = new Option('--fix', 'hand the findings to a loop');
  FILES.check(program, 'check', '[base]', 'verify this branch, whoever wrote it; needs no model', {
    '--working': 'include uncommitted work',
    '--commits': 'check each commit, and not the branch as a whole',
    '--review': "add a model's review",
    '--mutants <duration>': 'try mutants for this long, such as 30s',
    '--fresh': 'use nothing that earlier checks installed, built or found',
    ...JSON_FLAG,
  })
    .addOption(new Option('--kind <kind>', 'sets the proof; by default, from the diff').choices(kinds))
    .addOption(allow.argParser((rule, earlier: string[] = []) => [...earlier, rule]))
    .addOption(fix.conflicts(['working', 'commits', 'json', 'github', 'hook']))
    .addOption(new Option('--github', 'write annotations and a job summary').conflicts(['json', 'hook']))
    .addOption(
      new Option('--hook', 'act as the stop hook of Claude Code or Codex').conflicts(['json', 'fresh']),
    );
}

function readOnlyCommands(program: Command): void {
  FILES.readOnly(program, 'list', '', "list this repository's loops", {
    '-a, --all': 'list the loops of every repository',
    ...JSON_FLAG,
  });
  FILES.readOnly(program, 'status', '[loop]', 'show a loop and its items', {
    '-a, --all': 'list every item, however many there are',
    ...JSON_FLAG,
  });
  FILES.watch(program, 'watch', '[loop]', 'follow a loop, and answer its questions');
  FILES.readOnly(program, 'report', '[loop]', 'summarise progress, cost and questions', {
    '--ask <question>': 'have a fresh, read-only pass answer a question about the loop',
    ...JSON_FLAG,
  });
  FILES.readOnly(program, 'questions', '[loop]', 'show the open questions', JSON_FLAG);
  FILES.inspect(program, 'logs', '[loop]', 'print the transcripts of its passes', {
    '--item <id>': "only this item's passes",
  });
  FILES.inspect(program, 'docs', '[loop]', 'print its doc set');
  FILES.ui(program, 'ui', '', 'view and control all loops on a local page', {
    '--port <port>': 'listen on this port; default: the same as last time, or any free one',
  });
  FILES.mcp(program, 'mcp', '', 'serve these commands as MCP tools');
}

function itemCommands(item: Command): void {
  const fields = {
    '--details <text>': 'what is to be done',
    '--kind <kind>': `${KIND_NAMES.slice(0, -1).join(', ')} or ${KIND_NAMES.at(-1)}`,
    '--size <size>': 'small, medium or large',
    '--after <ids>': 'the items that must land first, separated by commas',
    '--reads <paths>': 'the files to read first, separated by commas',
    '--check <command>': "this item's own gate",
    ...COMPARISON_FLAGS,
    '--inputs <globs>': 'the files of those commands that the item may not change; by default, inferred',
    '--first': 'do it before the others',
  };
  FILES.inspect(item, 'show', '<loop> <id>', "show an item's details, and what it waits for", JSON_FLAG);
  FILES.control(item, 'add', '<loop> <title>', 'add an item', {
    ...fields,
    '--id <id>': 'its id; by default N1, N2 and so on',
  });
  FILES.control(item, 'edit', '<loop> <id>', 'change an item; its work so far is kept', {
    ...fields,
    '--title <title>': 'its new title',
  });
  FILES.control(item, 'drop', '<loop> <ids...>', 'drop items, and ask about those that depend on them');
  FILES.control(item, 'retry', '<loop> <ids...>', 'reopen parked items, and reset their attempts');
}

function controlCommands(program: Command): void {
  const option = new Option('--option <option>', 'pick an option, by name or number');
  const only = new Option('--only <globs>', 'approve a permission for these paths only');
  const schedules = ['hours', 'resume', 'every'];
  const clear = new Option('--clear [which]', 'clear one schedule, or all').choices(schedules);
  FILES.control(program, 'answer', '<loop> <question> [words]', 'answer a question')
    .addOption(option.conflicts(['approve', 'reject']))
    .addOption(new Option('--approve', 'say yes').conflicts('reject'))
    .option('--reject', 'say no')
    .addOption(only.argParser((globs, earlier: string[] = []) => [...earlier, globs]).conflicts('reject'))
    .option('--always', 'apply the answer for the rest of the loop');
  FILES.control(program, 'steer', '<loop> <words>', 'change the plan, in your own words', {
    '-y, --yes': 'apply the change without asking',
  });
  itemCommands(program.command('item').description('show, add, edit, drop or retry items directly'));
  FILES.control(program, 'pause', '<loop>', 'pause a loop; its work is kept');
  FILES.control(program, 'resume', '<loop>', 'continue, with new settings or more budget', {
    '--usd <dollars>': 'raise the dollar budget to this',
    '--tokens <count>': 'raise the token budget to this',
    '--passes <count>': 'raise the budget of work passes to this',
    '--time <duration>': 'raise the budget of working time to this, such as 12h',
  });
  FILES.schedule(program, 'schedule', '[loop]', 'show or set when a loop works or recurs', {
    '--hours <span>': 'work only in these hours, such as 22:00-06:00 or "mon-fri 19:00-07:00"',
    '--resume <time>': 'resume at this time, such as 06:00 or 3h',
    '--every <time>': 'repeat the goal in a new loop, such as "monday 09:00" or 12h',
    '--zone <name>': "the time zone, such as Europe/Berlin; by default this machine's",
    ...JSON_FLAG,
  }).addOption(clear.conflicts(schedules));
  FILES.control(program, 'stop', '<loop>', 'end a loop; its branch is kept');
  FILES.control(program, 'remove', '<loop>', 'delete a loop and its branches', {
    '-y, --yes': 'do not ask first',
    '--force': 'also delete your own commits on its branch',
  });
  FILES.start(program, 'restore', '<loop>', 'rebuild a loop from its two branches');
}

function deliveryCommands(program: Command): void {
  FILES.inspect(program, 'review', '[loop]', 'show what landed, with its risks first', {
    '--diff <id>': "print this item's change",
    ...JSON_FLAG,
  }).addOption(new Option('--item <id>', 'show this item in full, with its numbered diff').conflicts('diff'));
  FILES.delivery(program, 'revise', '<loop> <item> <words>', 'send a landed item back, with a comment', {
    '--at <place>': 'the file or lines that the words are about, such as src/a.js:10-14',
    '--kind <kind>': "the follow-up's kind, which sets its proof; by default chore",
  });
  FILES.delivery(program, 'accept', '<loop>', 'merge a loop into its base branch', {
    '--partial': 'merge what has landed so far; the loop continues',
    '--tip <commit>': 'take the work up to this commit, as reviewed, and nothing later',
    '--pr': 'push its branch and open a pull request with gh, instead',
    '--follow': 'with --pr: answer its reviews, red checks and conflicts until it is merged',
    '--rounds <count>': 'with --follow: the most rounds of such work; by default 10',
    ...REMOVED_FLAG,
    '-y, --yes': 'do not ask first',
  });
  FILES.delivery(program, 'sync', '<loop>', 'merge new base commits into a loop', {
    ...REMOVED_FLAG,
    ...DETACH_FLAG,
  });
  FILES.delivery(program, 'extend', '<loop> <words>', 'plan more work, on the current code', PLAN_FLAGS);
}

function serviceCommands(program: Command): void {
  FILES.doctor(program, 'doctor', '', 'check git, Temporal, sandbox and model', {
    '-y, --yes': "install the agent's adapter without asking",
  });
  const service = program.command('service').description('manage the background service');
  FILES.service(service, 'start', '', 'start the Temporal server and the worker');
  FILES.service(service, 'stop', '', 'stop them; loops continue at the next start');
  FILES.service(service, 'status', '', 'show its address and processes', JSON_FLAG);
  FILES.service(service, 'install', '', 'start it at login, so that loops survive a reboot');
  FILES.worker(program, 'worker', '', 'run the worker in the foreground', {
    '--config <file>': 'join a pool, and serve the repositories that this file lists',
    '--metrics <port>': 'serve Prometheus metrics; takes ADDRESS:PORT too',
    '--health <port>': 'serve /healthz; takes ADDRESS:PORT too',
  });
}

export function handoff(): Command {
  const { description, version } = createRequire(import.meta.url)('../../package.json');
  const program = new Command('handoff')
    .description(description)
    .version(version)
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
    })
    .configureOutput({
      writeOut: (text) => print(block(text, '')),
      outputError: (text, write) => write(text.split('\n').map(printable).join('\n')),
    })
    .addHelpText('afterAll', ({ command }) =>
      command.parent ? '' : '\nNew here? Try "handoff check" on a branch, or "handoff demo".',
    );
  startCommands(program.commandsGroup('Hand work off:'));
  checkCommand(program.commandsGroup('Verify a branch:'));
  readOnlyCommands(program.commandsGroup('Inspect a loop:'));
  controlCommands(program.commandsGroup('Control a loop:'));
  deliveryCommands(program.commandsGroup('Review and merge:'));
  serviceCommands(program.commandsGroup('Set-up and service:'));
  return program.helpCommand('help [command]', "show a command's options");
}

// The sign-off round: all that the owner agrees to by starting the loop.
import type { ItemSpec } from '../loop/plan.ts';
import type { Outlook, Status } from '../loop/status.ts';
import type { GateBaseline, Trial } from '../loop/texts.ts';
import { counted, dotted, duration, shortId } from './figures.ts';
import { allowances, limitRows, modelText, runText } from './round-words.ts';
import { UNCONFINED } from './standing.ts';
import {
  block,
  bold,
  cyan,
  dim,
  gist,
  green,
  hanging,
  type Line,
  line,
  red,
  type Span,
  sections,
  table,
  yellow,
} from './text.ts';

const MOST_RED_TESTS = 10;

const titled = (title: string, lines: Line[]): Line[] =>
  lines.length > 0 ? [line(bold(title)), ...lines] : [];
const colour = (isGreen: boolean): Span => (isGreen ? green('green') : red('red'));

function gateRows({ name, green: isGreen, ms, tests, flaky, output }: GateBaseline): Span[][] {
  const reds = tests?.red ?? [];
  const shown = reds.length > 0 ? reds.slice(0, MOST_RED_TESTS) : isGreen ? [] : [output];
  const more = reds.length > MOST_RED_TESTS ? [`… and ${reds.length - MOST_RED_TESTS} more`] : [];
  return [
    [name, colour(isGreen), runText({ ms, tests, flaky })],
    ...[...shown, ...more].map((text) => ['', '', red(gist(text, 300))]),
  ];
}

function trialView(trial: Trial, { conversational }: Status): Line[] {
  const { commit, setup, gates } = trial.baseline;
  const rows = [
    ...(setup ? [['set-up', colour(setup.green), duration(setup.ms)]] : []),
    ...gates.flatMap(gateRows),
    conversational
      ? ['model', green('ready'), modelText(trial)]
      : ['agent', dim('not run'), trial.model ?? ''],
  ];
  return titled(`Tried on ${shortId(commit)}`, table(rows));
}

type Planned = Pick<ItemSpec, 'id' | 'title' | 'kind' | 'size' | 'after' | 'allow' | 'gates'> & {
  check?: string | null;
};

function planView(plan: Planned[]): Line[] {
  const rows = plan.flatMap((item) => {
    const { id, title, kind, size, after, check, gates = {} } = item;
    const allowed = allowances(item);
    return [
      [bold(id), gist(title, 200)],
      ['', dim(dotted(kind, size, after.length > 0 && `after ${after.join(', ')}`))],
      ...(check ? [['', cyan(`check: ${check}`)]] : []),
      ...Object.entries(gates).map(([name, command]) => ['', cyan(`gate ${name} becomes: ${command}`)]),
      ...(allowed.length > 0 ? [['', yellow(`has leave for: ${allowed.join('; ')}`)]] : []),
    ];
  });
  return titled(`Plan: ${counted(plan.length, 'item')}`, table(rows));
}

function commandsView({ checks: { setup, gates }, infersGates, sandbox }: Status): Line[] {
  const commands = [...(setup ? [['set-up', setup] as const] : []), ...Object.entries(gates)];
  const ungated = Object.keys(gates).length === 0;
  const instead = infersGates
    ? 'There is no gate yet. A change is held to those that its own files imply.'
    : "There is no gate: only each item's own check will run.";
  return titled('Commands that will run', [
    ...table(commands.map(([name, command]) => [name, cyan(command)])),
    ...(ungated ? block(instead, '  ', yellow) : []),
    hanging(
      ['  '],
      sandbox === 'none' ? yellow(UNCONFINED) : dim('sandbox: auto. Agents and gates run confined.'),
    ),
  ]);
}

export function roundView(status: Status, round: Outlook & { plan: Planned[] }): Line[] {
  return sections(
    titled('Report', round.report ? block(round.report) : []),
    titled(
      'Ground rules',
      round.groundRules.map((rule) => hanging(['  - '], gist(rule, 2000))),
    ),
    trialView(round, status),
    planView(round.plan),
    commandsView(status),
    titled('Limits and estimate', table(limitRows(status, round))),
  );
}

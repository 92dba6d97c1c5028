import type { GateBaseline, Trial } from '../loop/schema/texts.ts';
import type { Outlook, Status } from '../loop/status/status.ts';
import { counted, firstOf } from '../text.ts';
import { duration, shortId } from './format.ts';
import { SANDBOX_LABELS } from './labels.ts';
import { block, hanging, type Line, sections, table, titled } from './lines.ts';
import {
  limitRows,
  modelText,
  noGateText,
  type PlannedItem,
  plannedItemText,
  runText,
} from './round-text.ts';
import { bold, cyan, dim, gist, green, red, type Span, yellow } from './text.ts';

const MAX_RED_TESTS = 10;

const colour = (isGreen: boolean): Span => (isGreen ? green('green') : red('red'));

function gateRows(gate: GateBaseline): Span[][] {
  const reds = gate.tests?.red ?? [];
  const faults = reds.length > 0 ? firstOf(reds, MAX_RED_TESTS) : gate.green ? [] : [gate.output];
  return [
    [gate.name, colour(gate.green), runText(gate)],
    ...faults.map((text) => ['', '', red(gist(text, 300))]),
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

function itemRows(item: PlannedItem): Span[][] {
  const { summary, commands, permissions } = plannedItemText(item);
  const details = [dim(summary), ...commands.map(cyan), ...(permissions ? [yellow(permissions)] : [])];
  return [[bold(item.id), gist(item.title, 200)], ...details.map((detail) => ['', detail])];
}

function commandsView(status: Status): Line[] {
  const { setup, gates } = status.checks;
  const commands = [...(setup ? [['set-up', setup] as const] : []), ...Object.entries(gates)];
  const paint = status.sandbox === 'none' ? yellow : dim;
  const ungated = noGateText(status);
  return titled('Commands that will run', [
    ...table(commands.map(([name, command]) => [name, cyan(command)])),
    ...(ungated ? block(ungated, '  ', yellow) : []),
    hanging(['  '], paint(SANDBOX_LABELS[status.sandbox])),
  ]);
}

export function roundView(status: Status, round: Outlook & { plan: PlannedItem[] }): Line[] {
  const rules = round.groundRules.map((rule) => hanging(['  - '], gist(rule, 2000)));
  return sections(
    titled('Report', round.report ? block(round.report) : []),
    titled('Ground rules', rules),
    trialView(round, status),
    titled(`Plan: ${counted(round.plan.length, 'item')}`, table(round.plan.flatMap(itemRows))),
    commandsView(status),
    titled('Limits and estimate', table(limitRows(status, round))),
  );
}

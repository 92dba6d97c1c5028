import type { Trial } from '../../loop/schema/texts.ts';
import type { PlanDiff } from '../../loop/status/revision.ts';
import type { Outlook, Status } from '../../loop/status/status.ts';
import { counted, firstOf, shortId } from '../../text.ts';
import { duration } from '../format.ts';
import { block, hanging, type Line, sections, table, titled, titledText } from '../lines.ts';
import { answersView, CHANGE_COLOURS, changesView } from '../revision.ts';
import { SANDBOX_LABELS } from '../status.ts';
import { bold, cyan, dim, gist, green, red, type Span, yellow } from '../text.ts';
import {
  type BaselineRun,
  canaryText,
  expectedRedText,
  fullGateRows,
  limitRows,
  modelText,
  noGateText,
  type PlannedItem,
  plannedItemText,
  resultOf,
  runText,
} from './words.ts';

const MAX_RED_TESTS = 10;

const RESULT_COLOURS = { green, red, 'red, as expected': yellow };

function resultSpan(run: BaselineRun, trial: Trial): Span {
  const result = resultOf(run, trial);
  return RESULT_COLOURS[result](result);
}

function gateRows(gate: BaselineRun & { name: string }, trial: Trial): Span[][] {
  const reds = gate.tests?.red ?? [];
  const output = resultOf(gate, trial) === 'red' ? [gate.output] : [];
  const faults = reds.length > 0 ? firstOf(reds, MAX_RED_TESTS) : output;
  return [
    [gate.name, resultSpan(gate, trial), runText(gate)],
    ...faults.filter(Boolean).map((text) => ['', '', red(gist(text, 300))]),
  ];
}

function trialView(trial: Trial, { conversational }: Status): Line[] {
  const { model, baseline } = trial;
  const { commit, setup, gates } = baseline;
  const rows = [
    ...(setup ? [['set-up', resultSpan(setup, trial), duration(setup.ms)]] : []),
    ...[...gates, ...(trial.commits?.hooks ?? [])].flatMap((run) => gateRows(run, trial)),
    conversational ? ['model', green('ready'), modelText(trial)] : ['agent', dim('not run'), model ?? ''],
    ...(trial.reviewer ? [['reviewer', green('ready'), modelText(trial.reviewer)]] : []),
  ];
  const [expected, canaries] = [expectedRedText(trial), canaryText(trial)];
  const paint = baseline.canaries?.warning ? yellow : dim;
  return titled(`Tried on ${shortId(commit)}`, [
    ...table(rows),
    ...(expected ? block(expected) : []),
    ...(canaries ? block(canaries, '  ', paint) : []),
  ]);
}

/** Details are shown whole: they are what the workers obey. */
function planView(plan: PlannedItem[], changes?: PlanDiff | null): Line[] {
  const marks = new Map(changes?.items.map(({ id, is }) => [id, CHANGE_COLOURS[is](`  (${is})`)]));
  const width = plan.reduce((widest, { id }) => Math.max(widest, id.length), 0) + 2;
  const indent = ' '.repeat(width + 2);
  const items = plan.map((item) => {
    const { summary, details, commands, warnings } = plannedItemText(item);
    return [
      hanging(['  ', bold(item.id.padEnd(width))], gist(item.title, 200), marks.get(item.id) ?? ''),
      hanging([indent], dim(summary)),
      ...(details ? block(details, indent) : []),
      ...[...commands.map(cyan), ...warnings.map(yellow)].map((span) => hanging([indent], span)),
    ];
  });
  const hasDetails = plan.some(({ details }) => details);
  return titled(`Plan: ${counted(plan.length, 'item')}`, hasDetails ? sections(...items) : items.flat());
}

function commandsView(status: Status): Line[] {
  const { setup, format, gates } = status.checks;
  const commands = [
    ...(setup ? [['set-up', setup] as const] : []),
    ...(format ? [['format', format] as const] : []),
    ...Object.entries(gates),
  ];
  const paint = status.sandbox === 'none' ? yellow : dim;
  const ungated = noGateText(status);
  return titled('Commands that will run', [
    ...table(commands.map(([name, command]) => [name, cyan(command)])),
    ...table(fullGateRows(status).map(([name, command, when]) => [name, cyan(command), dim(when)])),
    ...(ungated ? block(ungated, '  ', yellow) : []),
    hanging(['  '], paint(SANDBOX_LABELS[status.sandbox])),
  ]);
}

export function roundView(
  status: Status,
  round: Outlook & { plan: PlannedItem[]; changes?: PlanDiff | null },
): Line[] {
  const rules = round.groundRules.map((rule) => hanging(['  - '], gist(rule, 2000)));
  return sections(
    titledText('Report', round.report),
    titled('Ground rules', rules),
    trialView(round, status),
    planView(round.plan, round.changes),
    commandsView(status),
    titled('Limits and estimate', table(limitRows(status, round))),
    // These come last, where a terminal leaves them in sight above the questions.
    answersView(status),
    round.changes ? changesView(round.changes) : [],
  );
}

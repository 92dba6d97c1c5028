import type { ItemSpec } from '../loop/schema/plan.ts';
import type { GateBaseline, Trial } from '../loop/schema/texts.ts';
import { pricedUsd } from '../loop/state/usage.ts';
import type { Estimate } from '../loop/status/estimate.ts';
import { commandsText, permissionText } from '../loop/status/question-text.ts';
import type { Changes } from '../loop/status/revision.ts';
import type { ItemStatus, Outlook, Status } from '../loop/status/status.ts';
import { counted, firstOf, listed, shortId } from '../text.ts';
import { amount, costInDollars, dollars, dotted, duration, passCount } from './format.ts';
import { block, hanging, type Line, sections, table, titled, titledText } from './lines.ts';
import { answersView, CHANGE_COLOURS, changesView } from './revision.ts';
import { SANDBOX_LABELS } from './status.ts';
import { bold, cyan, dim, gist, green, red, type Span, yellow } from './text.ts';

const MAX_RED_TESTS = 10;
const MAX_FLAKY = 5;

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
function planView(plan: PlannedItem[], changes?: Changes | null): Line[] {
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
  round: Outlook & { plan: PlannedItem[]; changes?: Changes | null },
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

// The page shows the same text as the terminal, through the functions below.

export type BaselineRun = Pick<GateBaseline, 'green' | 'ms' | 'output'> & Partial<GateBaseline>;

/** Set-up has no name. If it is red and the round is shown at all, the plan is to build the project. */
export function resultOf({ name, green, tests }: BaselineRun, { expectedRed }: Trial) {
  if (green) return 'green';
  const isExpected =
    expectedRed &&
    !tests?.red.length &&
    (expectedRed.isEmpty || !name || Object.hasOwn(expectedRed.builtBy, name));
  return isExpected ? 'red, as expected' : 'red';
}

export function expectedRedText({ expectedRed }: Trial): string | null {
  if (!expectedRed) return null;
  const { builtBy } = expectedRed;
  const builders = [...new Set(Object.values(builtBy))].map((item) => {
    const gates = Object.keys(builtBy).flatMap((gate) => (builtBy[gate] === item ? [`"${gate}"`] : []));
    return `Once ${item} lands, ${listed(gates)} must pass.`;
  });
  return [
    ...(expectedRed.isEmpty ? ['There is no code yet, so red gates are expected.'] : []),
    ...builders,
  ].join(' ');
}

export function runText({ ms, tests, flaky = [], rewrote }: BaselineRun): string {
  const counts = tests && [
    `${counted(tests.passed, 'test')} passed`,
    tests.red.length > 0 && `${tests.red.length} failed`,
    tests.skipped > 0 && `${tests.skipped} skipped`,
  ];
  const flakes = flaky.length > 0 && `flaky: ${firstOf(flaky, MAX_FLAKY).join(', ')}`;
  return dotted(
    duration(ms),
    ...(counts ?? []),
    flakes,
    rewrote !== undefined && `rewrites ${listed(rewrote, 3)}`,
  );
}

/** Whether the gates went red when the code was broken on purpose, and what follows if they did not. */
export function canaryText({ baseline: { canaries } }: Trial): string | null {
  if (!canaries) return null;
  const { seen, blind, setupCopies, warning } = canaries;
  const sentences = [
    seen && 'A gate goes red when the code is broken on purpose.',
    setupCopies && 'Set-up installs a copy of the code, so it will run again for every change.',
    warning && `${warning}\nChanges to code that no gate runs will be marked unproven.`,
    blind && 'Unless you approve the plan yourself, each of them waits for your answer.',
  ];
  return sentences.filter(Boolean).join('\n');
}

export function modelText({ model, price, billing }: Pick<Trial, 'model' | 'price' | 'billing'>): string {
  const figures = price && `$${price.input} in, $${price.output} out, per million tokens`;
  const assumed = `price unknown, so the budget assumes ${figures}; set agent.prices to correct that`;
  const priced = price?.isAssumed ? assumed : (figures ?? 'price unknown');
  return dotted(model, billing?.words ?? false, !billing?.subscription && priced);
}

type PlannedItem = (ItemSpec | ItemStatus) &
  Partial<Pick<ItemSpec, 'allow' | 'gates' | 'details'>> &
  Partial<Pick<ItemStatus, 'tried'>>;

export const inputsText = (tried: ItemStatus['tried']): string[] =>
  tried?.inputs.length ? [`may not change: ${listed(tried.inputs)}`] : [];

/** What the owner approves with an item: its kind, size and order, its details, its commands, its permissions, and what to beware of. */
export function plannedItemText({ kind, size, after, gates = {}, allow = {}, tried, ...item }: PlannedItem) {
  const replaced = Object.entries(gates).map(([name, command]) => `gate ${name} becomes: ${command}`);
  const allowed = Object.entries(allow).flatMap(([rule, given]) =>
    given ? [given === true ? rule : `${rule} in ${given.join(', ')}`] : [],
  );
  return {
    summary: dotted(kind, size, after.length > 0 && `after ${after.join(', ')}`),
    details: item.details?.trim() ?? '',
    commands: [...commandsText(item), ...inputsText(tried), ...replaced],
    warnings: [
      ...(allowed.length > 0 ? [`has permission for: ${allowed.join('; ')}`] : []),
      ...(tried?.warnings ?? []),
    ],
  };
}

export const fullGateRows = ({ checks }: Status) =>
  Object.entries(checks.fullGates ?? {}).map(([name, command]) => {
    const part = checks.affected?.includes(name) ? '; each item runs the tests that it affects' : '';
    return [name, command, `a full gate: runs in the background, and was not tried${part}`] as const;
  });

export function noGateText({ checks, infersGates }: Status): string | null {
  if (Object.keys(checks.gates).length > 0 || checks.fullGates) return null;
  return infersGates
    ? 'There is no gate yet. Gates will be inferred from the files of each change.'
    : "There is no gate: only each item's own check will run.";
}

export const forecast = ({ passes, hours, ...cost }: Estimate): string[] => [
  passCount(passes),
  duration(Math.max(1, Math.round(hours * 60)) * 60_000),
  costInDollars(cost) ?? 'cost unknown',
];

/** False where no price is known, or a subscription pays. */
export const moneyLimit = ({ usage, limits }: Status, outlook: Outlook | null): string | false =>
  pricedUsd(usage) !== null && !outlook?.billing?.subscription && dollars(limits.budget.usd);

export function limitRows(status: Status, outlook: Outlook): [name: string, text: string][] {
  const { budget, timeouts, parallel, attempts, review } = status.limits;
  const tokens = status.conversational && `${amount(budget.tokens)} tokens`;
  const tries = `${counted(attempts, 'attempt')} each`;
  return [
    ['budget', dotted(moneyLimit(status, outlook), passCount(budget.passes), tokens, duration(budget.time))],
    ['items', dotted(`${parallel} at a time`, tries, review ? 'reviewed' : 'no review')],
    ['timeouts', dotted(...Object.entries(timeouts).map(([name, ms]) => `${name} ${duration(ms)}`))],
    ...status.signoffs.map((given): [string, string] => ['sign-off', `may ${permissionText(given)}`]),
    ['estimate', `roughly ${dotted(...forecast(outlook.estimate))}`],
  ];
}

// The words of the sign-off round, which the terminal and the page share.

import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { GateBaseline, Trial } from '../../loop/schema/texts.ts';
import { commandsText, permissionText } from '../../loop/status/question-text.ts';
import type { ItemStatus, Outlook, Status } from '../../loop/status/status.ts';
import { counted, firstOf, listed } from '../../text.ts';
import { forecast, moneyLimit } from '../budget.ts';
import { amount, dotted, duration, passCount } from '../format.ts';

const MAX_FLAKY = 5;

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

export type PlannedItem = (ItemSpec | ItemStatus) &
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

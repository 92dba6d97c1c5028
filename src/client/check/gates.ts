// The gates of a check: which they are, and what a red one means.

import { UserError } from '../../errors.ts';
import type { Checks } from '../../loop/schema/texts.ts';
import { checksOf } from '../../loop/state/checks.ts';
import { configOf } from '../../loop/state/limits.ts';
import { listPaths } from '../../repo/files.ts';
import { paragraphs } from '../../text.ts';
import { measureGate } from '../../verify/baseline.ts';
import { describeFailure, explanation, type GateFailure } from '../../verify/gates/failure.ts';
import { type ChangeOnParent, failuresOf, type KnownReds, WHOLE_GATE } from '../../verify/gates/gate.ts';
import { mayBuild } from '../../verify/gates/purpose.ts';
import type { GateRunner } from '../../verify/gates/runner.ts';
import { checksAt, checksOfBareTests } from '../../verify/inference/infer.ts';
import { testFileMatcher } from '../../verify/project/test-files.ts';
import type { RunContext } from '../../verify/workbench/workbench.ts';
import { type ChangedPlace, type Finding, placeIn } from './findings.ts';

const MOST_TESTS = 10;

export type Commands = { checks: Checks; parentChecks: Checks; bringsGates: boolean };

/** Gates are inferred from the base, so that a branch cannot drop one. Set-up follows the branch, which may need more. */
export async function commandsFor(
  { repo, settings }: RunContext,
  base: string,
  head: string,
  folder: string,
): Promise<Commands> {
  const hasSetup = settings.setup !== undefined;
  const hasGates = ({ gates }: Checks) => Object.keys(gates).length > 0;
  async function infer(commit: string): Promise<Checks> {
    if (settings.gates !== undefined) return { setup: null, gates: {} };
    const found = await checksAt(repo, commit, { hasSetup, folder });
    return hasGates(found) ? found : ((await checksOfBareTests(repo, commit, hasSetup)) ?? found);
  }
  const [before, after] = await Promise.all([infer(base), infer(head)]);
  const withSettings = (proposed: Checks) =>
    checksOf({ config: configOf(settings), checks: { proposed, overrides: {}, knownReds: {} } });
  return {
    checks: withSettings({ setup: after.setup ?? before.setup, gates: { ...after.gates, ...before.gates } }),
    parentChecks: withSettings(before),
    bringsGates: !hasGates(before) && hasGates(after),
  };
}

/**
 * Runs the gates, and on the parent those that are red. A loop measures its base first, which here would double the
 * time of every green check. `broken` are the gates that fail there as a whole.
 */
export async function redsOfParent(runner: GateRunner, { subject, parent }: ChangeOnParent) {
  const knownReds: KnownReds = {};
  const broken: string[] = [];
  let gatesMs = 0;
  for (const gate of subject.gates) {
    const result = await runner.result(subject, gate);
    gatesMs += result.ms;
    if (result.green) continue;
    const before = parent.gates.some(({ name }) => name === gate.name) && (await runner.result(parent, gate));
    if (result.end === 'setup' && before && before.end === 'setup') {
      const failure = describeFailure({ gate, result: before, failures: [] });
      const advice = 'Fix that, or give "setup" and "gates" in handoff.yaml.';
      throw new UserError(paragraphs(`Set-up (${parent.setup}) fails on the base too.`, failure, advice));
    }
    if (before && failuresOf(before).includes(WHOLE_GATE)) broken.push(gate.name);
    else if (before && !before.green)
      knownReds[gate.name] = (await measureGate(runner, parent, gate)).measured.tests?.red ?? [];
    if (result.end === 'setup' || (mayBuild(gate) && !result.report)) break;
  }
  return { knownReds, broken, gatesMs };
}

export const BROKEN_ON_BASE =
  'It fails on the base too, and gives no test names to tell old failures from new. Fix it, or choose other "gates" in handoff.yaml.';

/** One finding for each failing test, or else one for the gate. */
export async function redFindings(
  { repo, settings }: RunContext,
  commit: string,
  failure: GateFailure,
  changed: ChangedPlace[],
): Promise<Finding[]> {
  const tracked = await listPaths(repo, commit);
  const isTest = testFileMatcher(settings.tests);
  const finding = (message: string, detail: string, isLikely: (path: string) => boolean): Finding => {
    const place = placeIn(detail, tracked, isLikely);
    return {
      is: 'red',
      step: 'gate',
      rule: null,
      ...place,
      message,
      detail,
      files: place.path ? [place.path] : [],
    };
  };
  const { failures, gate, note, result } = failure;
  if (failures.includes(WHOLE_GATE) || failures.length > MOST_TESTS || note || result.refusals.length > 0) {
    const [message = '', ...rest] = describeFailure(failure).split('\n');
    const isChanged = (path: string) => changed.some((one) => one.path === path);
    return [finding(message, rest.join('\n').trim(), (path) => isTest(path) || isChanged(path))];
  }
  return [...new Set(failures)].map((name) => {
    const said = explanation({ ...failure, failures: [name] }).replace(`Failing: ${name}\n\n`, '');
    return finding(`${name} fails in the gate "${gate.name}".`, said.replace(`${name}\n`, ''), isTest);
  });
}

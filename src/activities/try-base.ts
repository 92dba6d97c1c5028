// Tries the agent, set-up and gates on the base commit, so that a broken environment shows while the owner is there.

import { availableParallelism } from 'node:os';
import { activityInfo } from '@temporalio/activity';
import { openJournal } from '../agents/journal/journal.ts';
import { probeAgents } from '../agents/run.ts';
import { fingerprint } from '../home/hash.ts';
import { passPath } from '../home/loop-files.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { ItemTrialInput, TrialInput } from '../loop/jobs/inputs.ts';
import type { SlowGate, Tried, TriedItem } from '../loop/schema/outcomes.ts';
import type { ItemSpec } from '../loop/schema/plan.ts';
import type { Baseline, GateBaseline, HookBaseline, Ref, Trial } from '../loop/schema/texts.ts';
import { passFolder } from '../loop/state/names.ts';
import { listPaths } from '../repo/files.ts';
import { getText, putText, readerOf } from '../repo/records/texts.ts';
import { redactor } from '../sandbox/output/secrets.ts';
import { clip, headlineOf, paragraphs } from '../text.ts';
import { measureBaseline } from '../verify/baseline.ts';
import { withCurrentCopy } from '../verify/canary/records.ts';
import { tryCommitting } from '../verify/commit/trial.ts';
import { tryCommands } from '../verify/comparison/trial.ts';
import { subjectOf } from '../verify/gates/gate.ts';
import { canNarrow } from '../verify/gates/part.ts';
import { GateRunner } from '../verify/gates/runner.ts';
import { conditionsOf } from '../verify/gates/store.ts';
import { sanitize } from '../verify/workbench/sanitize.ts';
import type { RunContext } from '../verify/workbench/workbench.ts';
import { activity } from './runtime/activity.ts';
import { openRunContext } from './runtime/run-context.ts';
import { storeNote, storeSetback, storeText } from './runtime/store-results.ts';

const SLOW_MS = 20_000;
const NOT_CODE = /^(\.git\w+|handoff\.yaml|licen[cs]e.*|.*\.(md|txt))$/i;

export const tryBase: Activities['tryBase'] = activity(async (input) => {
  const context = await openRunContext(input);
  const startedAt = Date.now();
  const owner = { ...context, checkout: context.repo.checkout };
  const { usage, setback, ...found } = await probeAgents(
    context.settings,
    context.environment,
    context.signal,
    owner,
  );
  const spent = () => ({ usage, contextTokens: 0, startedAt, ms: Date.now() - startedAt });
  if (setback) return { is: 'setback', setback: await storeSetback(context, setback), spent: spent() };

  // The journal is what `watch` and the page show progress from.
  const folder = passPath(input.loop, passFolder(input.pass, 'trial', null));
  using _tracked = context.track?.(folder);
  const journal = await openJournal(folder, input.run, activityInfo().attempt, redactor(context.environment));
  const onCommand = (name: string, command: string) =>
    journal.append({ is: 'engine', text: `${name}: ${headlineOf(command)}` });
  const base = {
    commit: input.tip,
    branch: input.baseBranch,
    checks: input.checks,
    isOwners: input.isFirstRound,
  };
  const keyOf = async () =>
    fingerprint([input.tip, input.checks, input.settings, await conditionsOf(context)]);
  const last = input.lastTrial ? await getText(context.repo, input.lastTrial) : null;
  const same = last && isSound(last.baseline) && last.key === (await keyOf()) ? last : null;
  const baseline = same?.baseline ?? (await measureBaseline({ ...context, onCommand }, base));
  const isSetUp = baseline.setup?.green !== false;
  const commits = same?.commits ?? (await tryCommitting({ ...context, onCommand }, base, isSetUp));
  const outcome = await judge(context, input, { baseline, commits, key: await keyOf(), ...found });
  if (outcome.is === 'tried') {
    const specs = input.drafts.flatMap(({ hasCommands, spec }) => (hasCommands && spec ? spec : []));
    outcome.items = await tryItems({ ...context, onCommand }, { ...base, gatesMs: outcome.ms }, specs);
  }
  return { is: 'ended', outcome, spent: spent() };
});

/** For an item that was added or edited after the sign-off round. */
export const tryItem: Activities['tryItem'] = activity(async (input) => {
  const [tried] = await tryItems(await openRunContext(input), input, [input.spec]);
  if (!tried) throw new Error(`Item ${input.id} was not tried.`);
  return tried;
});

type Base = Pick<ItemTrialInput, 'commit' | 'checks' | 'gatesMs'>;

async function tryItems(context: RunContext, { commit, checks, gatesMs }: Base, specs: Ref<ItemSpec>[]) {
  const { repo } = context;
  await using runner = new GateRunner(context, 'gate');
  const base = subjectOf(commit, withCurrentCopy(repo.loopId, checks));
  const tried: TriedItem[] = [];
  for (const spec of specs) {
    const item = await getText(repo, spec);
    tried.push({
      id: item.id,
      commit,
      trial: await putText(repo, await tryCommands(runner, base, item, gatesMs)),
    });
  }
  return tried;
}

/** What failed as a whole is tried again, since the owner may have mended the machine. */
const isSound = ({ setup, gates, canaries }: Baseline) =>
  setup?.green !== false && !canaries?.blind && gates.every(({ green, tests }) => green || tests);

async function judge(context: RunContext, input: TrialInput, trial: Trial): Promise<Tried> {
  const { setup, gates } = trial.baseline;
  const unrun = Object.entries(setup?.green === false ? input.checks.gates : {});
  const failing = [
    ...gates.filter(({ green }) => !green),
    ...unrun.map(([name, command]) => ({ name, command, tests: null, output: '' })),
  ];
  const isEmpty =
    failing.length > 0 && (await listPaths(context.repo, input.tip)).every((path) => NOT_CODE.test(path));
  const red = await Promise.all(failing.map((gate) => redGate(context, input, gate, isEmpty)));
  // Set-up may fail where there is no project yet, and the plan builds it.
  if (setup?.green === false && !(red.length > 0 && red.every(({ builtBy }) => builtBy))) {
    const failed = `Set-up (${setup.command}) fails on the base:\n${setup.output}`;
    const detail = sanitize(context, `${failed}\nFix that, or "setup" in handoff.yaml, then resume.`, 3500);
    const note = await storeNote(context, { summary: `${failed}\nFix the plan's set-up.` });
    return { is: 'broken', detail: await putText(context.repo, detail), note };
  }
  // A hook may run a gate's command, and then it fails until the item that mends that gate has landed.
  const isGates = ({ output }: HookBaseline) =>
    red.some(({ builtBy }) => builtBy) || (red.length > 0 && !/exit code 12[67]\./.test(output));
  const unusable = trial.commits?.hooks.find((hook) => hook.cannotRun && !isGates(hook));
  if (unusable) {
    const failed = `The ${unusable.name === 'format' ? 'formatter' : unusable.name} cannot run in the sandbox:\n${clip(unusable.output, 2500)}`;
    const off = unusable.name === 'format' ? 'format' : 'hooks';
    const cure = `In handoff.yaml, have "setup" install what it needs, grant that under "sandbox", or set "${off}: false". Then resume.`;
    const cached =
      /pre-commit\.log/.test(unusable.output) &&
      'If its hooks are not cached yet, run "pre-commit install-hooks" in your checkout.';
    const note = await storeNote(context, {
      summary: `${failed}\nFix the plan's set-up or formatter, if that is the cause.`,
    });
    return { is: 'broken', detail: await storeText(context, paragraphs(failed, cached, cure)), note };
  }
  const ms = gates.reduce((sum, gate) => sum + gate.ms, setup?.ms ?? 0);
  const builtBy = Object.fromEntries(red.flatMap(({ gate, builtBy }) => (builtBy ? [[gate, builtBy]] : [])));
  const isExpected = isEmpty || Object.keys(builtBy).length > 0;
  const report = await putText(context.repo, {
    ...trial,
    ...(isExpected && { expectedRed: { isEmpty, builtBy } }),
  });
  return {
    is: 'tried',
    report,
    ms,
    gatesAtOnce: gatesAtOnce(trial.baseline),
    blind: trial.baseline.canaries?.blind === true,
    red,
    slow: await slowGates(context, input, trial.baseline),
  };
}

/** The gates of a discovered plan that are worth making full gates. Items must be left with some tests to pass. */
async function slowGates({ repo }: RunContext, input: TrialInput, { commit, gates }: Baseline) {
  if (!input.discovered || input.drafts.length < 2) return [];
  const slow: SlowGate[] = [];
  const testers = gates.filter((gate) => gate.tests || /test|spec|e2e/i.test(`${gate.name} ${gate.command}`));
  for (const gate of testers) {
    if (gate.ms < SLOW_MS || !(gate.green || gate.tests?.red.length)) continue;
    const narrows = await canNarrow(repo, commit, gate);
    if (narrows || testers.some(({ ms }) => ms < SLOW_MS))
      slow.push({ gate: gate.name, ms: gate.ms, narrows });
  }
  return slow;
}

type FailingGate = Pick<GateBaseline, 'name' | 'command' | 'tests' | 'output'>;

async function redGate(
  context: RunContext,
  input: TrialInput,
  { name, command, tests, output }: FailingGate,
  isEmpty: boolean,
) {
  const gate = { gate: name, output: await storeText(context, output) };
  if (tests && tests.red.length > 0)
    return { ...gate, tests: await putText(context.repo, tests.red), builtBy: null };

  const { drafts } = input;
  const specs = drafts.map(({ spec }) => spec);
  const read = await readerOf(context.repo, specs);
  const builder = drafts.find(({ gates, spec }) => name in gates || (spec && read(spec).check === command));
  const scaffold = isEmpty && input.discovered ? drafts.find(({ isRoot }) => isRoot) : undefined;
  return { ...gate, tests: null, builtBy: (builder ?? scaffold)?.id ?? null };
}

/** Enough gate runs to keep the processors busy: one for a parallel build, many for a gate that mostly waits. */
function gatesAtOnce({ gates }: Baseline): number {
  const total = (of: 'ms' | 'cpuMs') => gates.reduce((sum, gate) => sum + gate[of], 0);
  const coresUsed = total('cpuMs') / Math.max(total('ms'), 1000);
  return Math.max(1, Math.min(128, Math.round(availableParallelism() / Math.max(coresUsed, 0.001))));
}

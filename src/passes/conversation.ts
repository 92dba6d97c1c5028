// Runs an agent in one role. It needs no workflow, so a loop's activities and `handoff check` both call it.

import { loginSecrets } from '../agents/acp/programs/login-file.ts';
import { type RoleSpec, withInstructions } from '../agents/brief/prompts.ts';
import type { Journal } from '../agents/journal/journal.ts';
import { openMeter } from '../agents/journal/ledger.ts';
import { isBuiltin, onModel, reviewerOf, setupsOf, withFallbacks } from '../agents/model/setups.ts';
import type { AgentSetup, Ending, Engine, Role } from '../agents/pass/agent.ts';
import { renewLogins, runAgent } from '../agents/run.ts';
import { loopPaths } from '../home/paths.ts';
import type { PassInput } from '../loop/jobs/inputs.ts';
import type { Work } from '../loop/schema/loop.ts';
import type { Gates } from '../loop/schema/settings.ts';
import { allGates } from '../loop/state/checks.ts';
import type { Setback } from '../loop/state/usage.ts';
import { listFiles, listPaths, readTextBlobs } from '../repo/files.ts';
import type { Repository } from '../repo/repository.ts';
import { isExclusive } from '../verify/gates/gate.ts';
import { openWorkbench, type RunContext, type Workbench } from '../verify/workbench/workbench.ts';

export type PassContext = RunContext & {
  input: Pick<PassInput, 'loop' | 'tip' | 'checks' | 'timeouts' | 'budget' | 'spent' | 'deadline'>;
  role: Role;
  item: string | null;
  journal: Journal;
};

/** Thrown out of a pass, which then waits and goes on from its journal. */
export class SetbackError extends Error {
  readonly setback: Setback;
  constructor(setback: Setback) {
    super(setback.detail);
    this.setback = setback;
  }
}

/** Adds the agents' logins to what is redacted. They are renewed first, so that it is the new tokens that are. */
export async function withLogins(context: RunContext): Promise<RunContext> {
  const setups = setupsOf(context.settings, context.environment);
  await renewLogins(setups, context.settings.sandbox);
  return { ...context, environment: { ...context.environment, ...loginSecrets(setups) } };
}

/** `model` is the item's own, where it has one. */
export function agentOf({ role, settings, environment }: PassContext, model?: string): AgentSetup {
  if (role === 'review') return reviewerOf(settings, environment);
  const { agent } = settings;
  return onModel(
    { settings: agent, environment },
    model ?? (role === 'discovery' ? agent.discoveryModel : undefined),
  );
}

function engineFor(repo: Repository, workbench: Workbench, tip: string): Engine {
  const tree = async () => (await workbench.snapshot()).tree;
  return {
    paths: () => listPaths(repo, tip),
    tree,
    files: async () => listFiles(repo, await tree()),
    texts: (ids, maxBytes) => readTextBlobs(repo, ids, maxBytes),
    indexFolder: loopPaths(repo.loopId).index,
  };
}

type Extras = { checkpoint(): Promise<string>; gates?: Gates; model?: string; engine?: Partial<Engine> };

export async function runConversation<Report>(
  pass: PassContext,
  workbench: Workbench,
  roleSpec: RoleSpec<Report>,
  { checkpoint, gates = pass.input.checks.gates, model, engine }: Extras,
): Promise<Exclude<Ending<Report>, { is: 'setback' }>> {
  const { repo, input, item, journal, settings, signal } = pass;
  const meter = await openMeter(input.loop, input);
  const outOfTime: Setback = { is: 'budget', detail: 'The budget of time is spent.' };
  const ending = await runAgent(agentOf(pass, model), (agent) => ({
    ...withInstructions(roleSpec, agent.settings.kind !== 'command'),
    item,
    workspace: workbench.workspace.path,
    shell: workbench.shell,
    engine: { ...engineFor(repo, workbench, input.tip), ...engine },
    gates,
    fullGates: input.checks.fullGates,
    exclusive: Object.entries({ ...input.checks.fullGates, ...gates })
      .filter(([name]) => isExclusive(settings, Object.keys(allGates(input.checks)), name))
      .map(([, command]) => command),
    checkpoint,
    journal,
    meter: { ...meter, exhausted: () => (Date.now() >= input.deadline ? outOfTime : meter.exhausted()) },
    timeouts: input.timeouts,
    signal,
  }));
  if (ending.is === 'setback') throw new SetbackError(ending.setback);
  return ending;
}

/** A pass that only reads: the tip, or `work` staged on its base. Whatever it does to its workspace is thrown away. */
export async function runReadOnly<Report>(
  pass: PassContext,
  roleSpec: RoleSpec<Report> | ((workbench: Workbench, setUp: () => Promise<void>) => RoleSpec<Report>),
  work?: Work,
) {
  const commit = work?.commit ?? pass.input.tip;
  const { setup } = pass.input.checks;
  // Most such passes run no command, and need not wait for set-up. But set-up may be what installs an agent's program.
  const isDeferred = setup !== null && withFallbacks(agentOf(pass)).every(isBuiltin);
  await using workbench = await openWorkbench(pass, {
    purpose: 'agent',
    commit,
    setup: isDeferred ? null : setup,
  });
  const stage = async () => void (work && (await workbench.workspace.stageOn(work.base)));
  await stage();
  let settingUp: Promise<void> | undefined;
  async function setUp(): Promise<void> {
    if (isDeferred) settingUp ??= workbench.prepare({ commit, setup }).then(stage);
    await settingUp;
  }
  const spec = typeof roleSpec === 'function' ? roleSpec(workbench, setUp) : roleSpec;
  return await runConversation(pass, workbench, spec, { checkpoint: async () => commit, engine: { setUp } });
}

/** Why a pass gave no report. */
export const whyNoReport = (ending: Exclude<Ending<unknown>, { is: 'setback' | 'reported' }>): string =>
  ending.is === 'failed' ? ending.why : 'It ran out of context or turns.';

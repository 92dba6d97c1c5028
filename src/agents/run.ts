// Dispatches to the configured kind of agent. The large ones are imported lazily, because the CLI imports this file
// too.
import { UserError } from '../errors.ts';
import type { Settings } from '../loop/schema/settings.ts';
import { addUsage, NO_USAGE, type Setback } from '../loop/state/usage.ts';
import { redactor } from '../sandbox/output/secrets.ts';
import type { ProbeSandbox } from './acp/probe.ts';
import { launchOf } from './acp/programs/launch.ts';
import { loginProfile } from './acp/programs/login-file.ts';
import { speaksAcp } from './acp/programs/profiles.ts';
import { endpointOf } from './model/endpoint.ts';
import { hasReviewer, reviewerOf, withFallbacks } from './model/setups.ts';
import {
  type AgentSetup,
  type Assignment,
  type Ending,
  type Engine,
  needsOwner,
  type Probe,
  type Role,
} from './pass/agent.ts';
import { ServerDidNotStart, serversOf } from './pass/mcp-settings.ts';
import { runCommandAgent } from './program/command-agent.ts';

/** A backoff's first step, for a setback that states no time. */
const USUAL_WAIT_MS = 60_000;

/** Gives the first result that is no limit or outage, or else the one that ends soonest. */
async function untilAvailable<Result>(
  main: AgentSetup,
  attempt: (setup: AgentSetup) => Promise<Result>,
  setbackIn: (result: Result) => Setback | null,
): Promise<Result> {
  const waitOf = (setback: Setback | null) => {
    if (!setback || setback.is === 'budget') return -1;
    return 'waitMs' in setback ? (setback.waitMs ?? USUAL_WAIT_MS) : Number.POSITIVE_INFINITY;
  };
  let best = await attempt(main);
  for (const fallback of withFallbacks(main).slice(1)) {
    const setback = setbackIn(best);
    if (!setback || !('waitMs' in setback)) break;
    const next = await attempt(fallback);
    if (waitOf(setbackIn(next)) < waitOf(setback)) best = next;
  }
  return best;
}

type Work<Report> = Assignment<Report> & { engine: Engine };

/** A fallback goes on from the journal and the workspace, and keeps the pass, since its cache now holds it. */
export const runAgent = <Report>(
  setup: AgentSetup,
  assignmentFor: (agent: AgentSetup) => Work<Report>,
): Promise<Ending<Report>> =>
  untilAvailable(
    setup,
    (one) => runOne(one, assignmentFor(one)),
    (ending) => (ending.is === 'setback' ? ending.setback : null),
  );

async function runOne<Report>(setup: AgentSetup, assignment: Work<Report>): Promise<Ending<Report>> {
  const setback = setupFailure(setup);
  if (setback) return { is: 'setback', setback };
  const pass = { ...assignment, setup, redact: redactor(setup.environment) };
  if (setup.settings.kind === 'command') return runCommandAgent(pass);
  const running = speaksAcp(setup.settings)
    ? (await import('./acp/login.ts')).runOnLogin(pass)
    : (await import('./builtin/conversation.ts')).runBuiltinAgent(pass);
  return running.catch((error) =>
    error instanceof ServerDidNotStart ? needsOwner(error.message) : Promise.reject(error),
  );
}

/** A failure is left for the pass that needs that login. */
export async function renewLogins(setups: AgentSetup[], sandbox: Settings['sandbox']): Promise<void> {
  for (const setup of setups.filter((one) => loginProfile(one) && !setupFailure(one)))
    await (await import('./acp/login.ts')).renewIfDue(setup, sandbox);
}

/** The window that a brief in this role must fit, if it is known. Only the built-in agent's server can be asked. */
export async function windowFor(setup: AgentSetup, role: Role, signal: AbortSignal) {
  const { kind = 'builtin', contextWindow } = setup.settings;
  if (kind !== 'builtin' || setupFailure(setup)) return contextWindow;
  return (await import('./builtin/participants.ts')).sharedWindow(setup, role, signal);
}

/** Throws a UserError that says how to set a model up. Does no I/O. */
export function assertAgentReady(setup: AgentSetup): void {
  const { kind = 'builtin', team, command } = setup.settings;
  if (team && kind !== 'builtin') {
    throw new UserError(`handoff.yaml: agent.team needs the built-in agent, but agent.kind is "${kind}".`);
  }
  if (!command && (kind === 'command' || kind === 'acp')) {
    throw new UserError(`handoff.yaml: agent.kind is "${kind}", but agent.command does not say what to run.`);
  }
  serversOf(setup);
  if (speaksAcp(setup.settings)) launchOf(setup);
  if (kind === 'builtin') endpointOf(setup);
}

/** Makes one small model call. A custom command is not probed, because it may exist only in the workspace. */
export async function probeAgent(
  setup: AgentSetup,
  signal: AbortSignal,
  sandbox: ProbeSandbox,
): Promise<Probe> {
  const { kind, command, model } = setup.settings;
  const setback = setupFailure(setup);
  if (setback || kind === 'command' || kind === 'acp')
    return { usage: NO_USAGE, setback, model: command ?? model ?? '', price: null };
  if (speaksAcp(setup.settings)) {
    const [{ probeProgram }, { runOnLogin }] = await Promise.all([
      import('./acp/probe.ts'),
      import('./acp/login.ts'),
    ]);
    return probeProgram(setup, signal, sandbox, runOnLogin);
  }
  return (await import('./builtin/probe.ts')).probeModel(setup, signal);
}

/** Tries the agent, and the reviewer if the settings name one. */
export async function probeAgents(
  settings: Settings,
  environment: AgentSetup['environment'],
  signal: AbortSignal,
  sandbox: ProbeSandbox,
): Promise<Probe> {
  const probe = (main: AgentSetup) =>
    untilAvailable(
      main,
      (one) => probeAgent(one, signal, sandbox),
      ({ setback }) => setback,
    );
  const own = await probe({ settings: settings.agent, environment });
  if (own.setback || !hasReviewer(settings)) return own;
  const { usage, setback, ...reviewer } = await probe(reviewerOf(settings, environment));
  const blamed = setback && { ...setback, detail: `The reviewer: ${setback.detail}` };
  return { ...own, reviewer, usage: addUsage(own.usage, usage), setback: blamed };
}

/** A loop can be resumed from a shell that lacks the key. It then waits for its owner. */
function setupFailure(setup: AgentSetup): Setback | null {
  try {
    assertAgentReady(setup);
    return null;
  } catch (error) {
    if (error instanceof UserError) return { is: 'owner', detail: error.message };
    throw error;
  }
}

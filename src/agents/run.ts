// The way in: picks the kind of agent.
import { Mistake } from '../loop/mistake.ts';
import { NO_USAGE, type Setback, type Usage } from '../loop/usage.ts';
import type { Agent, AgentSetup } from './agent.ts';
import { runCommandAgent } from './command.ts';

export type Probe = {
  usage: Usage;
  setback: Setback | null;
  model: string;
  /** US dollars for a million tokens. */
  price: { input: number; cachedInput: number; output: number } | null;
};

export const runAgent: Agent = async (setup, assignment) =>
  runCommandAgent(commandOf(setup), setup, assignment);

/** Throws a Mistake that says how to set a model up. Does no I/O. */
export function assertAgentReady(setup: AgentSetup): void {
  commandOf(setup);
}

export async function probeAgent(setup: AgentSetup, _signal: AbortSignal): Promise<Probe> {
  return { usage: NO_USAGE, setback: null, model: commandOf(setup), price: null };
}

function commandOf({ settings }: AgentSetup): string {
  if (settings.command) return settings.command;
  throw new Mistake('handoff.yaml: agent.kind is "command", but agent.command does not say what to run.');
}

// What test, build and lint share: running some of the gates, and saying how each went.
import type { Gates } from '../../../loop/settings.ts';
import { execute, tell } from './run.ts';
import type { Bench } from './tool.ts';

/** Enough for a runner's totals. */
const GREEN_CHARS = 400;

export const gatesLike = (gates: Gates, likeness: RegExp): Gates =>
  Object.fromEntries(Object.entries(gates).filter(([name]) => likeness.test(name)));

/** Go's events are for the engine. A model reads the plain report better. */
const forReading = (command: string) => command.replace(/^go test -json(?=[^|>]*$)/, 'go test');

export async function runGates(gates: Gates, bench: Bench): Promise<string> {
  const chosen = Object.entries(gates);
  const told: string[] = [];
  for (const [name, command] of chosen) {
    const ran = await execute(forReading(command), bench, { standsFor: command });
    const green = ran.end === 'exit' && ran.exitCode === 0;
    const room = green ? GREEN_CHARS : Math.max(GREEN_CHARS, bench.maxChars / 2 / chosen.length);
    told.push(`${name} (${command}) ${green ? 'passed' : 'FAILED'}. ${tell(ran, bench, room)}`);
  }
  return told.join('\n\n');
}

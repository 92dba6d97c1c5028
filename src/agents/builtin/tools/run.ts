import { z } from 'zod';
import { digest } from '../../../sandbox/digest.ts';
import { alone } from '../../../sandbox/exclusive.ts';
import type { Ran } from '../../../sandbox/shell.ts';
import { inWords } from '../../clock.ts';
import { type Bench, tool } from './tool.ts';

/** The kernel refuses a single argument of 128 KB. */
const LONGEST_COMMAND = 30_000;

export const run = tool({
  name: 'run',
  description: "Run a shell command in the project's root. It gets no input.",
  effect: 'acts',
  parameters: z.object({
    command: z
      .string()
      .min(1)
      .max(LONGEST_COMMAND, 'too long: write it to a file and run that')
      .refine((command) => !command.includes('\0'), 'it holds a NUL character'),
  }),
  async use({ command }, bench) {
    return tell(await execute(command, bench), bench, bench.maxChars / 2);
  },
});

/** A model often runs a gate's command itself, with more words around it. */
export function execute(command: string, { shell, exclusive, timeouts, signal }: Bench): Promise<Ran> {
  const run = () => shell.run(command, { timeoutMs: timeouts.gate, idleMs: timeouts.idle, signal });
  return exclusive.some((gate) => command.includes(gate)) ? alone(run, signal) : run();
}

export function tell(ran: Ran, { timeouts }: Bench, maxChars: number): string {
  const end = {
    exit: ran.exitCode === null ? 'It was killed.' : `Exit code ${ran.exitCode}.`,
    timeout: `It ran for ${inWords(timeouts.gate)}, and was ended.`,
    idle: `It did nothing for ${inWords(timeouts.idle)}, and was ended.`,
  }[ran.end];
  return [end, digest(ran.output, Math.floor(maxChars)), ...ran.refusals].filter(Boolean).join('\n');
}

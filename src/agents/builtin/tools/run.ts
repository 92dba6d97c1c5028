import { z } from 'zod';
import { digest } from '../../../sandbox/digest.ts';
import { alone } from '../../../sandbox/exclusive.ts';
import type { Ran } from '../../../sandbox/shell.ts';
import { inWords } from '../../clock.ts';
import { type Bench, Misuse, tool } from './tool.ts';

/** The kernel refuses a single argument of 128 KB. */
const LONGEST_COMMAND = 30_000;
const MOST_JOBS = 8;

export const run = tool({
  name: 'run',
  description: "Run a shell command in the project's root. It gets no input.",
  effect: 'acts',
  subject: 'command',
  parameters: z.object({
    command: z
      .string()
      .min(1)
      .max(LONGEST_COMMAND, 'too long: write it to a file and run that')
      .refine((command) => !command.includes('\0'), 'it holds a NUL character'),
    background: z.boolean().optional(),
  }),
  async use({ command, background }, bench) {
    if (!background) return tell(await execute(command, bench), bench, bench.maxChars / 2);
    if (bench.jobs.running() >= MOST_JOBS)
      throw new Misuse(`${MOST_JOBS} jobs are running. Wait for one, or kill it.`);
    const job = bench.jobs.start((killed, onOutput) =>
      execute(command, { ...bench, signal: AbortSignal.any([bench.signal, killed]) }, { onOutput }),
    );
    return `Started job ${job}.`;
  },
});

/** `standsFor` is the gate that the command was made from. `onOutput` marks a job, which may idle as a server does. */
type Manner = { standsFor?: string; onOutput?(text: string): void };

/** A model often runs a gate's command itself, with more words around it. */
export function execute(
  command: string,
  bench: Bench,
  { standsFor = command, onOutput }: Manner = {},
): Promise<Ran> {
  const { shell, exclusive, timeouts, signal } = bench;
  const idleMs = onOutput ? undefined : timeouts.idle;
  const run = () => shell.run(command, { timeoutMs: timeouts.gate, idleMs, signal, onOutput });
  return exclusive.some((gate) => standsFor.includes(gate)) ? alone(run, signal) : run();
}

export function tell(ran: Ran, { timeouts }: Bench, maxChars: number): string {
  const end = {
    exit: ran.exitCode === null ? 'It was killed.' : `Exit code ${ran.exitCode}.`,
    timeout: `It ran for ${inWords(timeouts.gate)}, and was ended.`,
    idle: `It did nothing for ${inWords(timeouts.idle)}, and was ended.`,
  }[ran.end];
  return [end, digest(ran.output, Math.floor(maxChars)), ...ran.refusals].filter(Boolean).join('\n');
}

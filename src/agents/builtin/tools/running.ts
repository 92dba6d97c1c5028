// The tools that run a command, now or as a job.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { digest } from '../../../sandbox/output/digest.ts';
import { type CommandResult, runExclusively, succeeded } from '../../../sandbox/shell.ts';
import { formatDuration } from '../../pass/clock.ts';
import { type BackgroundJob, type ToolContext, ToolError, tool } from './tool.ts';

/** The kernel refuses a single argument of 128 KB. */
const MAX_COMMAND_CHARS = 30_000;
const MAX_JOBS = 8;
const KEPT_CHARS = 64_000;
const WAIT_SECONDS = 120;

export const STILL_RUNNING = 'It is still running.';

export const runningJobs = ({ jobs }: Pick<ToolContext, 'jobs'>): number =>
  [...jobs.values()].filter((job) => job.isRunning).length;

function startJob(command: string, context: ToolContext): BackgroundJob {
  const killed = new AbortController();
  const onOutput = (text: string) => {
    job.output = (job.output + text).slice(-KEPT_CHARS);
  };
  const signal = AbortSignal.any([context.signal, killed.signal]);
  const ended = execute(command, { ...context, signal }, { onOutput })
    .catch(() => null)
    .finally(() => {
      job.isRunning = false;
    });
  const job: BackgroundJob = { ended, output: '', isRunning: true, kill: () => killed.abort() };
  return job;
}

export const run = tool({
  name: 'run',
  description: "Run a shell command in the project's root. It gets no input.",
  effect: 'acts',
  subject: 'command',
  parameters: z.object({
    command: z
      .string()
      .min(1)
      .max(MAX_COMMAND_CHARS, 'too long: write it to a file and run that')
      .refine((command) => !command.includes('\0'), 'it holds a NUL character'),
    background: z.boolean().optional(),
  }),
  async use({ command, background }, context) {
    if (!background) {
      const ran = await execute(command, context);
      // A command that succeeds is often run for its text, such as lines of a file, and no failure needs picking out.
      return describeRun(ran, context, succeeded(ran) ? context.maxChars : undefined);
    }
    if (runningJobs(context) >= MAX_JOBS)
      throw new ToolError(`${MAX_JOBS} jobs are running. Wait for one, or kill it.`);
    // Job numbers must not repeat across attempts, because the model may still ask about an old job.
    const job = context.journal.entries.filter(({ is }) => is === 'result').length + 1;
    context.jobs.set(job, startJob(command, context));
    return `Started job ${job}.`;
  },
});

export const wait = tool({
  name: 'wait',
  description: 'Wait for a background job, or kill it.',
  effect: 'checks',
  parameters: z.object({ job: z.int(), seconds: z.number().min(0).optional(), kill: z.boolean().optional() }),
  async use({ job: number, seconds = WAIT_SECONDS, kill }, context) {
    const job = context.jobs.get(number);
    if (!job)
      throw new ToolError(`there is no job ${number}. A job ends if the pass is interrupted: run it again.`);
    if (kill) job.kill();
    const over = new AbortController();
    const signal = AbortSignal.any([context.signal, over.signal]);
    const longest = Math.min(kill ? Number.POSITIVE_INFINITY : seconds * 1000, context.timeouts.gate);
    const ran = await Promise.race([job.ended, sleep(longest, null, { signal })]).finally(() => over.abort());
    context.signal.throwIfAborted();
    if (ran) return describeRun(ran, context);
    const output = digest(job.output, Math.floor(context.maxChars / 2));
    return `${job.isRunning ? STILL_RUNNING : 'It was killed.'}\n${output}`.trim();
  },
});

/** `gateCommand` is the gate that the command derives from. `onOutput` marks a job, which has no idle timeout. `onRead` does not. */
type ExecuteOptions = {
  gateCommand?: string;
  onOutput?(text: string): void;
  onRead?(text: string): void;
  env?: Record<string, string>;
};

/** Takes the exclusive lock if the command contains an exclusive gate, since models often embed one in a longer command. */
export function execute(command: string, context: ToolContext, options: ExecuteOptions = {}) {
  const { gateCommand = command, onOutput, onRead, env } = options;
  const { shell, exclusive, timeouts, signal } = context;
  const idleMs = onOutput ? undefined : timeouts.idle;
  const run = () =>
    shell.run(command, { timeoutMs: timeouts.gate, idleMs, signal, env, onOutput: onOutput ?? onRead });
  return exclusive.some((gate) => gateCommand.includes(gate)) ? runExclusively(run, signal) : run();
}

export function describeRun(ran: CommandResult, context: ToolContext, maxOutput = context.maxChars / 2) {
  const end = {
    exit: ran.exitCode === null ? 'It was killed.' : `Exit code ${ran.exitCode}.`,
    timeout: `It ran for ${formatDuration(context.timeouts.gate)}, and was ended.`,
    idle: `It did nothing for ${formatDuration(context.timeouts.idle)}, and was ended.`,
    limit: 'It passed a limit, and was ended.',
  }[ran.end];
  return [end, digest(ran.output, Math.floor(maxOutput)), ...ran.refusals].filter(Boolean).join('\n');
}

// Starts processes through an executor: commands with a timeout and capped output, and long-running programs.
import { randomInt, randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { captureOutput } from '../output/capture.ts';
import { danglingLength, redactChunks } from '../output/secrets.ts';
import { type Executor, killMarked } from './executor-client.ts';

export type RunOptions = {
  timeoutMs: number;
  /** Ends it after this long with no output and no CPU use. */
  idleMs?: number | undefined;
  stdin?: string | undefined;
  /** Kills it, then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** A file for the head and tail of the output, 8 MB at most. */
  log?: string | undefined;
  onOutput?: ((text: string) => void) | undefined;
};

export type ProcessResult = {
  /** `limit`: it took too much memory or disk, as the end of its output says. */
  end: 'exit' | 'timeout' | 'idle' | 'limit';
  exitCode: number | null;
  /** Standard output and error, redacted: the head and the tail, 64 KB at most. */
  output: string;
  ms: number;
  cpuMs: number;
};

type CommandLaunch = {
  executor: Executor;
  mark: number;
  command: string;
  /** A program that confines the command, with its arguments. */
  prefix: string[];
  cwd: string;
  env: Record<string, string>;
  secrets: Record<string, string>;
  /** Aborts, with words as its reason, when the shell's commands pass a limit. */
  overLimit: AbortSignal;
};

/** Less than this share of a core is a timer or a poll, not work. */
const BUSY_SHARE = 0.02;
const KILLED = 137;

/** A mark is a number that all of a command's descendants inherit, so that they can be found and killed. */
export const newMark = (): number => randomInt(2 ** 30, 2 ** 31);

/**
 * A script that sets the mark, and then execs the command. Its arguments are the command's text and its prefix.
 * If the machine runs out of memory all the same, Linux is to kill a command, and not the worker.
 */
const markingScript = (mark: number) => `
command -v bash >/dev/null && shell=bash || shell=/bin/sh
{ ulimit -S -x ${mark} || ulimit -S -w ${mark}; } 2>/dev/null; export HANDOFF_MARK=${mark}
{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null
text=$1; shift; exec "$@" $shell -c "$text"`;

/**
 * The `cat`s give the command real pipes: Node's are sockets, on which /dev/stderr cannot be opened. The closing
 * line follows the command's last output through the same pipe, whatever it left running. Traps survive `kill 0`.
 * The system's own `cat` comes first, because under Seatbelt this script runs outside the profile.
 */
const wrapper = (mark: number, closing: string, input: boolean) => `
trap : TERM INT HUP
relay() { PATH=/usr/bin:/bin:$PATH; exec cat; }
${input ? 'relay |' : 'exec </dev/null;'} {
  trap : TERM INT HUP
  (${markingScript(mark)} 2>&1)
  printf '%s%s\\n' '${closing}' $?; times; echo .
} | (trap '' TERM INT HUP; relay)`;

/** Parses what follows the closing sentinel: the exit code, then the output of `times`. */
function readClosing(text: string): { exitCode: number; cpuMs: number } | null {
  if (!text.includes('\n.\n') && text.length < 1 << 20) return null;
  const times = [...text.matchAll(/(\d+)m ?(\d+[.,]\d+)s/g)].slice(2, 4);
  const seconds = times.map(([, min, sec = '']) => Number(min) * 60 + Number(sec.replace(',', '.')));
  return { exitCode: Number.parseInt(text, 10), cpuMs: seconds.reduce((sum, part) => sum + part * 1000, 0) };
}

export async function runCommand(launch: CommandLaunch, options: RunOptions): Promise<ProcessResult> {
  const { executor, mark, cwd, env, overLimit } = launch;
  const { signal, idleMs } = options;
  signal?.throwIfAborted();
  using capture = captureOutput(options.log);
  const output = redactChunks(launch.secrets, (text) => {
    capture.add(text);
    options.onOutput?.(text);
  });

  const started = performance.now();
  const closing = `\u001e${randomUUID()}`;
  const script = wrapper(mark, closing, options.stdin !== undefined);
  const argv = ['/bin/sh', '-c', script, 'sh', launch.command, ...launch.prefix];
  const stream = executor.open({ is: 'run', mark, closing, argv, cwd, env }).end(options.stdin ?? '');

  let active = { at: started, cpuMs: 0 };
  let sampledCpuMs = 0;
  let pending = '';
  const timers: NodeJS.Timeout[] = [];
  let abort = () => {};
  type Ending = Pick<ProcessResult, 'end' | 'exitCode'> & { cpuMs?: number; error?: unknown };
  const ending = await new Promise<Ending>((resolve) => {
    function read(chunk: string) {
      active = { at: performance.now(), cpuMs: sampledCpuMs };
      const text = pending + chunk;
      const at = text.indexOf(closing);
      const cut = at === -1 ? text.length - danglingLength(text, closing) : at;
      pending = text.slice(cut);
      output.add(text.slice(0, cut));
      const closed = at === -1 ? null : readClosing(pending.slice(closing.length));
      if (closed) resolve({ end: 'exit', ...closed });
    }
    async function sample() {
      const cpuMs = (await executor.ask({ is: 'cpu', mark })) ?? 0;
      sampledCpuMs = Math.max(sampledCpuMs, cpuMs);
      if (idleMs === undefined) return;
      // The total falls when an orphan process exits, which also counts as activity.
      if (Math.abs(cpuMs - active.cpuMs) >= idleMs * BUSY_SHARE) active = { at: performance.now(), cpuMs };
      else if (performance.now() - active.at >= idleMs) resolve({ end: 'idle', exitCode: null });
    }
    const fail = (error: unknown) => resolve({ end: 'exit', exitCode: null, error });
    const cutShort = () => resolve({ end: 'exit', exitCode: KILLED });
    stream.setEncoding('utf8').on('end', cutShort).on('close', cutShort);
    stream.on('data', (chunk: string) => {
      try {
        read(chunk);
      } catch (error) {
        fail(error);
      }
    });
    const timeOut = () => resolve({ end: 'timeout', exitCode: null });
    timers.push(setTimeout(timeOut, Math.min(options.timeoutMs, 2 ** 31 - 1)));
    timers.push(setInterval(sample, Math.min(2000, (idleMs ?? Infinity) / 4)));
    abort = () => (signal?.aborted ? fail(signal.reason) : resolve({ end: 'limit', exitCode: null }));
    for (const source of [signal, overLimit]) source?.addEventListener('abort', abort);
  });
  const ms = Math.round(performance.now() - started);
  timers.forEach(clearTimeout);
  for (const source of [signal, overLimit]) source?.removeEventListener('abort', abort);
  stream.removeAllListeners('data').destroy();

  const leftRunningCpuMs = (await executor.ask({ is: 'cpu', mark })) ?? 0;
  if (ending.cpuMs === undefined) await killMarked(executor, [mark]);
  if ('error' in ending) throw ending.error;
  if (ending.end === 'exit' && ending.cpuMs === undefined) output.add('\nThe shell was killed.\n');
  if (ending.end === 'limit') output.add(`\nError: ${overLimit.reason}\n`);
  output.finish();
  const cpuMs = Math.round(Math.max(sampledCpuMs, (ending.cpuMs ?? 0) + leftRunningCpuMs));
  return { end: ending.end, exitCode: ending.exitCode, output: capture.finish(), ms, cpuMs };
}

const GRACE_MS = 1500;

/**
 * Starts a long-running program that the engine talks to over its standard input and output.
 * Disposing of it closes its input, then sends TERM, and then kills it with all that it started.
 */
export function startProgram(launch: CommandLaunch, onStderr: (text: string) => void) {
  const { executor, mark, cwd, env } = launch;
  const argv = ['/bin/sh', '-c', markingScript(mark), 'sh', launch.command, ...launch.prefix];
  const stdio = executor.open({ is: 'start', mark, argv, cwd, env });
  const stderr = redactChunks(launch.secrets, onStderr);
  launch.overLimit.addEventListener('abort', () => onStderr(`\nError: ${launch.overLimit.reason}\n`));
  const errors = executor.open({ is: 'stderr', mark }).end().setEncoding('utf8');
  errors.on('data', stderr.add).on('close', stderr.finish);
  const exitText = text(executor.open({ is: 'exit', mark }).end()).catch(() => '');
  const exited = exitText.then((code) => (/^\d+$/.test(code) ? Number(code) : null));
  const exitsSoon = () => Promise.race([exited.then(() => true), sleep(GRACE_MS, false)]);
  return {
    /** A protocol runs over this, so it is neither redacted nor capped. Whoever shows any of it must do both. */
    stdio,
    /** Its exit code, or null if it was killed. */
    exited,
    /** CPU time of the program and its descendants. */
    cpuMs: async () => (await executor.ask({ is: 'cpu', mark })) ?? 0,
    async [Symbol.asyncDispose]() {
      stdio.end();
      if (!(await exitsSoon()) && (await executor.ask({ is: 'term', mark }))) await exitsSoon();
      await killMarked(executor, [mark]);
      stdio.destroy();
    },
  };
}

// Starts an executor (../executor/main.mjs), and sends it requests.
import { spawn } from 'node:child_process';
import { Socket } from 'node:net';
import { dirname } from 'node:path';
import type { Duplex } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { openChannel } from '../executor/channel.mjs';
import type { Request } from '../executor/main.mjs';

export const EXECUTOR_FOLDER = dirname(fileURLToPath(new URL('../executor/main.mjs', import.meta.url)));
const ANSWER_WITHIN_MS = 30_000;
const IDLE_MS = 10_000;

type Accept = (request: unknown, stream: Duplex) => void;

export type Executor = ReturnType<typeof startExecutor>;

export function startExecutor(argv: string[], env: NodeJS.ProcessEnv, accept: Accept) {
  const [program = '', ...args] = argv;
  // Detached: it has no terminal, and outlives a signal to the worker's group long enough to clean up.
  const child = spawn(program, args, { env, cwd: '/', detached: true });
  const open = openChannel(child.stdout, child.stdin, accept);
  let errors = '';
  const note = (text: unknown) => {
    errors = `${errors}${text}`.slice(-2000);
  };
  child.on('error', note).stderr.on('data', note);
  child.stdout.on('close', () => child.stdin.destroy());
  const gone = new Promise<boolean>((resolve) => child.on('close', (code) => resolve(code === 0)));
  // Only the deadlines of requests keep this process running.
  child.unref();
  for (const pipe of child.stdio) if (pipe instanceof Socket) pipe.unref();

  async function orKill<T>(work: Promise<T>, withinMs: number): Promise<T> {
    const deadline = setTimeout(() => child.kill('SIGKILL'), withinMs);
    return work.finally(() => clearTimeout(deadline));
  }

  return {
    open: (request: Request) => open(request),
    alive: () => !child.stdout.destroyed,
    /** The end of its standard error. */
    stderr: () => errors.trim(),
    /** Null if the executor has exited, or was killed for not answering in time. */
    ask(request: Request, withinMs = ANSWER_WITHIN_MS) {
      const stream = open(request).end();
      const answer = new Promise<number | null>((resolve) => {
        stream.on('data', (digits) => resolve(Number(String(digits)) || 0)).on('close', () => resolve(null));
      });
      return orKill(answer, withinMs);
    },
    /** Resolves when its process is gone: true if it exited cleanly. */
    close() {
      child.stdin.end();
      return orKill(gone, 5000);
    },
  };
}

let shared: Executor | undefined;

/** The one executor outside any sandbox. */
export function hostExecutor(): Executor {
  const argv = [process.execPath, `${EXECUTOR_FOLDER}/main.mjs`];
  if (!shared?.alive()) shared = startExecutor(argv, {}, (_, stream) => stream.destroy());
  return shared;
}

const holders = new Set<Disposable>();
let idleTimer: NodeJS.Timeout | undefined;

/** Each open shell retains the host's executor. Soon after the last one releases it, it exits to free its memory. */
export function retainHostExecutor(): Disposable {
  const holder = {
    [Symbol.dispose]() {
      if (!holders.delete(holder) || holders.size > 0) return;
      idleTimer = setTimeout(() => {
        void shared?.close();
        shared = undefined;
      }, IDLE_MS).unref();
    },
  };
  holders.add(holder);
  clearTimeout(idleTimer);
  return holder;
}

/** Ends the commands with these marks, and their descendants, even if their executor has died. */
export async function killMarked(executor: Executor, marks: number[]): Promise<void> {
  const done = await executor.ask({ is: 'kill', marks });
  if (!done) await hostExecutor().ask({ is: 'kill', marks });
}

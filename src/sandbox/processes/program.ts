// A long-running program that the engine talks to over its standard input and output.
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { redactChunks } from '../output/secrets.ts';
import { type Launch, markingScript } from './command.ts';
import { killMarked } from './executor-client.ts';

const GRACE_MS = 1500;

export type Program = AsyncDisposable & {
  /** A protocol runs over this, so it is neither redacted nor capped. Whoever shows any of it must do both. */
  stdio: Duplex;
  /** Its exit code, or null if it was killed. */
  exited: Promise<number | null>;
  /** CPU time of the program and its descendants. */
  cpuMs(): Promise<number>;
};

/** Disposing of it closes its input, then sends TERM, and then kills it with all that it started. */
export function startProgram(launch: Launch, onStderr: (text: string) => void): Program {
  const { executor, mark, cwd, env } = launch;
  const argv = ['/bin/sh', '-c', markingScript(mark), 'sh', launch.command, ...launch.prefix];
  const stdio = executor.open({ is: 'start', mark, argv, cwd, env });
  const stderr = redactChunks(launch.secrets, onStderr);
  const errors = executor.open({ is: 'stderr', mark }).end().setEncoding('utf8');
  errors.on('data', stderr.add).on('close', stderr.finish);
  const exited = text(executor.open({ is: 'exit', mark }).end()).then(
    (code) => (/^\d+$/.test(code) ? Number(code) : null),
    () => null,
  );
  const exitsSoon = () => Promise.race([exited.then(() => true), sleep(GRACE_MS, false)]);
  return {
    stdio,
    exited,
    cpuMs: async () => (await executor.ask({ is: 'cpu', mark })) ?? 0,
    async [Symbol.asyncDispose]() {
      stdio.end();
      if (!(await exitsSoon()) && (await executor.ask({ is: 'term', mark }))) await exitsSoon();
      await killMarked(executor, [mark]);
      stdio.destroy();
    },
  };
}

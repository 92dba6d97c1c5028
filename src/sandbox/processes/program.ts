// A program that runs for as long as the engine speaks with it, over its standard input and output.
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
  /** Of the program and its descendants. */
  cpuMs(): Promise<number>;
};

/** Disposing of it closes its input, then sends TERM, and then kills it with all that it started. */
export function startProgram(launch: Launch, onStderr: (text: string) => void): Program {
  const { link, mark, cwd, env } = launch;
  const argv = ['/bin/sh', '-c', markingScript(mark), 'sh', launch.command, ...launch.prefix];
  const stdio = link.open({ is: 'start', mark, argv, cwd, env });
  const stderr = redactChunks(launch.secrets, onStderr);
  link
    .open({ is: 'stderr', mark })
    .end()
    .setEncoding('utf8')
    .on('data', stderr.add)
    .on('close', stderr.finish);
  const exited = text(link.open({ is: 'exit', mark }).end()).then(
    (code) => (/^\d+$/.test(code) ? Number(code) : null),
    () => null,
  );
  const leaves = () => Promise.race([exited.then(() => true), sleep(GRACE_MS, false)]);
  return {
    stdio,
    exited,
    cpuMs: async () => (await link.ask({ is: 'cpu', mark })) ?? 0,
    async [Symbol.asyncDispose]() {
      stdio.end();
      if (!(await leaves()) && (await link.ask({ is: 'term', mark }))) await leaves();
      await killMarked(link, [mark]);
      stdio.destroy();
    },
  };
}

// What every sandbox backend takes and returns, and the steps that bubblewrap and containers share.

import { mkdirSync } from 'node:fs';
import type { Server } from 'node:http';
import { join } from 'node:path';
import { z } from 'zod';
import { UserError } from '../../errors.ts';
import { splice } from '../executor/channel.mjs';
import { realPathOf } from '../files/paths.ts';
import { dialLoopback } from '../network/proxy.ts';
import type { Mount, MountPlan } from '../policy/mounts.ts';
import { type Policy, populateHome } from '../policy/policy.ts';
import { type Executor, startExecutor } from '../processes/executor-client.ts';

export type RunningBackend = {
  executor: Executor;
  /** A program and its arguments, put before each command. */
  prefix: string[];
  env: Record<string, string>;
  /** Called before each command. */
  refresh?(): void;
  close(): Promise<unknown>;
};

/** `folder` is empty, and only the engine uses it. */
export type BackendInput = { policy: Policy; plan: MountPlan; folder: string; proxy: Server };

type ExecutorStart = {
  argv: string[];
  env: NodeJS.ProcessEnv;
  proxyPort: number;
  remedy(stderr: string): string;
};

/** Above the range from which Linux picks ports for a test's servers. */
const PROXY_PORT = 61_080;
const START_WITHIN_MS = 120_000;
const Connection = z.object({ as: z.union([z.literal('proxy'), z.number()]) });

/** Creates the sandbox's private home folder and /tmp, and adds them and `extra` to the plan's mounts. */
export function privateFolders({ policy, plan, folder }: BackendInput, seenAs: string, extra: Mount[] = []) {
  const proxyPort = [PROXY_PORT, PROXY_PORT + 1].find((port) => !policy.network.ports.includes(port)) ?? 0;
  const [home, tmp] = [join(folder, 'home'), join(folder, 'tmp')];
  mkdirSync(tmp);
  const env = populateHome(policy, home, seenAs, proxyPort);
  const own: Mount[] = [
    { path: '/tmp', access: 'private', source: tmp },
    { path: '/var/tmp', access: 'private', source: tmp },
    { path: realPathOf(seenAs), access: 'private', source: home },
    ...extra,
  ];
  // These replace a hidden mount at the same path, but not a granted one.
  const isFree = ({ path }: Mount) =>
    (plan.mounts.findLast((mount) => mount.path === path)?.access ?? 'hidden') === 'hidden';
  return { env, proxyPort, mounts: [...plan.mounts, ...own.filter(isFree)] };
}

/** Starts an executor inside the sandbox, and has it listen for the proxy and for each granted port. */
export async function connectExecutor({ policy, proxy }: BackendInput, start: ExecutorStart) {
  const { ports } = policy.network;
  const executor = startExecutor(start.argv, start.env, (request, stream) => {
    const as = Connection.safeParse(request).data?.as;
    if (as === 'proxy') proxy.emit('connection', stream);
    else if (as !== undefined && ports.includes(as)) splice(stream, dialLoopback(as));
    else stream.destroy();
  });
  const listening = await Promise.all([
    executor.ask({ is: 'listen', port: start.proxyPort, as: 'proxy' }, START_WITHIN_MS),
    ...ports.map((port) => executor.ask({ is: 'listen', port, as: port }, START_WITHIN_MS)),
  ]);
  if (listening.every(Boolean)) return executor;
  await executor.close();
  const port = ports[listening.indexOf(0) - 1];
  if (listening[0]) throw new UserError(`The sandbox cannot forward port ${port}. Use one above 1023.`);
  const why = executor.stderr();
  throw new UserError(`The sandbox could not start: ${why || 'it gave no reason'}\n${start.remedy(why)}`);
}

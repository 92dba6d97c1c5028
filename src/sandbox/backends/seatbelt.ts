// The default sandbox on macOS. It has no namespaces: each command runs under a profile that denies what is not listed.

import { once } from 'node:events';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { isWithin, realPathOf } from '../files/paths.ts';
import { removeTemp } from '../files/temp.ts';
import { arrangeMounts, mountsOf } from '../policy/mounts.ts';
import { populateHome } from '../policy/policy.ts';
import { hostExecutor } from '../processes/executor-client.ts';
import type { BackendInput, RunningBackend } from './backend.ts';
import { seatbeltProfile } from './seatbelt-profile.ts';

async function outputOf(program: string, ...args: string[]): Promise<string> {
  const { execa } = await import('execa');
  return (await execa(program, args)).stdout;
}

let userFolders: Promise<string[]> | undefined;

/** Apple's programs, such as `mktemp`, xcrun and clang, ignore TMPDIR and ask the system for these folders. */
const findUserFolders = () =>
  Promise.all(['TEMP', 'CACHE'].map((kind) => outputOf('/usr/bin/getconf', `DARWIN_USER_${kind}_DIR`))).catch(
    () => [],
  );

export async function startSeatbelt({ policy, plan, folder, proxy }: BackendInput): Promise<RunningBackend> {
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  const proxyPort = z.object({ port: z.number() }).parse(proxy.address()).port;
  const home = join(folder, 'home');
  const env = populateHome(policy, home, home, proxyPort);
  // Seatbelt cannot mount, so the private home gets symlinks to the visible parts of the owner's.
  const owners = realPathOf(policy.paths.home);
  for (const { path, access } of arrangeMounts(plan.mounts)) {
    const link = join(home, relative(owners, path));
    if (access === 'hidden' || !isWithin(owners, path) || existsSync(link)) continue;
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(path, link);
  }
  const hidden = mountsOf('hidden', Object.keys(policy.setup.machineFiles).map(realPathOf));
  // The owner's own programs trust what is in these folders, so the sandbox gets a subfolder of each.
  userFolders ??= findUserFolders();
  const suffix = `${basename(dirname(folder))}-${basename(folder)}`;
  const own = (await userFolders).map((path) => join(realPathOf(path), suffix));
  for (const path of own) mkdirSync(path, { recursive: true, mode: 0o700 });
  const mounts = [...hidden, ...plan.mounts, ...mountsOf('write', [home, ...own])];

  // The loopback is shared with the host, so each port that is already listening is denied by number.
  const sockets = await outputOf('/usr/sbin/netstat', '-an', '-p', 'tcp');
  const listening = [...sockets.matchAll(/\.(\d+) +\S+ +LISTEN/g)].map(([, port]) => Number(port));
  const closed = listening.filter((port) => port !== proxyPort && !policy.network.ports.includes(port));
  const { workspace, temp } = policy.paths;
  return {
    executor: hostExecutor(),
    prefix: ['/usr/bin/sandbox-exec', '-p', seatbeltProfile(mounts, realPathOf(workspace), closed)],
    env: {
      ...policy.env,
      ...env,
      DIRHELPER_USER_DIR_SUFFIX: suffix,
      CFFIXED_USER_HOME: home,
      // Apple's git and make, zsh and Claude Code each have their own variable for temporary files.
      xcrun_db: join(temp, 'xcrun_db'),
      TMPPREFIX: join(temp, 'zsh'),
      CLAUDE_CODE_TMPDIR: temp,
      // The JVM's dual-stack sockets use ::ffff:127.0.0.1, which the profile's "localhost" does not match.
      JAVA_TOOL_OPTIONS: `-Djava.net.preferIPv4Stack=true -Djava.io.tmpdir=${temp}`,
    },
    async close() {
      proxy.close().closeAllConnections();
      await Promise.all(own.map(removeTemp));
    },
  };
}

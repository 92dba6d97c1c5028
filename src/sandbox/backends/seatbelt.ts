// The default sandbox on macOS. It has no namespaces: each command runs under a profile that denies what is not listed.

import { once } from 'node:events';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { isWithin, realPathOf } from '../files/paths.ts';
import { arrangeMounts, type Mount, mountsOf } from '../policy/mounts.ts';
import { populateHome } from '../policy/policy.ts';
import { hostExecutor } from '../processes/executor-client.ts';
import type { BackendInput, RunningBackend } from './backend.ts';

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata pseudo-tty ipc-posix-sem ipc-posix-shm system-socket)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (subpath "/dev"))
(allow file-write* file-ioctl (regex #"^/dev/(null|zero|dtracehelper|ptmx|stdout|stderr|fd/[0-9]+)$"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership"
  "com.apple.system.notification_center" "com.apple.system.logger" "com.apple.logd" "com.apple.bsd.dirhelper"
  "com.apple.trustd.agent" "com.apple.FSEvents"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

/** The program and arguments to put before a command. Of two rules that match, the later wins. */
async function seatbeltPrefix(mounts: Mount[], openPorts: number[]): Promise<string[]> {
  const files = arrangeMounts(mounts).flatMap(({ path, access }) => {
    const subpath = `(subpath ${JSON.stringify(path)})`;
    if (access === 'hidden')
      return [`(deny file-read* file-write* ${subpath})`, `(allow file-read-metadata ${subpath})`];
    if (access === 'read') return [`(allow file-read* ${subpath})`, `(deny file-write* ${subpath})`];
    return [`(allow file-read* file-write* network-bind network-inbound network-outbound ${subpath})`];
  });
  // The loopback is shared with the host, so each port that is already listening is denied by number.
  const { execa } = await import('execa');
  const { stdout } = await execa('/usr/sbin/netstat', ['-an', '-p', 'tcp']);
  const listening = [...stdout.matchAll(/\.(\d+) +\S+ +LISTEN/g)].map(([, port]) => Number(port));
  const closed = listening.filter((port) => !openPorts.includes(port));
  const network = closed.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`);
  return ['/usr/bin/sandbox-exec', '-p', [BASE, ...files, ...network].join('\n')];
}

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
  const mounts: Mount[] = [...hidden, ...plan.mounts, { path: home, access: 'write' }];
  const prefix = await seatbeltPrefix(mounts, [proxyPort, ...policy.network.ports]);
  const close = async () => proxy.close().closeAllConnections();
  return { executor: hostExecutor(), prefix, env: { ...policy.env, ...env }, close };
}

// The rules of the macOS sandbox. Of two rules that match, the later wins.

import { dirname } from 'node:path';
import { wordList } from '../../lists.ts';
import { arrangeMounts, type Mount } from '../policy/mounts.ts';

/**
 * Users and groups, logging, temporary folders, file watching, certificates, network settings, preferences and power
 * state. Launch Services, the pasteboard and DNS are left out: each is a way out of the sandbox.
 */
const SERVICES = wordList(`system.opendirectoryd.libinfo system.opendirectoryd.membership
  system.notification_center system.logger logd bsd.dirhelper FSEvents trustd trustd.agent SecurityServer
  SystemConfiguration.configd SystemConfiguration.DNSConfiguration cfprefsd.agent cfprefsd.daemon
  PowerManagement.control`);

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata pseudo-tty ipc-posix-sem ipc-posix-shm system-socket)
(allow signal process-info* mach-priv-task-port (target same-sandbox))
; The JVM and V8 ask about the processor with calls that count as writes.
(allow sysctl-write (sysctl-name "kern.grade_cputype" "kern.tcsm_enable"))
(allow iokit-get-properties)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
; Only the global preferences, such as the locale. Those of applications may hold tokens.
(allow user-preference-read (preference-domain "kCFPreferencesAnyApplication"))
(allow mach-lookup ${SERVICES.map((name) => `(global-name "com.apple.${name}")`).join(' ')})
(allow file-read* (literal "/") (subpath "/dev"))
(allow file-write* file-ioctl (regex #"^/dev/(null|zero|u?random|tty|dtracehelper|ptmx|stdout|stderr|fd/[0-9]+)$"))
; A command may use the terminals that it opens, and none of the owner's.
(deny file-read* (regex #"^/dev/ttys[0-9]+$"))
(allow file-read* file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const text = (path: string) => `"${path.replace(/["\\]/g, '\\$&')}"`;
const parentsOf = (path: string): string[] =>
  path === '/' ? [] : [dirname(path), ...parentsOf(dirname(path))];

export function seatbeltProfile(mounts: Mount[], workspace: string, closedPorts: number[]): string {
  const files = arrangeMounts(mounts).flatMap(({ path, access }) => {
    const subpath = `(subpath ${text(path)})`;
    if (access === 'hidden')
      return [`(deny file-read* file-write* ${subpath})`, `(allow file-read-metadata ${subpath})`];
    if (access === 'read') return [`(allow file-read* ${subpath})`, `(deny file-write* ${subpath})`];
    return [`(allow file-read* file-write* network-bind network-inbound network-outbound ${subpath})`];
  });
  // Bun and esbuild list each folder above a project. This shows names, and no file's content.
  const parents = parentsOf(workspace).map((path) => `(allow file-read* (literal ${text(path)}))`);
  const network = closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`);
  return [BASE, ...files, ...parents, ...network].join('\n');
}

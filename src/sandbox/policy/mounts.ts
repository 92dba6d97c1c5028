// What a sandbox sees of the machine's files. Whatever is not listed here is absent.
import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { homeFolder } from '../../home/paths.ts';
import { isWithin, resolveLinks } from '../files/paths.ts';
import { findToolchains, LOGIN_FILES } from './toolchains.ts';

/**
 * `path` is real. A deeper mount overrides a shallower one, and of two at one path the later wins.
 * A `private` one puts a writable folder of the sandbox's own in place of the host's.
 */
export type Mount = { path: string; access: 'read' | 'write' | 'hidden' | 'private'; source?: string };

export type MountPlan = {
  mounts: Mount[];
  /** The symbolic links on the way to the mounts, each with its target. */
  links: Map<string, string>;
};

export type SandboxPaths = {
  home: string;
  checkout: string;
  writable: string[];
  readable: string[];
  /** Granted paths, as the owner wrote them. */
  granted: string[];
};

const SYSTEM =
  process.platform === 'darwin'
    ? '/usr /bin /sbin /opt /etc /System /Library /Applications /nix /var/db /var/select'
    : `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix/store /gnu/store /snap /var/lib/alternatives
       /var/lib/ca-certificates /var/lib/dpkg /var/lib/gems /var/lib/texmf /var/cache/fontconfig`;

/** A grant is read and write, unless it ends in ":ro". */
function grantedMounts({ granted, home, checkout }: SandboxPaths): Mount[] {
  return granted.map((text) => {
    const path = text.replace(/:ro$/, '').replace(/^~(?=\/|$)/, () => home);
    return { path: resolve(checkout, path), access: text.endsWith(':ro') ? 'read' : 'write' };
  });
}

/** Files that are not world-readable. Root owns them, so it could read them even with no capabilities. */
function privateFilesIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      if (entry.isSymbolicLink()) return [];
      const path = join(folder, entry.name);
      const mode = lstatSync(path, { throwIfNoEntry: false })?.mode ?? 0o777;
      if ((mode & 0o004) === 0) return [path];
      return entry.isDirectory() ? privateFilesIn(path) : [];
    });
  } catch {
    return [];
  }
}

/** Without capabilities, root cannot enter other users' private folders, which `sudo` may have left on its PATH. */
function isReachable(path: string): boolean {
  if (process.getuid?.() !== 0 || path === '/') return true;
  const { uid, mode } = lstatSync(dirname(path));
  return (uid === 0 || (mode & 0o001) !== 0) && isReachable(dirname(path));
}

let machineSecrets: string[] | undefined;

const ownSecrets: string[] = [];

/** Hides this process's own secret files, which may be in a visible folder such as /etc or /opt. */
export const hideFromCommands = (...paths: string[]): void => void ownSecrets.push(...paths);

/** Makes each path real, and drops those that are missing, or reached by a link that a command could have made. */
function resolveMounts(wanted: Mount[], untrusted: string[]): MountPlan {
  const links = new Map<string, string>();
  const mounts = wanted.flatMap((mount) => {
    if (!existsSync(mount.path)) return [];
    const resolved = resolveLinks(mount.path);
    const planted = resolved.links.some(([link]) => untrusted.some((folder) => isWithin(folder, link)));
    if (planted && mount.access !== 'hidden') return [];
    if (mount.access !== 'hidden') for (const [link, target] of resolved.links) links.set(link, target);
    return { ...mount, path: resolved.path };
  });
  return { mounts, links };
}

export const innermost = (mounts: Mount[], path: string): Mount | undefined =>
  mounts.findLast((mount) => isWithin(mount.path, path));

/** Sorts outer mounts before inner ones, and drops those that change nothing. */
export function arrangeMounts(mounts: Mount[]): Mount[] {
  const unique = [...new Map(mounts.map((mount) => [mount.path, mount])).values()];
  const arranged: Mount[] = [];
  for (const mount of unique.sort((a, b) => a.path.length - b.path.length)) {
    const outer = innermost(arranged, mount.path);
    const present = !outer || outer.access === 'private' ? 'hidden' : outer.access;
    if (mount.source || mount.access !== present) arranged.push(mount);
  }
  return arranged;
}

/** `machine` is null in a container, which brings its own system and toolchains. */
export function planMounts(
  paths: SandboxPaths,
  machine: { environment: Record<string, string>; certificates: string[] } | null,
): MountPlan {
  const real = (path: string) => resolveLinks(path).path;
  const all = (access: Mount['access'], list: string[]) => list.map((path) => ({ path, access }));
  const state = real(homeFolder());
  // Checking out the loop's branch brings an agent's symlinks into the checkout. One could redirect a grant anywhere.
  const leavesCheckout = (path: string) =>
    !isWithin(real(paths.checkout), real(path)) &&
    resolveLinks(path).links.some(([link]) => isWithin(real(paths.checkout), link));
  const granted = grantedMounts(paths).filter(
    ({ path }) => !isWithin(state, real(path)) && !leavesCheckout(path),
  );
  const grantedPaths = granted.map(({ path }) => real(path));
  const untrusted = [
    ...paths.writable,
    ...granted.filter(({ access }) => access === 'write').map(({ path }) => path),
  ].map(real);
  const guarded = [paths.home, paths.checkout].map(real);
  const neverWhole = [
    ...guarded,
    state,
    ...[tmpdir(), '/tmp', '/run', join(paths.home, '.local/share')].map(real),
  ];

  const found = machine
    ? [...findToolchains(machine.environment, paths.home, untrusted), ...machine.certificates]
    : [];
  const toolchains = [...new Set(found)].filter(existsSync).filter((path) => {
    const realPath = real(path);
    const covered = [state, ...grantedPaths].some((folder) => isWithin(folder, realPath));
    return !covered && isReachable(realPath) && !neverWhole.some((folder) => isWithin(realPath, folder));
  });
  machineSecrets ??= privateFilesIn('/etc');
  const logins = [
    ...toolchains.flatMap((folder) => LOGIN_FILES.map((name) => join(folder, name))),
    ...(machine ? machineSecrets : []),
  ];

  return resolveMounts(
    [
      ...all('read', [...(machine ? SYSTEM.split(/\s+/) : []), ...toolchains]),
      ...all('hidden', [...guarded, ...logins, ...ownSecrets]),
      ...granted,
      ...all('hidden', [state]),
      ...all('read', paths.readable),
      ...all('write', paths.writable),
    ],
    untrusted,
  );
}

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
  /** The symbolic links on the way to the mounts: where each is, and what it says. */
  links: Map<string, string>;
};

export type SandboxPaths = {
  home: string;
  checkout: string;
  writable: string[];
  readable: string[];
  /** As the owner wrote them. */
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

/** What others may not read. Root could, even with no capabilities, since it owns these files. */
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

/** Root loses its way into other users' closed folders, where `sudo` may have left part of its PATH. */
function isReachable(path: string): boolean {
  if (process.getuid?.() !== 0 || path === '/') return true;
  const { uid, mode } = lstatSync(dirname(path));
  return (uid === 0 || (mode & 0o001) !== 0) && isReachable(dirname(path));
}

let machineSecrets: string[] | undefined;

const ownSecrets: string[] = [];

/** For files of this process's own that may lie in /etc or /opt. */
export const hideFromCommands = (...paths: string[]): void => void ownSecrets.push(...paths);

/** Makes each path real, and drops those that are missing, or reached by a link that a command could have made. */
function resolveMounts(wanted: Mount[], untrusted: string[]): MountPlan {
  const links = new Map<string, string>();
  const mounts = wanted.flatMap((mount) => {
    if (!existsSync(mount.path)) return [];
    const place = resolveLinks(mount.path);
    const planted = place.links.some(([link]) => untrusted.some((folder) => isWithin(folder, link)));
    if (planted && mount.access !== 'hidden') return [];
    if (mount.access !== 'hidden') for (const [link, target] of place.links) links.set(link, target);
    return { ...mount, path: place.path };
  });
  return { mounts, links };
}

export const innermost = (mounts: Mount[], path: string): Mount | undefined =>
  mounts.findLast((mount) => isWithin(mount.path, path));

/** Sorts outer before inner, and leaves out what changes nothing. */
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
  places: SandboxPaths,
  machine: { environment: Record<string, string>; certificates: string[] } | null,
): MountPlan {
  const real = (path: string) => resolveLinks(path).path;
  const all = (access: Mount['access'], paths: string[]) => paths.map((path) => ({ path, access }));
  const state = real(homeFolder());
  // An agent's link comes into the checkout with the loop's branch, and could aim a grant anywhere.
  const leavesCheckout = (path: string) =>
    !isWithin(real(places.checkout), real(path)) &&
    resolveLinks(path).links.some(([link]) => isWithin(real(places.checkout), link));
  const granted = grantedMounts(places).filter(
    ({ path }) => !isWithin(state, real(path)) && !leavesCheckout(path),
  );
  const grantedPaths = granted.map(({ path }) => real(path));
  const untrusted = [
    ...places.writable,
    ...granted.filter(({ access }) => access === 'write').map(({ path }) => path),
  ].map(real);
  const guarded = [places.home, places.checkout].map(real);
  const neverWhole = [
    ...guarded,
    state,
    ...[tmpdir(), '/tmp', '/run', join(places.home, '.local/share')].map(real),
  ];

  const found = machine
    ? [...findToolchains(machine.environment, places.home, untrusted), ...machine.certificates]
    : [];
  const toolchains = [...new Set(found)].filter(existsSync).filter((path) => {
    const place = real(path);
    const covered = [state, ...grantedPaths].some((folder) => isWithin(folder, place));
    return !covered && isReachable(place) && !neverWhole.some((folder) => isWithin(place, folder));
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
      ...all('read', places.readable),
      ...all('write', places.writable),
    ],
    untrusted,
  );
}

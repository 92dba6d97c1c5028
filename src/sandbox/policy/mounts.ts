// What a sandbox sees of the machine's files. Whatever is not listed here is absent.

import { type Dirent, existsSync, lstatSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { unlessUnreadable } from '../../home/files.ts';
import { homeFolder } from '../../home/paths.ts';
import { wordList } from '../../lists.ts';
import { isWithin, isWithinAny, realPathOf, resolveLinks } from '../files/paths.ts';
import type { Policy } from './policy.ts';
import { findToolchains, isOwnersCode, LOGIN_FILES } from './toolchains.ts';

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

const SYSTEM =
  process.platform === 'darwin'
    ? '/usr /bin /sbin /opt /etc /System /Library /Applications /nix /var/db /var/select'
    : `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix/store /gnu/store /snap /var/lib/alternatives
       /var/lib/ca-certificates /var/lib/dpkg /var/lib/gems /var/lib/texmf /var/cache/fontconfig`;

export const mountsOf = (access: Mount['access'], paths: string[]): Mount[] =>
  paths.map((path) => ({ path, access }));

/** A grant is read and write, unless it ends in ":ro". */
export function grantedMounts({
  granted,
  home,
  checkout,
}: {
  granted: string[];
  home: string;
  checkout: string;
}): Mount[] {
  return granted.map((text) => {
    const path = text.replace(/:ro$/, '').replace(/^~(?=\/|$)/, () => home);
    return { path: resolve(checkout, path), access: text.endsWith(':ro') ? 'read' : 'write' };
  });
}

/** Files that are not world-readable. Root owns them, so it could read them even with no capabilities. */
function privateFilesIn(folder: string): string[] {
  const search = (entry: Dirent) => {
    if (entry.isSymbolicLink()) return [];
    const path = join(folder, entry.name);
    const mode = lstatSync(path, { throwIfNoEntry: false })?.mode ?? 0o777;
    if ((mode & 0o004) === 0) return [path];
    return entry.isDirectory() ? privateFilesIn(path) : [];
  };
  return unlessUnreadable(() => readdirSync(folder, { withFileTypes: true }).flatMap(search)) ?? [];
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
    const planted = resolved.links.some(([link]) => isWithinAny(untrusted, link));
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

/** The machine's system and toolchains are left out for a container, which brings its own. */
export function planMounts({ paths, owner, setup }: Policy, inContainer: boolean): MountPlan {
  const state = realPathOf(homeFolder());
  const checkout = realPathOf(paths.checkout);
  // Checking out the loop's branch brings an agent's symlinks into the checkout. One could redirect a grant anywhere.
  const leavesCheckout = (path: string) =>
    !isWithin(checkout, realPathOf(path)) &&
    resolveLinks(path).links.some(([link]) => isWithin(checkout, link));
  const mayBeGranted = ({ path }: Mount) => !isWithin(state, realPathOf(path)) && !leavesCheckout(path);
  const granted = grantedMounts(paths).filter(mayBeGranted);
  const covered = [state, ...granted.map(({ path }) => realPathOf(path))];
  const grantedWritable = granted.filter(({ access }) => access === 'write').map(({ path }) => path);
  const untrusted = [...paths.writable, ...grantedWritable].map(realPathOf);
  const guarded = [realPathOf(paths.home), checkout];
  const shared = [tmpdir(), '/tmp', '/run', join(paths.home, '.local/share')].map(realPathOf);
  const neverWhole = [...guarded, state, ...shared];

  const found = inContainer ? [] : [...findToolchains(owner, paths.home, untrusted), ...setup.certificates];
  const isCode = (path: string) =>
    isOwnersCode({ ...paths, checkout }, path) && !setup.certificates.includes(path);
  const toolchains = [...new Set(found)].filter(existsSync).filter((path) => {
    const real = realPathOf(path);
    if (isCode(path) || isCode(real)) return false;
    return !isWithinAny(covered, real) && isReachable(real) && !neverWhole.some((one) => isWithin(real, one));
  });
  machineSecrets ??= privateFilesIn('/etc');
  const logins = toolchains.flatMap((folder) => LOGIN_FILES.map((name) => join(folder, name)));

  const wanted = [
    ...mountsOf('read', [...(inContainer ? [] : wordList(SYSTEM)), ...toolchains]),
    ...mountsOf('hidden', [...guarded, ...logins, ...(inContainer ? [] : machineSecrets), ...ownSecrets]),
    ...granted,
    ...mountsOf('hidden', [state]),
    ...mountsOf('read', paths.readable),
    ...mountsOf('write', paths.writable),
  ];
  return resolveMounts(wanted, untrusted);
}

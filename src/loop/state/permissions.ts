import picomatch from 'picomatch/posix.js';
import type { Permission, Violation } from '../schema/plan.ts';
import type { Grants, Settings } from '../schema/settings.ts';

/** What the owner has allowed: permissions within boundaries, and single files exactly as they were shown. */
export type GrantedPermissions = { permissions: Permission[]; approved: Violation[] };

/** A glob that names a folder also covers what is in it. */
export function withinGlobs(globs: string[]): (path: string) => boolean {
  const plain = globs.map((glob) => glob.replace(/^\.?\//, '').replace(/\/+$/, '') || '**');
  const matches = picomatch(
    plain.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, nonegate: true },
  );
  return (path) => plain.includes(path) || matches(path);
}

export function permits(
  { permissions, approved }: GrantedPermissions,
  { rule, path, version }: Violation,
): boolean {
  return (
    approved.some((file) => file.rule === rule && file.path === path && file.version === version) ||
    permissions.some((given) => given.rule === rule && withinGlobs(given.paths)(path))
  );
}

const MOST_PATHS_NAMED = 20;

const escapeGlob = (path: string): string => path.replace(/[\\*?[\]{}()!+@|]/g, '\\$&');

/** The narrowest boundaries that cover `violations` and are still short enough to read. */
export function boundariesOf(violations: Violation[]): Permission[] {
  return [...new Set(violations.map(({ rule }) => rule))].map((rule) => ({
    rule,
    paths: globsFor(violations.filter((one) => one.rule === rule).map(({ path }) => path)),
  }));
}

export function globsFor(files: string[]): string[] {
  let paths = files.map(escapeGlob);
  for (let depth = 4; new Set(paths).size > MOST_PATHS_NAMED; depth--) {
    paths = paths.map((path) => [...path.split('/').slice(0, -1).slice(0, depth), '**'].join('/'));
  }
  return [...new Set(paths)];
}

export function coversAll(permissions: Permission[], wanted: Permission[]): boolean {
  return wanted.every(({ rule, paths }) =>
    paths.every((path) => permits({ permissions, approved: [] }, { rule, path, version: '' })),
  );
}

/** What `only` allows of the rules in `wanted`. A rule none of whose files it names is left out. */
export function narrowedTo(wanted: Permission[], only: string[] | undefined): Permission[] {
  if (!only) return wanted;
  return wanted.flatMap(({ rule, paths }) =>
    paths.some(withinGlobs(only)) || only.some(withinGlobs(paths)) ? [{ rule, paths: only }] : [],
  );
}

export function mergeGrants(a: Grants, b: Grants) {
  const both = <T>(first: T[] = [], second: T[] = []) => [...new Set([...first, ...second])];
  return {
    hosts: both(a.hosts, b.hosts),
    ports: both(a.ports, b.ports),
    paths: both(a.paths, b.paths),
    files: both(a.files, b.files),
    variables: both(a.variables, b.variables),
  };
}

/** What the settings grant, and what the owner has `answered` since. */
export const grantsOf = ({ sandbox }: Pick<Settings, 'sandbox'>, answered: Grants) =>
  mergeGrants(typeof sandbox === 'string' ? {} : sandbox, answered);

import picomatch from 'picomatch/posix.js';
import type { Leave, Need } from './plan.ts';

/** What the owner has allowed: rules within boundaries, and single files exactly as they were shown. */
export type Permission = { leave: Leave[]; approved: Need[] };

/** A glob that names a folder also covers what is in it. */
export function withinGlobs(globs: string[]): (path: string) => boolean {
  const plain = globs.map((glob) => glob.replace(/^\.?\//, '').replace(/\/+$/, '') || '**');
  const matches = picomatch(
    plain.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, nonegate: true },
  );
  return (path) => plain.includes(path) || matches(path);
}

export function permits({ leave, approved }: Permission, { rule, path, version }: Need): boolean {
  return (
    approved.some((need) => need.rule === rule && need.path === path && need.version === version) ||
    leave.some((given) => given.rule === rule && withinGlobs(given.paths)(path))
  );
}

// Shows every workspace and cache to commands at the same path. Go, ccache, Cargo, CMake and Python's environments all
// record absolute paths, so only then is what one workspace has built of any use in another.

import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { unlessUnreadable } from '../../home/files.ts';
import { grantsOf } from '../../loop/state/permissions.ts';
import { FIXED_ROOT, FIXED_WORK, isWithin, realPathOf } from '../files/paths.ts';
import { imageOf } from './image.ts';
import { grantedMounts } from './mounts.ts';
import type { ShellOptions } from './policy.ts';

/** Only bubblewrap can. A daemon behind a granted socket, such as Docker's, needs the paths that the host has. */
export function canFixPaths(
  { sandbox, grants, checkout }: Pick<ShellOptions, 'sandbox' | 'grants' | 'checkout'>,
  home: string,
): boolean {
  if (process.platform !== 'linux' || sandbox === 'none' || imageOf(sandbox)) return false;
  const granted = grantsOf({ sandbox }, grants).paths;
  return !grantedMounts({ granted, home, checkout }).some(
    ({ path }) => isWithin(realPathOf(path), FIXED_ROOT) || unlessUnreadable(() => statSync(path).isSocket()),
  );
}

export const packagesFolder = ({ cache }: ShellOptions): string =>
  join(realPathOf(resolve(cache)), 'packages');

export const installsFolder = ({ cache, installs }: ShellOptions): string =>
  realPathOf(resolve(installs ?? join(cache, 'python')));

/** Each folder of the host's that is mounted elsewhere, and where. A link stays at its own path. */
export function movedFolders(options: ShellOptions): [host: string, fixed: string][] {
  if (!options.hasFixedPaths) return [];
  return [
    [dirname(options.workspace), FIXED_WORK],
    [packagesFolder(options), join(FIXED_ROOT, 'cache')],
    [installsFolder(options), join(FIXED_ROOT, 'python')],
  ];
}

/** Rewrites the host's paths in a text as commands see them. */
export function asSeenBy(options: ShellOptions): (text: string) => string {
  const moved = movedFolders(options);
  return (text) => moved.reduce((result, [host, fixed]) => result.replaceAll(host, fixed), text);
}

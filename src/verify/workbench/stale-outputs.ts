// What a seeded workspace may keep of the files that were built at another commit. An output stays only if the tool that
// made it is sure to notice the difference. Any other could pass a gate that a clean checkout fails.

import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { unlessUnreadable } from '../../home/files.ts';
import type { FileChange } from '../../repo/diff.ts';
import { readTextOrEmpty } from '../../sandbox/files/paths.ts';

const COMPILED = /\.(c|cc|cpp|cxx|h|hh|hpp|hxx|rs)$/;
const PROSE = /\.(md|rst|adoc)$/;
const CARGO_CHECKS = ['.fingerprint', 'deps', 'build', 'incremental'];
const INSTALLED = /^(node_modules|__pycache__|.+\.egg-info)$/;

/** A compiler reports the sources that it read. Nothing reports a file that is new or gone, or that a script reads. */
const isTracked = ({ status, path }: FileChange) =>
  status === 'modified' && COMPILED.test(path) && basename(path) !== 'build.rs';

const isHarmless = ({ status, path }: FileChange) => PROSE.test(path) && /added|modified/.test(status);

const entriesOf = (folder: string) =>
  unlessUnreadable(() => readdirSync(folder, { withFileTypes: true })) ?? [];

const foldersIn = (folder: string) =>
  entriesOf(folder).flatMap((entry) => (entry.isDirectory() ? join(folder, entry.name) : []));

/** Whether `mark` is in `folder`, or up to `depth` folders below it. */
const has = (folder: string, mark: string, depth: number): boolean =>
  existsSync(join(folder, mark)) || (depth > 0 && foldersIn(folder).some((one) => has(one, mark, depth - 1)));

/** The tool whose build folder this is, of those that know which sources each output came from. */
export function buildToolOf(folder: string): 'cargo' | 'cmake' | null {
  if (INSTALLED.test(basename(folder))) return null;
  if (has(folder, '.fingerprint', 2)) return 'cargo';
  return has(folder, 'CMakeCache.txt', 2) ? 'cmake' : null;
}

/** All of Cargo's `target` but what it checks before use. What the project's own build scripts wrote may be left over. */
function unchecked(folder: string, crates: string[]): string[] {
  const inside = entriesOf(folder).map(({ name }) => join(folder, name));
  if (!existsSync(join(folder, '.fingerprint')))
    return inside.flatMap((path) => (has(path, '.fingerprint', 1) ? unchecked(path, crates) : path));
  const isOwn = (path: string) => crates.includes(basename(path).replace(/-\w+$/, ''));
  const others = inside.filter((path) => !CARGO_CHECKS.includes(basename(path)));
  return [...others, ...foldersIn(join(folder, 'build')).filter(isOwn)];
}

type Difference = {
  workspace: string;
  /** The untracked paths, relative to the workspace. */
  outputs: string[];
  changes: FileChange[];
  /** The seed's tracked paths. */
  paths: string[];
  /** Whether set-up would install the same. */
  isSetUp: boolean;
};

/** The paths to delete. If `isCurrent` is false, every tracked file must also be made to look newer than what stays. */
export function staleOutputs({ workspace, outputs, changes, paths, isSetUp }: Difference) {
  const isCurrent = changes.every((change) => isTracked(change) || isHarmless(change));
  if (changes.length === 0) return { stale: [], isCurrent };
  const crates = paths
    .filter((path) => basename(path) === 'Cargo.toml')
    .flatMap((path) => [...readTextOrEmpty(join(workspace, path)).matchAll(/^\s*name\s*=\s*["'](.+?)["']/gm)])
    .map(([, name = '']) => name);

  const stale = outputs.flatMap((output) => {
    const path = join(workspace, output.replace(/\/$/, ''));
    if (!output.endsWith('/')) return [path];
    if (INSTALLED.test(basename(path)) || existsSync(join(path, 'pyvenv.cfg'))) return isSetUp ? [] : [path];
    const tool = buildToolOf(path);
    if (tool && isCurrent) return [];
    return tool === 'cargo' ? unchecked(path, crates) : [path];
  });
  return { stale, isCurrent };
}

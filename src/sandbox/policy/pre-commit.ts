// The pre-commit framework clones its hooks from forges, which a sandbox cannot reach. It gets the owner's copies.
import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readTextOrEmpty, realPathOf } from '../files/paths.ts';
import type { Environment } from './environment.ts';

/**
 * The cache's index, and the folders of the hooks that this project uses. The rest stays hidden, since it has other
 * projects' hooks and patches of the owner's unstaged work. Null if the project or the owner has no such hooks.
 */
export function preCommitCache(environment: Environment, home: string, checkout: string) {
  const named = /--config=([^\s)']+)/.exec(readTextOrEmpty(join(checkout, '.git/hooks/pre-commit')))?.[1];
  const config = readTextOrEmpty(join(checkout, named ?? '.pre-commit-config.yaml'));
  if (!config) return null;
  const { PRE_COMMIT_HOME, XDG_CACHE_HOME } = environment;
  const cache = realPathOf(PRE_COMMIT_HOME || join(XDG_CACHE_HOME || join(home, '.cache'), 'pre-commit'));
  const index = join(cache, 'db.db');
  if (!existsSync(index)) return null;
  // The environment of a `local` hook has no origin.
  const originOf = (folder: string) =>
    /url = (.*)/.exec(readTextOrEmpty(join(folder, '.git/config')))?.[1] ?? '';
  const folders = readdirSync(cache)
    .filter((name) => name.startsWith('repo'))
    .map((name) => join(cache, name));
  return { index, folders: folders.filter((folder) => config.includes(basename(originOf(folder)))) };
}

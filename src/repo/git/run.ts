// Runs git, either isolated from all user configuration (`git`) or with the owner's (`ownerGit`).
import { rm, stat } from 'node:fs/promises';
import { delimiter, isAbsolute } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { launchGit } from './launch.ts';

export type GitOptions = {
  input?: string | Uint8Array;
  env?: Record<string, string>;
  /** Settings for this call, each as `key=value`. */
  config?: string[];
  /** Non-zero exit codes that are not failures. */
  okCodes?: number[];
  /** Git is stopped once it has printed this much. */
  maxBytes?: number;
  timeoutMs?: number;
};

export type GitOutput = { code: number; bytes: Buffer; text: string; cut: boolean; warnings: string };

export class GitError extends Error {
  override name = 'GitError';
  /** Git's stderr. */
  readonly reason: string;

  constructor(args: string[], reason: string) {
    super(`git ${args.join(' ').slice(0, 400)} failed: ${reason}`);
    this.reason = reason;
  }
}

/** No global or system settings. */
const ISOLATED = {
  LC_ALL: 'C',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_ATTR_NOSYSTEM: '1',
  GIT_DEFAULT_REF_FORMAT: 'files',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_TERMINAL_PROMPT: '0',
};

/** Takes an explicit git folder, so that git never searches for a `.git`, and inherits no GIT_* variable. */
export function git(repo: { gitDir: string }, args: string[], options: GitOptions = {}): Promise<GitOutput> {
  // A relative entry would find programs inside a workspace.
  const PATH = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute).join(delimiter);
  return run(args, options, { ...ISOLATED, PATH, GIT_DIR: repo.gitDir });
}

/** Runs git in the owner's checkout with the owner's settings, but with no hook and no refresh of the index. */
export function ownerGit(folder: string, args: string[], options: GitOptions = {}): Promise<GitOutput> {
  const env = { ...ownerVariables(), LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0' };
  // `folder` may be the git folder itself, which an owner's safe.bareRepository would refuse.
  return run(args, options, env, ['-C', folder, ...NO_HOOKS, ...configArgs(['safe.bareRepository=all'])]);
}

export const configArgs = (settings: string[]): string[] => settings.flatMap((setting) => ['-c', setting]);

/** The hooks that Handoff can trigger. Since git 2.54, config can define hooks regardless of core.hooksPath. */
const HOOK_EVENTS =
  'reference-transaction post-merge post-index-change pre-push pre-auto-gc pre-commit prepare-commit-msg commit-msg post-commit post-rewrite';

export const NO_HOOKS = configArgs([
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  ...HOOK_EVENTS.split(' ').map((event) => `hook.${event}.enabled=false`),
]);

/** The process's environment, without the variables that would point git at another repository. */
export function ownerVariables(): NodeJS.ProcessEnv {
  const redirects = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|.*OBJECT_DIRECTOR.*|.*_PATHSPECS)$/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !redirects.test(name)));
}

async function run(args: string[], options: GitOptions, variables: NodeJS.ProcessEnv, before: string[] = []) {
  const { input, maxBytes = 2 ** 30, okCodes = [], timeoutMs } = options;
  const env = { ...variables, ...options.env };
  const result = await launchGit({
    args: [...before, ...configArgs(options.config ?? []), ...args],
    env,
    input,
    maxBytes,
    timeoutMs,
  });
  const { stdout: bytes, cut } = result;
  const code = result.code ?? -1;
  const warnings = result.stderr.toString().trim();
  if (cut ? options.maxBytes === undefined : code !== 0 && !okCodes.includes(code)) {
    throw new GitError(args, warnings || (code < 0 ? 'it was killed' : `exit code ${code}`));
  }
  return {
    code,
    bytes,
    cut,
    warnings,
    get text() {
      return bytes.toString().replace(/\n$/, '');
    },
  };
}

/** Splits the output of `-z`. */
export const nulFields = (text: string): string[] => text.split('\0').slice(0, -1);

/** Rejects a name that git could parse as an option or as two names. */
export function revision(name: string): string {
  if (!/^[^-\s\0][^\s\0]*$/.test(name))
    throw new Error(`${JSON.stringify(name)} does not name a git object.`);
  return name;
}

/** A path in the C-style quotes that git reads. */
export function cQuoted(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

/** A running git holds a ref's lock for milliseconds, so an older lock was left by a killed one. */
const STALE_LOCK_MS = 5000;

/** If `update` hits a ref lock, waits for its release (or removes it if stale) and retries once. */
export async function retryOnStaleLock<T>(update: () => Promise<T>): Promise<T> {
  try {
    return await update();
  } catch (error) {
    const lock =
      error instanceof GitError && /Unable to create '(.+\.lock)': File exists/.exec(error.reason)?.[1];
    if (!lock) throw error;
    await waitOrRemoveLock(lock);
    return update();
  }
}

async function waitOrRemoveLock(lock: string): Promise<void> {
  const found = await stat(lock).catch(() => null);
  if (!found) return;
  if (Math.abs(Date.now() - found.mtimeMs) > STALE_LOCK_MS) return rm(lock, { force: true });
  await setTimeout(100);
  return waitOrRemoveLock(lock);
}

/** Flags that stop a fetch from doing more than fetch. */
export const FETCH_ONLY = [
  '--no-tags',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
  '--no-auto-maintenance',
];

/** A fetch that updates only the given refspec, and flushes it to disk. */
export const FETCH = [
  ...configArgs(['protocol.file.allow=always', 'protocol.version=2']),
  ...configArgs(['core.fsync=objects,reference', 'core.fsyncMethod=batch']),
  // A reftable has one lock for all refs, so wait for other writers instead of failing.
  ...configArgs(['reftable.lockTimeout=2000']),
  ...['fetch', ...FETCH_ONLY, '--no-prune', '--no-write-commit-graph'],
];

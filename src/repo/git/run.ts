// How git is started: the engine's way, which obeys nobody's settings, or the owner's way.
import { rm, stat } from 'node:fs/promises';
import { delimiter, isAbsolute } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { launchGit } from './launch.ts';

export type GitOptions = {
  input?: string | Uint8Array;
  env?: Record<string, string>;
  /** Exit codes, other than 0, that are answers and not failures. */
  okCodes?: number[];
  /** Git is stopped once it has printed this much. */
  maxBytes?: number;
  timeoutMs?: number;
};

export type GitOutput = { code: number; bytes: Buffer; text: string; cut: boolean; warnings: string };

export class GitError extends Error {
  override name = 'GitError';
  /** What git itself said. */
  readonly reason: string;

  constructor(args: string[], reason: string) {
    super(`git ${args.join(' ').slice(0, 400)} failed: ${reason}`);
    this.reason = reason;
  }
}

/** No global or system settings, and none of the process's GIT_* variables. */
function isolatedEnvironment(): Record<string, string> {
  return {
    // A relative entry would find programs inside a workspace.
    PATH: (process.env.PATH ?? '').split(delimiter).filter(isAbsolute).join(delimiter),
    LC_ALL: 'C',
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    GIT_DEFAULT_REF_FORMAT: 'files',
    GIT_LITERAL_PATHSPECS: '1',
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_TERMINAL_PROMPT: '0',
  };
}

/** Runs git on a named git folder, so that it never looks for a `.git`. */
export function git(repo: { gitDir: string }, args: string[], options: GitOptions = {}): Promise<GitOutput> {
  return run(args, options, { ...isolatedEnvironment(), GIT_DIR: repo.gitDir });
}

/** Runs git in the owner's checkout with the owner's settings, but with no hook and no refresh of the index. */
export function ownerGit(folder: string, args: string[], options: GitOptions = {}): Promise<GitOutput> {
  const env = { ...ownerVariables(), LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0' };
  // `folder` may be the git folder itself, which an owner's safe.bareRepository would refuse.
  return run(args, options, env, ['-C', folder, ...NO_HOOKS, ...configArgs(['safe.bareRepository=all'])]);
}

export const configArgs = (settings: string[]): string[] => settings.flatMap((setting) => ['-c', setting]);

/** Those that Handoff's commands can set off. Since git 2.54, settings name hooks too, whatever core.hooksPath is. */
const HOOK_EVENTS =
  'reference-transaction post-merge post-index-change pre-push pre-auto-gc pre-commit prepare-commit-msg commit-msg post-commit post-rewrite';

export const NO_HOOKS = configArgs([
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  ...HOOK_EVENTS.split(' ').map((event) => `hook.${event}.enabled=false`),
]);

/** The process's variables, less those that would aim git at some other repository. */
export function ownerVariables(): NodeJS.ProcessEnv {
  const aims = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|.*OBJECT_DIRECTOR.*|.*_PATHSPECS)$/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !aims.test(name)));
}

async function run(
  args: string[],
  options: GitOptions,
  env: NodeJS.ProcessEnv,
  before: string[] = [],
): Promise<GitOutput> {
  const { input, maxBytes = 2 ** 30, okCodes: answers = [], timeoutMs } = options;
  const launched = await launchGit({
    args: [...before, ...args],
    env: { ...env, ...options.env },
    input,
    maxBytes,
    timeoutMs,
  });
  const { stdout: bytes, cut } = launched;
  const code = launched.code ?? -1;
  const warnings = launched.stderr.toString().trim();
  if (cut ? options.maxBytes === undefined : code !== 0 && !answers.includes(code)) {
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

/** The fields of output that was asked for with `-z`. */
export const nulFields = (text: string): string[] => text.split('\0').slice(0, -1);

/** Refuses a name that git could take for an option, or for two names. */
export function revision(name: string): string {
  if (!/^[^-\s\0][^\s\0]*$/.test(name))
    throw new Error(`${JSON.stringify(name)} does not name a git object.`);
  return name;
}

/** A path in the C-style quotes that git reads. */
export function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

/** A live git holds a ref's lock for milliseconds. */
const STALE_LOCK_MS = 5000;

/** Runs `update` again once a ref's lock is released, or has proved to be a killed git's and is removed. */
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

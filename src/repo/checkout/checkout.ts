// Reads the owner's repository. The only writes here set up a repository that has no commits yet.
import { mkdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { UserError } from '../../errors.ts';
import { configArgs, GitError, nulFields, ownerGit, revision } from '../git/run.ts';
import { type RepositoryRoot, repositoryRoot } from './root.ts';

export type Checkout = RepositoryRoot & {
  /** Null on a detached HEAD. */
  branch: string | null;
  /** Null before the first commit. */
  commit: string | null;
  dirty: boolean;
};

export async function findCheckout(cwd: string): Promise<Checkout | null> {
  const found = repositoryRoot(cwd);
  if (!found) return null;
  const flags = ['--porcelain=v2', '--branch', '--no-ahead-behind', '--untracked-files=normal', '-z'];
  const { text } = await ownerGit(found.root, ['status', ...flags]).catch(asUserError(`read ${found.root}`));
  const lines = nulFields(text);
  const header = (name: string, none: string) => {
    const value = lines.find((line) => line.startsWith(`# branch.${name} `))?.split(' ')[2];
    return value === undefined || value === none ? null : value;
  };
  const dirty = lines.some((line) => !line.startsWith('# '));
  return { ...found, branch: header('head', '(detached)'), commit: header('oid', '(initial)'), dirty };
}

export async function requireCheckout(cwd: string): Promise<Checkout> {
  const checkout = await findCheckout(cwd);
  if (checkout) return checkout;
  const advice = 'Go to one, or run "git init" and make a first commit.';
  throw new UserError(`${cwd} is not in a git repository. ${advice}`);
}

/** Reports a git failure in the owner's repository as a UserError, since only the owner can fix it. */
export function asUserError(doing: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof GitError ? new UserError(`Git could not ${doing}:\n${error.reason}`) : error;
  };
}

/** Makes `folder` a repository with an empty first commit. Files that are already there stay uncommitted. */
export async function initCheckout(folder: string): Promise<void> {
  const root = resolve(folder);
  await mkdir(root, { recursive: true });
  const branch = (await gitConfig(root, 'init.defaultBranch')) || 'main';
  const init = ['init', '--quiet', `--initial-branch=${branch}`];
  await ownerGit(root, init).catch(asUserError(`set up ${root}`));
  if (await resolveCommit(root, 'HEAD')) return;
  await commitAsOwner(root, 'Start the project', ['--only', '--allow-empty']);
}

/** Works even if the owner has no git identity or signing key. */
export async function commitAsOwner(root: string, message: string, flags: string[]): Promise<void> {
  const { name, email } = await ownerIdentity(root);
  const identity = configArgs([`user.name=${name}`, `user.email=${email}`]);
  const commit = [...identity, 'commit', '--quiet', '--no-gpg-sign', ...flags, '-m', message];
  await ownerGit(root, commit).catch(asUserError(`make a first commit in ${root}`));
}

/** Throws if git is missing or too old. */
export async function gitVersion(): Promise<string> {
  const advice = 'Install git 2.38 or newer: https://git-scm.com/downloads';
  const { text } = await ownerGit('/', ['version']).catch(() => {
    throw new UserError(`git is not on PATH.\n${advice}`);
  });
  const [major = 0, minor = 0] = text.match(/\d+/g)?.map(Number) ?? [];
  if (major === 2 ? minor < 38 : major < 2) throw new UserError(`${text} is too old.\n${advice}`);
  return text.replace('git version ', '');
}

export async function assertSupported({ root, commit }: Pick<Checkout, 'root' | 'commit'>): Promise<void> {
  const [, ...conflicting] = await Promise.all([
    gitVersion(),
    ...['handoff', 'handoff-docs'].map(async (name) => (await branchCommit(root, name)) && name),
  ]);
  if (!commit) {
    throw new UserError(`${root} has no commit yet. Commit the files that the loop should start from.`);
  }
  const taken = conflicting.find(Boolean);
  if (taken) {
    throw new UserError(
      `The branch "${taken}" prevents git from creating the loop's branch ${taken}/<name>. ` +
        `Rename it: git branch -m ${taken} <another name>`,
    );
  }
}

export function branchCommit(root: string, branch: string): Promise<string | null> {
  return resolveCommit(root, `refs/heads/${branch}`);
}

/** Where the branch has been, as far as its reflog goes. */
export async function formerHeads(root: string, branch: string): Promise<string[]> {
  const { text } = await ownerGit(root, ['rev-list', '-g', `refs/heads/${branch}`, '--'], { okCodes: [128] });
  return [...new Set(text.match(/\w+/g))];
}

export async function resolveCommit(root: string, name: string): Promise<string | null> {
  const args = ['rev-parse', '--quiet', '--verify', `${name}^{commit}`];
  return (await ownerGit(root, args, { okCodes: [1] })).text || null;
}

/** A commit counts as its own ancestor. */
export async function descendsFrom(root: string, descendant: string, ancestor: string): Promise<boolean> {
  const args = ['merge-base', '--is-ancestor', revision(ancestor), revision(descendant)];
  return (await ownerGit(root, args, { okCodes: [1] })).code === 0;
}

export async function worktreeOf(root: string, branch: string): Promise<string | undefined> {
  const lines = nulFields((await ownerGit(root, ['worktree', 'list', '--porcelain', '-z'])).text);
  const upToBranch = lines.slice(0, lines.indexOf(`branch refs/heads/${branch}`) + 1);
  return upToBranch.findLast((line) => line.startsWith('worktree '))?.slice('worktree '.length);
}

export async function ownerIdentity(root: string) {
  const [name, email] = await Promise.all([gitConfig(root, 'user.name'), gitConfig(root, 'user.email')]);
  const plain = (text: string) => text.replace(/[<>\p{Cc}]/gu, '').trim();
  return {
    name: plain(process.env.GIT_AUTHOR_NAME || name) || 'Handoff',
    email: plain(process.env.GIT_AUTHOR_EMAIL || email) || 'handoff@localhost',
  };
}

export async function sharedGitDir(root: string): Promise<string> {
  return (await ownerGit(root, ['rev-parse', '--path-format=absolute', '--git-common-dir'])).text;
}

const RULE_FILES = {
  ignore: { setting: 'core.excludesFile', local: 'exclude' },
  attributes: { setting: 'core.attributesFile', local: 'attributes' },
};

/** The owner's uncommitted rules: the global ones, and then those in the git folder. */
export async function privateRules(root: string, kind: keyof typeof RULE_FILES): Promise<string[]> {
  const { setting, local } = RULE_FILES[kind];
  const standard = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', kind);
  const [named, gitDir] = await Promise.all([gitConfig(root, setting, '--type=path'), sharedGitDir(root)]);
  const files = [resolve(root, named || standard), join(gitDir, 'info', local)];
  const texts = await Promise.all(files.map((file) => readFile(file, 'utf8').catch(() => '')));
  return texts.map((text) => `${text.replace(/^\uFEFF/, '')}\n`);
}

export const privateIgnoreRules = async (root: string) => (await privateRules(root, 'ignore')).join('');

export async function gitConfig(root: string, key: string, ...flags: string[]): Promise<string> {
  return (await ownerGit(root, ['config', ...flags, '--get', key], { okCodes: [1] })).text;
}

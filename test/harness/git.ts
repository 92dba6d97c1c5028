// Real, temporary git repositories. All that is made here is removed when the test ends.

import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import {
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { importCommit } from '../../src/repo/copy.ts';
import { createRepository } from '../../src/repo/repository.ts';

/** Path → content. Null deletes the file. */
export type Files = Record<string, string | Buffer | null | { executable: string } | { link: string }>;

export function temporaryFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'handoff-test-')));
  onTestFinished(() => {
    execFileSync('sh', ['-c', 'chmod -R u+rwX "$0"; rm -rf "$0"', folder], { stdio: 'ignore' });
  });
  return folder;
}

export function writeFiles(root: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    rmSync(path, { recursive: true, force: true });
    if (content === null) continue;
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content === 'string' || Buffer.isBuffer(content)) writeFileSync(path, content);
    else if ('link' in content) symlinkSync(content.link, path);
    else writeFileSync(path, content.executable, { mode: 0o755 });
  }
}

/** Runs git in `folder`, with none of this machine's settings. */
export function runGit(folder: string, ...args: string[]): string {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  return execFileSync('git', args, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
}

/** An owner's repository, on the branch main, with `files` as its first commit. */
export function makeCheckout(files: Files = {}, initOptions: string[] = []) {
  const root = join(temporaryFolder(), 'project');
  mkdirSync(root);
  const git = (...args: string[]) => runGit(root, ...args);
  git('init', '--quiet', '--initial-branch=main', ...initOptions);
  writeFileSync(join(root, '.git/config'), '[user]\nname = Owner\nemail = owner@example.com\n', {
    flag: 'a',
  });
  const commit = (changes: Files, message = 'Change files') => {
    writeFiles(root, changes);
    git('add', '--all', '--force');
    git('commit', '--quiet', '--allow-empty', '--no-verify', '--message', message);
    return git('rev-parse', 'HEAD');
  };
  return { root, git, commit, base: commit(files, 'Start') };
}

/** The engine's repository for a checkout, under a HANDOFF_HOME that lasts as long as the test. */
export async function engineRepository(root: string, base: string) {
  const before = process.env.HANDOFF_HOME;
  process.env.HANDOFF_HOME = temporaryFolder();
  onTestFinished(() => {
    if (before === undefined) delete process.env.HANDOFF_HOME;
    else process.env.HANDOFF_HOME = before;
  });
  return createRepository(randomUUID(), root, base);
}

/** A checkout and the engine's repository for it. */
export async function makeRepository(files: Files = {}, initOptions: string[] = []) {
  const checkout = makeCheckout(files, initOptions);
  const repo = await engineRepository(checkout.root, checkout.base);
  /** Commits `changes` on the last commit, or on `parent`, and gives the engine a copy. */
  const commit = async (changes: Files, { parent, message }: { parent?: string; message?: string } = {}) => {
    if (parent) checkout.git('checkout', '--quiet', '--force', '--detach', parent);
    const id = checkout.commit(changes, message);
    await importCommit(repo, id);
    return id;
  };
  return { repo, base: checkout.base, checkout, commit };
}

/** Creates a stale lock file, as a killed git would leave. */
export function leaveLock(path: string): void {
  writeFiles('/', { [path]: '' });
  utimesSync(path, 1, 1);
}

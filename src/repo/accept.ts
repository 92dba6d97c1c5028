// Delivery: the only code that changes the owner's own branches and files, and only when they ask.
import { type SimpleGit, simpleGit } from 'simple-git';
import { Mistake } from '../loop/mistake.ts';
import { exportCommit } from './branches.ts';
import { asMistake, branchCommit, findCheckout } from './checkout.ts';
import { fields, ownerGit, ownerVariables, revision } from './git.ts';
import type { Repository } from './repository.ts';

/** Moves `branch` to a descendant, with its files if it is checked out. Uncommitted work is never overwritten. */
export async function fastForward(checkoutRoot: string, branch: string, commit: string): Promise<void> {
  const current = await branchCommit(checkoutRoot, branch);
  if (!current) throw new Mistake(`${checkoutRoot} has no branch "${branch}" any more.`);
  const reaches = async (descendant: string, ancestor: string) =>
    (await ownerGit(checkoutRoot, ['merge-base', '--is-ancestor', ancestor, descendant], { answers: [1] }))
      .code === 0;
  if (await reaches(current, revision(commit))) return;
  if (!(await reaches(commit, current))) {
    throw new Mistake(
      `${branch} has commits that the loop lacks. Run "handoff sync" to bring them in first.`,
    );
  }
  const worktree = await worktreeOf(checkoutRoot, branch);
  if (worktree) {
    const how = ['--quiet', '--ff-only', '--no-autostash', '--no-overwrite-ignore', '--no-verify-signatures'];
    await ownerGit(worktree, ['-c', `branch.${branch}.mergeOptions=`, 'merge', ...how, commit]).catch(
      asMistake(`move ${branch} in ${worktree}, and nothing was changed`),
    );
  } else {
    // Unlike update-ref, a fetch refuses a branch that is being rebased or bisected.
    const fetch = [
      '-c',
      'protocol.file.allow=always',
      'fetch',
      '--no-write-fetch-head',
      '--no-recurse-submodules',
    ];
    await ownerGit(checkoutRoot, [...fetch, '.', `${commit}:refs/heads/${branch}`]).catch(
      asMistake(`move ${branch}`),
    );
  }
}

/** The uncommitted and untracked files in the worktree that has `branch` checked out. */
export async function uncommittedOn(root: string, branch: string): Promise<string[]> {
  const worktree = await worktreeOf(root, branch);
  if (!worktree) return [];
  const asked = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'];
  const { text } = await ownerGit(worktree, asked).catch(asMistake(`read ${worktree}`));
  return fields(text).map((entry) => entry.slice('XY '.length));
}

async function worktreeOf(root: string, branch: string): Promise<string | undefined> {
  const lines = fields((await ownerGit(root, ['worktree', 'list', '--porcelain', '-z'])).text);
  const upToBranch = lines.slice(0, lines.indexOf(`branch refs/heads/${branch}`) + 1);
  return upToBranch.findLast((line) => line.startsWith('worktree '))?.slice('worktree '.length);
}

/** Pushes as the owner would: their remote, credentials and hooks. Never forces. Gives the remote's name. */
export async function pushBranch(
  checkoutRoot: string,
  branch: string,
  source = `refs/heads/${branch}`,
): Promise<string> {
  const owner = simpleGit({ baseDir: checkoutRoot, allowEnvironment: Object.keys(ownerVariables()) });
  const remote = await pushRemote(owner, checkoutRoot, branch);
  // With the branch checked out, a pre-push hook would run an agent's code outside the sandbox.
  const hooks = (await findCheckout(checkoutRoot))?.branch === branch ? ['--no-verify'] : [];
  await owner.push(remote, `${source}:refs/heads/${branch}`, hooks).catch((error: Error) => {
    throw new Mistake(`Git could not push ${branch} to ${remote}:\n${error.message.trim()}`);
  });
  return remote;
}

/** For a pass, with nobody there: no prompt, and no hook, which might run an agent's code outside the sandbox. */
export async function pushLanded(repo: Repository, branch: string, commit: string): Promise<string> {
  const { checkout } = repo;
  const owner = simpleGit({ baseDir: checkout, allowEnvironment: Object.keys(ownerVariables()) });
  const remote = await pushRemote(owner, checkout, branch);
  await exportCommit(repo, commit);
  const unlessStalled = ['-c', 'http.lowSpeedLimit=1', '-c', 'http.lowSpeedTime=60'];
  const alone = ['--no-follow-tags', '--recurse-submodules=no'];
  const push = [...unlessStalled, 'push', ...alone, '--', remote, `${commit}:refs/heads/${branch}`];
  await ownerGit(checkout, push, { env: { GIT_TERMINAL_PROMPT: '0' } }).catch(
    asMistake(`push ${branch} to ${remote}`),
  );
  return remote;
}

async function pushRemote(owner: SimpleGit, root: string, branch: string): Promise<string> {
  for (const key of [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`]) {
    const { value } = await owner.getConfig(key);
    if (value && value !== '.') return value;
  }
  const remotes = (await owner.getRemotes()).map(({ name }) => name);
  const remote = remotes.length === 1 ? remotes[0] : remotes.find((name) => name === 'origin');
  if (remote) return remote;
  throw new Mistake(
    remotes.length === 0
      ? `${root} has no remote to push to. Add one: git remote add origin <url>`
      : `${root} has several remotes. Choose one: git config remote.pushDefault <name>`,
  );
}

// Merging and pushing. This is the only code that changes the owner's own branches and files.
import { simpleGit } from 'simple-git';
import { UserError } from '../../errors.ts';
import { asUserError, branchCommit, descendsFrom, findCheckout, worktreeOf } from '../checkout/checkout.ts';
import { updateCheckout } from '../checkout/update.ts';
import { pushLfsObjects } from '../clone/lfs.ts';
import { configArgs, FETCH, nulFields, ownerGit, ownerVariables } from '../git/run.ts';
import type { Repository } from '../repository.ts';
import { exportCommit } from './branches.ts';
import type { RemoteAccess } from './remote-head.ts';

/** Moves `branch` to a descendant, with its files if it is checked out. Uncommitted work is never overwritten. */
export async function fastForward(root: string, branch: string, commit: string): Promise<void> {
  const current = await branchCommit(root, branch);
  if (!current) throw new UserError(`${root} has no branch "${branch}" any more.`);
  if (await descendsFrom(root, current, commit)) return;
  if (!(await descendsFrom(root, commit, current)))
    throw new UserError(
      `${branch} has commits that the loop lacks. Run "handoff sync" to bring them in first.`,
    );
  const worktree = await worktreeOf(root, branch);
  if (worktree) {
    const settings = [`branch.${branch}.mergeOptions=`, ...(await namedHooksOff(worktree))];
    await updateCheckout({ worktree, from: current, to: commit }, settings);
  } else {
    // Unlike update-ref, a fetch refuses a branch that is being rebased or bisected.
    const fetch = [...FETCH, '.', `${commit}:refs/heads/${branch}`];
    await ownerGit(root, fetch).catch(asUserError(`move ${branch}`));
  }
}

/** Disables hooks defined in git config (git 2.54+), which would run on agent-written code. */
async function namedHooksOff(root: string): Promise<string[]> {
  const args = ['config', '-z', '--name-only', '--get-regexp', '^hook\\..+\\.event$'];
  const { text } = await ownerGit(root, args, { okCodes: [1] });
  return nulFields(text).map((key) => key.replace(/event$/, 'enabled=false'));
}

const asOwner = (baseDir: string) => simpleGit({ baseDir, allowEnvironment: Object.keys(ownerVariables()) });

/** Pushes with the owner's remote, credentials and hooks, never with force. Returns the remote's name. */
export async function pushBranch(root: string, branch: string, source = `refs/heads/${branch}`) {
  const remote = await pushRemote(root, branch);
  // With the branch checked out, a pre-push hook would run an agent's code outside the sandbox.
  const hooks = (await findCheckout(root))?.branch === branch ? ['--no-verify'] : [];
  await pushLfsObjects(root, remote, source);
  await asOwner(root)
    .push(remote, `${source}:refs/heads/${branch}`, hooks)
    .catch((error: Error) => {
      const advice = /non-fast-forward/.test(error.message)
        ? `\nIf ${branch} was rewritten or signed since it was pushed, replace it: git push --force-with-lease ${remote} ${branch}`
        : '';
      throw new UserError(`Git could not push ${branch} to ${remote}:\n${error.message.trim()}${advice}`);
    });
  return remote;
}

/** An unattended push: no prompts, and no hooks, which could run agent code outside the sandbox. */
export async function pushLanded(
  repo: Repository,
  branch: string,
  commit: string,
  access?: RemoteAccess,
): Promise<string> {
  const { checkout } = repo;
  const remote = access?.remote ?? (await pushRemote(checkout, branch));
  await exportCommit(repo, commit);
  await pushLfsObjects(checkout, remote, commit, access?.env);
  const stallLimit = ['http.lowSpeedLimit=1', 'http.lowSpeedTime=60'];
  const settings = configArgs([...stallLimit, ...(await namedHooksOff(checkout))]);
  const branchOnly = ['--no-follow-tags', '--recurse-submodules=no'];
  const push = [...settings, 'push', ...branchOnly, '--', remote, `${commit}:refs/heads/${branch}`];
  await ownerGit(checkout, push, { env: { ...access?.env, GIT_TERMINAL_PROMPT: '0' } }).catch(
    asUserError(`push ${branch} to ${remote}`),
  );
  return remote;
}

export async function pushRemote(root: string, branch: string): Promise<string> {
  const owner = asOwner(root);
  for (const key of [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`]) {
    const { value } = await owner.getConfig(key);
    if (value && value !== '.') return value;
  }
  const remotes = (await owner.getRemotes()).map(({ name }) => name);
  const remote = remotes.length === 1 ? remotes[0] : remotes.find((name) => name === 'origin');
  if (remote) return remote;
  throw new UserError(
    remotes.length === 0
      ? `${root} has no remote to push to. Add one: git remote add origin <url>`
      : `${root} has several remotes. Choose one: git config remote.pushDefault <name>`,
  );
}

// `handoff accept`. The base branch only ever moves forward, and only to a commit that has passed the gates.

import { existsSync } from 'node:fs';
import { UserError } from '../../errors.ts';
import type { OnProgress } from '../../home/tools.ts';
import { fenced, inline } from '../../loop/doc-set/markdown.ts';
import { fastForward, pushBranch, uncommittedOn } from '../../repo/accept.ts';
import { exportCommit } from '../../repo/branches.ts';
import { gitConfig } from '../../repo/checkout/checkout.ts';
import { commitTree, isAncestor, mergeTrees, treeOf } from '../../repo/commits.ts';
import { changedFiles, pathsOf } from '../../repo/diff.ts';
import { ownerGit } from '../../repo/git/run.ts';
import { openRepository, type Repository } from '../../repo/repository.ts';
import { bullets, headlineOf, listed } from '../../text.ts';
import { gh } from '../gh.ts';
import type { LoopRef, LoopStatus } from '../loops.ts';
import { runRequest, send, type WaitOptions, waitFor } from '../workflow/send.ts';
import { saveFacts } from './facts.ts';
import { baseOf, checkLoopBranch, headOf, takesCommits, unmergedHead } from './owner-commits.ts';
import { type Review, type ReviewedItem, reviewOf } from './review.ts';

type AcceptOptions = WaitOptions & {
  /** Takes what has landed so far, and leaves the loop as it is. */
  partial?: boolean;
  /** Pushes the loop's branch and opens a pull request. The base branch stays where it is. */
  pr?: boolean;
  /** Called with what would be accepted, before anything in the owner's repository changes. */
  confirm?: (review: Review) => Promise<boolean>;
};

type Merge =
  /** `gated`: the base had moved, and the merged result passed the gates. */
  | { is: 'merged'; branch: string; commit: string; gated: boolean }
  /** The base branch had all of it already. */
  | { is: 'contained'; branch: string }
  /** Nothing was changed and no model was called. `syncLoop` has a pass resolve it. */
  | { is: 'needsSync'; branch: string; cause: 'conflict' | 'gate'; detail: string };

type PullRequest = { is: 'pullRequest'; url: string; remote: string };
export type Acceptance = { status: LoopStatus } & (Merge | PullRequest | { is: 'declined' });

const MAX_TRIES = 3;

export async function acceptLoop(loop: LoopRef, options: AcceptOptions = {}): Promise<Acceptance> {
  const { partial = false, pr = false, confirm, onProgress } = options;
  const repo = await openRepository(loop.id);
  await waitForOwnerCommits(loop, repo, options);
  const review = await reviewOf(loop);
  const { status } = review;
  assertAcceptable(status, partial);
  if (!pr) await baseOf(repo, status);
  if (confirm && !(await confirm(review))) return { is: 'declined', status };
  if (pr) {
    const opened = await openPullRequest(repo, review, onProgress);
    await saveFacts(repo.ownerGitDir, review.facts);
    return { is: 'pullRequest', status, ...opened };
  }

  const merge = await mergeIntoBase(loop, status, options);
  if (merge.is === 'needsSync') return { ...merge, status };
  await saveFacts(repo.ownerGitDir, review.facts);
  if (status.phase !== 'delivered') return { ...merge, status };
  return { ...merge, status: await send(loop, { is: 'accept', commit: status.tip }, onProgress) };
}

function assertAcceptable({ name, phase, tip, base }: LoopStatus, partial: boolean): void {
  if (phase === 'delivered' || phase === 'accepted') return;
  if (tip === base.commit) throw new UserError(`Nothing has landed in loop ${name} yet.`);
  const advice = 'To take what has landed so far, add --partial.';
  if (!partial) throw new UserError(`Loop ${name} is not delivered: its phase is ${phase}. ${advice}`);
}

/** Waits while the owner's commits on the loop's branch are gated. It does not wait for a pass. */
async function waitForOwnerCommits(loop: LoopRef, repo: Repository, options: AcceptOptions): Promise<void> {
  const checked = await checkLoopBranch(loop, options);
  const commit = await unmergedHead(repo, checked.branch, checked.tip);
  if (commit) options.onProgress?.(`Taking in your commits on ${checked.branch}`);
  const taken = async (status: LoopStatus) => {
    const merge = status.merges.findLast((other) => other.commit === commit);
    if (!commit || merge?.state === 'dropped' || (await isAncestor(repo, commit, status.tip))) {
      // The final delivery check needs neither a model nor the owner, so wait for it.
      const closing = status.phase === 'running' && (status.task ?? 'delivery') === 'delivery';
      const allClosed = status.items.every(({ state }) => state === 'done' || state === 'dropped');
      return closing && allClosed && !options.partial ? undefined : status;
    }
    const moving = takesCommits(status) && status.waiting === null;
    if (moving && merge?.state === 'working' && merge.passes === 0) return undefined;
    const advice = moving
      ? `They conflict or fail a gate, so a pass is fixing them: "handoff watch ${loop.name}". Then accept again.`
      : `The loop must run to take them in: "handoff status ${loop.name}" says how.`;
    throw new UserError(`${status.branch} has commits of yours that have not passed the gates. ${advice}`);
  };
  await waitFor(loop, taken, options.signal);
}

async function mergeIntoBase(loop: LoopRef, status: LoopStatus, options: WaitOptions): Promise<Merge> {
  const repo = await openRepository(loop.id);
  const { tip, base } = status;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const { branch, head } = await baseOf(repo, status);
    if (await isAncestor(repo, tip, head)) return { is: 'contained', branch };
    const moved = !(await isAncestor(repo, head, tip));
    let commit = tip;
    if (moved) {
      const { tree, conflicts } = await mergeTrees(repo, head, tip);
      if (conflicts.length > 0)
        return { is: 'needsSync', branch, cause: 'conflict', detail: listed(conflicts) };
      // The base already has the same files, as after a squash merge.
      if (tree === (await treeOf(repo, head))) return { is: 'contained', branch };
      const message = `Merge branch '${status.branch}'`;
      commit = await commitTree(repo, { tree, parents: [head, tip], message });
    }
    await assertNoOverwrite(repo, branch, head, commit);
    const gated = moved && Object.keys(status.checks.gates).length > 0;
    if (gated) {
      options.onProgress?.(`${branch} has moved, so the gates run on the merged result`);
      const { end, text } = await runRequest(loop, { is: 'tryMerge', commit }, options);
      if (end === 'red') return { is: 'needsSync', branch, cause: 'gate', detail: text };
      if (end !== 'green')
        throw new UserError(`The gates could not run, so ${branch} was not changed. ${text}`);
    }
    await exportCommit(repo, commit);
    if ((await headOf(repo, branch)) !== head) continue;
    await fastForward(repo.ownerGitDir, branch, commit);
    return { is: 'merged', branch, commit, gated };
  }
  throw new UserError(`${base.branch} kept moving while the gates ran, so it was not changed. Try again.`);
}

/** Git would refuse too, but only after the gates have run. */
async function assertNoOverwrite(repo: Repository, branch: string, from: string, to: string): Promise<void> {
  const changed = new Set(pathsOf(await changedFiles(repo, from, to)));
  const overwritten = (await uncommittedOn(repo.ownerGitDir, branch)).filter((path) => changed.has(path));
  if (overwritten.length === 0) return;
  throw new UserError(
    `Accepting would overwrite uncommitted work in ${listed(overwritten)}. Nothing was changed. ` +
      'Commit it, or put it aside with "git stash --include-untracked", and accept again.',
  );
}

/** GitHub takes 65,536 characters. */
const MAX_BODY_LENGTH = 60_000;

/** Idempotent: a second call pushes any new commits and returns the open pull request. */
async function openPullRequest(repo: Repository, review: Review, onProgress?: OnProgress) {
  const { branch, base, tip, goal, phase } = review.status;
  const root = existsSync(repo.checkout) ? repo.checkout : repo.ownerGitDir;
  // Call gh first, so that nothing is pushed if it is missing or logged out.
  const flags = [`--head=${branch}`, '--state=open', '--json=url', '--jq=.[].url'];
  const open = await gh(root, ['pr', 'list', ...flags]);
  await exportCommit(repo, tip);
  onProgress?.(`Pushing ${branch}`);
  const remote = await pushBranch(root, branch, tip);
  if (open) return { url: lastUrl(open), remote };

  const head = `${await forkPrefix(root, remote)}${branch}`;
  const create = [
    ...['pr', 'create', `--head=${head}`, `--title=${headlineOf(goal)}`, '--body-file=-'],
    ...(base.branch === null ? [] : [`--base=${base.branch}`]),
    ...(phase === 'delivered' || phase === 'accepted' ? [] : ['--draft']),
  ];
  return { url: lastUrl(await gh(root, create, bodyOf(review))), remote };
}

const lastUrl = (printed: string): string => printed.match(/https?:\/\/\S+/g)?.at(-1) ?? '';

/** With several remotes the push may have gone to a fork, whose branches gh knows as "owner:branch". */
async function forkPrefix(root: string, remote: string): Promise<string> {
  if (!(await ownerGit(root, ['remote'])).text.includes('\n')) return '';
  const url = await gitConfig(root, `remote.${remote}.url`);
  const owner = /^(?:\w+:\/\/[^/]+\/|[^/]+:)([\w-]+)\/[^/]+\/?$/.exec(url)?.[1];
  return owner ? `${owner}:` : '';
}

/** Escapes model-written text, so that it cannot mention a user or close an issue. */
const prose = (text: string): string => inline(text).replace(/[@#]|:(?=\/\/)/g, '$&\u200b');

function bodyOf({ status, items, notDone, noticed }: Review): string {
  const perItem = (linesOf: (item: ReviewedItem) => string[]) =>
    items.flatMap((item) => linesOf(item).map((line) => `${item.id}: ${line}`));
  const sections = {
    Unproven: perItem(({ unproven }) => (unproven ? [unproven] : [])),
    'Tests that changed': perItem(({ changedTests }) => changedTests),
    'Sign-offs used': perItem(({ signoffsUsed }) =>
      signoffsUsed.map(({ rule, path }) => `${path} (${rule})`),
    ),
    'Not done': [...notDone.map(({ id, title, state }) => `${id} (${state}): ${title}`), ...status.gaps],
    Items: perItem(({ title, commit, proof, unproven }) => [
      `${title} (${commit ?? 'no commit'}): ${unproven ? 'unproven' : proof}`,
    ]),
    Noticed: noticed.map(({ item, text }) => `${item}: ${text}`),
  };
  const lists = Object.entries(sections).flatMap(([title, lines]) =>
    lines.length > 0 ? [`## ${title}\n\n${bullets(lines.map(prose))}`] : [],
  );
  const body = [fenced(status.goal), ...lists].join('\n\n');
  if (body.length <= MAX_BODY_LENGTH) return body;
  return `${body.slice(0, body.lastIndexOf('\n', MAX_BODY_LENGTH))}\n\n…`;
}

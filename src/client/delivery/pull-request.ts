// `handoff accept --pr`: opens the loop's pull request, and has the loop follow it.

import { existsSync } from 'node:fs';
import { z } from 'zod';
import { UserError } from '../../errors.ts';
import { get, parseAddress, write } from '../../github/api.ts';
import { gh } from '../../github/gh.ts';
import { storeLogin } from '../../github/login.ts';
import type { OnProgress } from '../../home/tools.ts';
import { isFinished, wasDelivered } from '../../loop/state/phases.ts';
import { gitConfig } from '../../repo/checkout/checkout.ts';
import { ownerGit } from '../../repo/git/run.ts';
import { pushBranch, pushRemote } from '../../repo/owner/accept.ts';
import { exportCommit } from '../../repo/owner/branches.ts';
import { recordedLoop } from '../../repo/records/state.ts';
import { getText } from '../../repo/records/texts.ts';
import type { Repository } from '../../repo/repository.ts';
import { headlineOf, paragraphs } from '../../text.ts';
import type { LoopRef } from '../loops.ts';
import type { Review } from '../review/review.ts';
import { send } from '../workflow/send.ts';
import { bodyOf } from './pull-request-body.ts';

type Opened = { url: string; remote: string };

/** Idempotent: a second call pushes any new commits and returns the open pull request. */
export async function openPullRequest(
  repo: Repository,
  review: Review,
  onProgress?: OnProgress,
): Promise<Opened> {
  const { branch, base, tip, goal, phase } = review.status;
  const cwd = existsSync(repo.checkout) ? repo.checkout : repo.ownerGitDir;
  const owner = await ownerOf(cwd, await pushRemote(cwd, branch));
  // Anybody's fork may have a branch of the same name.
  const isOurs = `(.isCrossRepository | not) or (.headRepositoryOwner.login // "" | ascii_downcase) == "${owner?.toLowerCase()}"`;
  const fields = ['--json=url,isCrossRepository,headRepositoryOwner', `--jq=.[] | select(${isOurs}) | .url`];
  // Call gh first, so that nothing is pushed if it is missing or logged out.
  const open = lastUrl(await gh({ cwd }, ['pr', 'list', `--head=${branch}`, '--state=open', ...fields]));
  await exportCommit(repo, tip);
  onProgress?.(`Pushing ${branch}`);
  const remote = await pushBranch(cwd, branch, tip);
  const closing = await closingLines(repo, review);
  if (open) {
    await addLines(cwd, open, closing);
    return { url: open, remote };
  }

  // With several remotes the push may have gone to a fork, whose branches gh knows as "owner:branch".
  const mayBeFork = owner && (await ownerGit(cwd, ['remote'])).text.includes('\n');
  const create = [
    ...[
      'pr',
      'create',
      `--head=${mayBeFork ? `${owner}:` : ''}${branch}`,
      `--title=${headlineOf(goal)}`,
      '--body-file=-',
    ],
    ...(base.branch === null ? [] : [`--base=${base.branch}`]),
    ...(wasDelivered({ phase }) ? [] : ['--draft']),
  ];
  return { url: lastUrl(await gh({ cwd }, create, bodyOf(review, closing))), remote };
}

export function assertFollowable({ status, later }: Review, reviewed?: string): void {
  const { name, phase, remote } = status;
  if (remote) {
    const advice = 'Leave out --follow, and send comments back with "handoff revise".';
    throw new UserError(`Loop ${name} runs on a pool, whose workers do not get your GitHub login. ${advice}`);
  }
  if (isFinished(status)) throw new UserError(`Loop ${name} is ${phase}, so it can follow no pull request.`);
  if (reviewed !== undefined && later.length > 0)
    throw new UserError(
      `More has landed since ${reviewed}, and --follow would push that too. Review it first: handoff review ${name}`,
    );
}

/** `head` is the commit that was pushed. */
export async function followPullRequest(
  loop: LoopRef,
  following: Opened & { head: string; maxRounds: number },
) {
  if (!parseAddress(following.url))
    throw new UserError(
      `The branch was pushed, but "${following.url}" is not the address of a pull request to follow.`,
    );
  await storeLogin(loop.id);
  return send(loop, { is: 'follow', ...following });
}

const lastUrl = (printed: string): string => printed.match(/https?:\/\/\S+/g)?.at(-1) ?? '';

async function ownerOf(root: string, remote: string): Promise<string | undefined> {
  const url = await gitConfig(root, `remote.${remote}.url`);
  return /^(?:\w+:\/\/[^/]+\/|[^/]+:)([\w-]+)\/[^/]+\/?$/.exec(url)?.[1];
}

/** With these in its text, merging the pull request closes each issue whose item is done. */
async function closingLines(repo: Repository, { items }: Review): Promise<string[]> {
  const issues = (await recordedLoop(repo))?.issues;
  const urls = new Map(Object.entries(issues ? (await getText(repo, issues)).urls : {}));
  const addresses = items.flatMap(({ id }) => parseAddress(urls.get(id) ?? '') ?? []);
  return addresses.map(({ repository, number }) => `Closes ${repository}#${number}`);
}

/** Adds those that the pull request's text lacks, and keeps what people have written there. */
async function addLines(cwd: string, url: string, lines: string[]): Promise<void> {
  const address = parseAddress(url);
  if (!address || lines.length === 0) return;
  const [github, path] = [{ ...address, cwd }, `pulls/${address.number}`];
  const { body } = await get(github, path, z.object({ body: z.string().nullable() }));
  const missing = lines.filter((line) => !body?.split(/\r?\n/).includes(line));
  if (missing.length > 0) await write(github, 'PATCH', path, { body: paragraphs(body, missing.join('\n')) });
}

// `accept --pr`: pushes the loop's branch, and opens a pull request for it.
import { existsSync } from 'node:fs';
import type { OnProgress } from '../../home/tools.ts';
import { fenced, inline } from '../../loop/doc-set/markdown.ts';
import { pushBranch } from '../../repo/accept.ts';
import { exportCommit } from '../../repo/branches.ts';
import { gitConfig } from '../../repo/checkout/checkout.ts';
import { ownerGit } from '../../repo/git/run.ts';
import type { Repository } from '../../repo/repository.ts';
import { headlineOf } from '../../text.ts';
import { gh } from '../gh.ts';
import type { Review } from './review.ts';

/** GitHub takes 65,536 characters. */
const MAX_BODY_LENGTH = 60_000;

/** Idempotent: a second call pushes any new commits and returns the open pull request. */
export async function openPullRequest(
  repo: Repository,
  review: Review,
  onProgress?: OnProgress,
): Promise<{ url: string; remote: string }> {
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
  const sections = {
    Unproven: items.flatMap(({ id, unproven }) => (unproven ? [`${id}: ${unproven}`] : [])),
    'Tests that changed': items.flatMap(({ id, changedTests }) =>
      changedTests.map((path) => `${id}: ${path}`),
    ),
    'Sign-offs used': items.flatMap(({ id, signoffsUsed }) =>
      signoffsUsed.map(({ rule, path }) => `${id}: ${path} (${rule})`),
    ),
    'Not done': [...notDone.map(({ id, title, state }) => `${id} (${state}): ${title}`), ...status.gaps],
    Items: items.map(
      ({ id, title, commit, proof }) => `${id}: ${title} (${commit ?? 'no commit'}): ${proof}`,
    ),
    Noticed: noticed.map(({ item, text }) => `${item}: ${text}`),
  };
  const lists = Object.entries(sections).flatMap(([title, lines]) =>
    lines.length > 0 ? [`## ${title}\n\n${lines.map((line) => `- ${prose(line)}`).join('\n')}`] : [],
  );
  const body = [fenced(status.goal), ...lists].join('\n\n');
  return body.length > MAX_BODY_LENGTH
    ? `${body.slice(0, body.lastIndexOf('\n', MAX_BODY_LENGTH))}\n\n…`
    : body;
}

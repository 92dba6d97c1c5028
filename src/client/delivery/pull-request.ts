// `accept --pr`: pushes the loop's branch, and opens a pull request for it.
import { existsSync } from 'node:fs';
import type { OnProgress } from '../../home/tools.ts';
import { fenced, inline } from '../../loop/doc-set/markdown.ts';
import { pushBranch } from '../../repo/accept.ts';
import { exportCommit } from '../../repo/branches.ts';
import { ownerGit } from '../../repo/git/run.ts';
import type { Repository } from '../../repo/repository.ts';
import { headlineOf } from '../../text.ts';
import { gh } from '../gh.ts';
import type { Review } from './review.ts';

/** GitHub takes 65,536 characters. */
const LONGEST_BODY = 60_000;

/** Safe to repeat: a second call pushes what has landed since, and finds the pull request that is open. */
export async function openPullRequest(
  repo: Repository,
  review: Review,
  onProgress?: OnProgress,
): Promise<{ url: string; remote: string }> {
  const { branch, base, tip, goal, phase } = review.status;
  const root = existsSync(repo.checkout) ? repo.checkout : repo.ownerGitDir;
  // This comes first, so that nothing is pushed where gh is missing or logged out.
  const asked = [`--head=${branch}`, '--state=open', '--json=url', '--jq=.[].url'];
  const open = await gh(root, ['pr', 'list', ...asked]);
  await exportCommit(repo, tip);
  onProgress?.(`Pushing ${branch}`);
  const remote = await pushBranch(root, branch, tip);
  if (open) return { url: lastAddress(open), remote };

  const head = `${await forkPrefix(root, remote)}${branch}`;
  const create = [
    ...['pr', 'create', `--head=${head}`, `--title=${headlineOf(goal)}`, '--body-file=-'],
    ...(base.branch === null ? [] : [`--base=${base.branch}`]),
    ...(phase === 'delivered' || phase === 'accepted' ? [] : ['--draft']),
  ];
  return { url: lastAddress(await gh(root, create, bodyOf(review))), remote };
}

const lastAddress = (printed: string): string => printed.match(/https?:\/\/\S+/g)?.at(-1) ?? '';

/** With several remotes the push may have gone to a fork, whose branches gh knows as "owner:branch". */
async function forkPrefix(root: string, remote: string): Promise<string> {
  if (!(await ownerGit(root, ['remote'])).text.includes('\n')) return '';
  const { text: url } = await ownerGit(root, ['config', '--get', `remote.${remote}.url`], { okCodes: [1] });
  const owner = /^(?:\w+:\/\/[^/]+\/|[^/]+:)([\w-]+)\/[^/]+\/?$/.exec(url)?.[1];
  return owner ? `${owner}:` : '';
}

/** A model's words must not mention anyone, or close an issue. */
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
  return body.length > LONGEST_BODY ? `${body.slice(0, body.lastIndexOf('\n', LONGEST_BODY))}\n\n…` : body;
}

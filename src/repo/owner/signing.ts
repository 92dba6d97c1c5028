// Signs commits with the owner's own git, key and agent. It runs in their command, never in a worker or a sandbox.

import { existsSync } from 'node:fs';
import { asUserError, gitConfig } from '../checkout/checkout.ts';
import { readCommit } from '../commits.ts';
import { importCommit } from '../copy.ts';
import { ownerGit } from '../git/run.ts';
import type { Repository } from '../repository.ts';
import { exportCommit } from './branches.ts';

const rootOf = (repo: Repository) => (existsSync(repo.checkout) ? repo.checkout : repo.ownerGitDir);

export const signsCommits = async (repo: Repository): Promise<boolean> =>
  (await gitConfig(rootOf(repo), 'commit.gpgsign', '--type=bool')) === 'true';

/**
 * If `commit.gpgsign` is on, gives a copy of `tip` in which every commit that `without` and the remotes lack is signed.
 * Signed commits are kept unless a parent changes, so signing twice changes nothing.
 */
export async function signCommits(repo: Repository, tip: string, without: string[]): Promise<string> {
  if (!(await signsCommits(repo))) return tip;
  const root = rootOf(repo);
  await exportCommit(repo, tip);
  const range = [tip, '--not', ...without, '--exclude=*/handoff/*', '--remotes'];
  const { text } = await ownerGit(root, [
    'rev-list',
    '--topo-order',
    '--reverse',
    '--ignore-missing',
    ...range,
  ]);
  const copies = new Map<string, string>();
  for (const id of text.match(/\w+/g) ?? []) {
    const { tree, parents, message, author = '', isSigned } = await readCommit(repo, id);
    if (isSigned && !parents.some((parent) => copies.has(parent))) continue;
    const [, name = '', email = '', date = ''] = /^(.*?) ?<(.*)> (.+)$/.exec(author) ?? [];
    const env = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
    const ancestry = parents.flatMap((parent) => ['-p', copies.get(parent) ?? parent]);
    const signed = await ownerGit(root, ['commit-tree', '-S', ...ancestry, tree], {
      input: message,
      env,
    }).catch(
      asUserError(
        'sign the commits, as commit.gpgsign asks. Make "git commit -S" work here, and accept again',
      ),
    );
    copies.set(id, signed.text);
  }
  const signed = copies.get(tip) ?? tip;
  await importCommit(repo, signed);
  return signed;
}

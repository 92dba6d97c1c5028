// Reads a branch on one of the owner's remotes, unattended. It moves none of the owner's refs.

import { asUserError } from '../checkout/checkout.ts';
import { importCommit } from '../copy.ts';
import { hasCommit } from '../git/objects.ts';
import { FETCH, ownerGit } from '../git/run.ts';
import type { Repository } from '../repository.ts';

/** `remote` is a name or a URL, and `env` has what git needs to log in there. */
export type RemoteAccess = { remote: string; env: Record<string, string> };

const TIMEOUT_MS = 10 * 60_000;

/** The branch's head, copied into the engine's repository. Null if the remote has no such branch. */
export async function fetchHead(repo: Repository, { remote, env }: RemoteAccess, branch: string) {
  const options = { env: { ...env, GIT_TERMINAL_PROMPT: '0' }, timeoutMs: TIMEOUT_MS };
  const run = (args: string[]) =>
    ownerGit(repo.checkout, args, options).catch(asUserError(`fetch ${branch} from ${remote}`));
  const ref = `refs/heads/${branch}`;
  const lines = (await run(['ls-remote', '--', remote, ref])).text.split('\n');
  const head = lines.find((line) => line.endsWith(`\t${ref}`))?.split('\t')[0];
  if (!head) return null;
  if (!(await hasCommit(repo, head))) await run([...FETCH, '--refmap=', '--', remote, ref]);
  await importCommit(repo, head);
  return head;
}

/** The name of the owner's remote whose URL ends in `path`, such as "acme/app". */
export async function remoteFor({ checkout }: Repository, path: string): Promise<string | undefined> {
  const { text } = await ownerGit(checkout, ['config', '--get-regexp', '^remote\\..+\\.url$'], {
    okCodes: [1],
  });
  const remotes = [...text.matchAll(/^remote\.(\S+)\.url .*[/:]([^/:]+\/[^/]+?)(?:\.git)?\/?$/gm)];
  return remotes.find(([, , found]) => found?.toLowerCase() === path.toLowerCase())?.[1];
}

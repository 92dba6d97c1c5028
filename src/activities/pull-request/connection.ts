// What a poll, a push and a reply share: the owner's login, and a first look at the pull request.

import { Context } from '@temporalio/activity';
import { z } from 'zod';
import { UserError } from '../../errors.ts';
import { get, parseAddress, RateLimited } from '../../github/api.ts';
import type { PullRequestApi } from '../../github/comments.ts';
import { storedLogin } from '../../github/login.ts';
import { type Environment, storedEnvironment } from '../../home/loop-files.ts';
import { withMutex } from '../../home/mutex.ts';
import { loopPaths } from '../../home/paths.ts';
import type { PullRequestInput } from '../../loop/jobs/pull-request-inputs.ts';
import type { PullRequestOutcome } from '../../loop/schema/outcomes.ts';
import { branchOf } from '../../loop/state/names.ts';
import { FOLLOW_AGAIN } from '../../loop/state/pull-request.ts';
import { isAncestor } from '../../repo/commits.ts';
import { fetchHead } from '../../repo/owner/remote-head.ts';
import { openRepository, type Repository } from '../../repo/repository.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import { maskKnownFormats } from '../../verify/inspect/secrets.ts';
import { activity } from '../runtime/activity.ts';

const Pull = z.object({
  state: z.enum(['open', 'closed']),
  merged: z.boolean(),
  /** Null until GitHub has worked it out. */
  mergeable: z.boolean().nullable(),
  head: z.object({ sha: z.string(), repo: z.object({ full_name: z.string() }).nullable() }),
  base: z.object({ ref: z.string(), repo: z.object({ full_name: z.string(), clone_url: z.string() }) }),
});

export type PullRequestConnection = {
  repo: Repository;
  api: PullRequestApi;
  pull: z.infer<typeof Pull>;
  login: Environment;
  /** For all text that comes from GitHub or goes there. */
  redact(text: string): string;
};

/** Runs `body` only while the pull request is open. One at a time, since a cancelled one may still be posting. */
export function pullRequestActivity<Input extends PullRequestInput, Outcome>(
  body: (connection: PullRequestConnection, input: Input) => Promise<Outcome>,
) {
  return activity((input: Input) =>
    withMutex(`pull request ${input.loop}`, async (): Promise<Outcome | PullRequestOutcome> => {
      const address = parseAddress(input.url);
      if (!address) throw new UserError(`${input.url} is not the address of a pull request.`);
      const login = await storedLogin(input.loop, FOLLOW_AGAIN);
      const [ofLogin, ofLoop] = [redactor(login), redactor(await storedEnvironment(input.loop))];
      const redact = (text: string) => maskKnownFormats(ofLoop(ofLogin(text)));
      const signal = Context.current().cancellationSignal;
      const api = { ...address, cwd: loopPaths(input.loop).root, login, signal };
      try {
        const pull = await get(api, `pulls/${api.number}`, Pull);
        if (pull.state === 'closed')
          return { is: 'ended', state: pull.merged ? 'merged' : 'closed', head: pull.head.sha };
        return await body({ repo: await openRepository(input.loop), api, pull, login, redact }, input);
      } catch (error) {
        if (error instanceof RateLimited) return { is: 'limited', error: error.message, until: error.until };
        throw new UserError(redact(Object(error).message));
      }
    }),
  );
}

/** Null if the branch is where the loop last saw it. It asks git, since GitHub's API lags behind a push. */
export async function branchMove(
  { repo, login }: PullRequestConnection,
  input: PullRequestInput,
): Promise<PullRequestOutcome | null> {
  const { name, remote, tip, head: seen } = input;
  const head = await fetchHead(repo, { remote, env: login }, branchOf(name));
  if (!head) throw new UserError(`${remote} no longer has the branch ${branchOf(name)}.`);
  if (head === seen) return null;
  const isNew = !(await isAncestor(repo, head, tip));
  const followsOwnersRewrite = !isNew && !(await isAncestor(repo, seen, tip));
  // A merge or a push would bring back what a force-push removed.
  if (!followsOwnersRewrite && !(await isAncestor(repo, seen, head)))
    return { is: 'ended', state: 'rewritten', head };
  return { is: 'moved', head, isNew };
}

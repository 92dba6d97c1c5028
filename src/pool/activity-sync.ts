// A pool's worker holds a post for each repository that it serves. An activity there begins by fetching what it is
// told of, runs on the worker's own terms, and ends by pushing what it made.
import { existsSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { activityInfo, log, sleep } from '@temporalio/activity';
import { UserError } from '../errors.ts';
import type { Environment } from '../home/loop-files.ts';
import { withMutex } from '../home/mutex.ts';
import { loopPaths } from '../home/paths.ts';
import type { Settings } from '../loop/schema/settings.ts';
import { nameIn, passQueue, stepQueue } from '../loop/state/names.ts';
import { buildRepository, changeOrigin, openRepository, type Repository } from '../repo/repository.ts';
import { pull } from './mirror.ts';
import type { Remote } from './remote.ts';
import { seed } from './seed.ts';
import { loopsOn, NotOnRemote } from './transport.ts';
import { upload } from './uploads.ts';

/** How much of a pass is lost with its worker, and how late a watcher hears of it. */
const SHARE_EVERY_MS = 10_000;
/** How many times a result is offered to a remote that is away, before the work is left to another attempt. */
const MOST_OFFERS = 12;
const AWAY = /unable to access|Could not read from remote|did not answer|RPC failed|hung up/;

export type Post = {
  remote: Remote;
  /** Stands for the owner's checkout, as the place of granted files. */
  folder: string;
  environment: Environment;
  /** A loop's settings as they hold on this worker. Throws for those that it will not work under. */
  admit(settings: Settings): Settings;
};

const posts = new Map<string, Post>();

export function holdPost(post: Post): void {
  for (const queue of [stepQueue, passQueue]) posts.set(queue(post.remote.key), post);
}

/** That of the activity under way. Undefined on a worker that serves its own home. */
export const currentPost = (): Post | undefined => posts.get(activityInfo().taskQueue);

export async function throughRemote<Output>(
  post: Post,
  order: { loop: string },
  body: () => Promise<Output>,
) {
  const repo = await withMutex(`mirror ${order.loop}`, () => mirrorOf(post, order.loop));
  // The owner must hear of trouble with the remote too.
  if (activityInfo().activityType === 'notify') return pull(repo).catch(warn).then(body);
  await pull(repo);
  using _sharing = shareMeanwhile(repo);
  const output = await body().catch(async (error) => {
    // A pass that is cut short has saved its work, from which another worker goes on.
    await upload(repo).catch(warn);
    throw error;
  });
  for (let offers = 1; ; offers++) {
    try {
      await upload(repo, output, order);
      return output;
    } catch (error) {
      if (offers === MOST_OFFERS || !AWAY.test(`${error}`)) throw error;
      await sleep(SHARE_EVERY_MS / 2);
    }
  }
}

const warn = (error: unknown) => log.warn('Could not reach the remote', { error });

async function mirrorOf({ remote, folder }: Post, loopId: string): Promise<Repository> {
  if (!nameIn(loopId)) throw new UserError(`${JSON.stringify(loopId)} is not the id of a loop.`);
  const { root, repository } = loopPaths(loopId);
  const here = { remote, checkout: folder };
  if (!existsSync(repository)) {
    const [found] = await loopsOn({ remote }, loopId);
    if (!found) throw new NotOnRemote(loopId, remote.key);
    const author = { name: 'Handoff', email: 'handoff@localhost' };
    return buildRepository(loopId, { ...here, ownerGitDir: '', author, hash: found.hash }, (draft) =>
      seed({ ...draft, remote }),
    );
  }
  const repo = await openRepository(loopId);
  if (repo.remote?.key !== remote.key) throw new NotOnRemote(loopId, remote.key);
  await utimes(root, new Date(), new Date());
  return repo.remote.url === remote.url && repo.checkout === folder ? repo : changeOrigin(repo, here);
}

/** By loop: one timer serves all of its activities on this worker. */
const underWay = new Map<string, { activities: number; timer: NodeJS.Timeout }>();

export const isInUse = (loopId: string): boolean => underWay.has(loopId);

/** A fetch follows each push, so that a pass counts what the other workers' passes spend. */
function shareMeanwhile(repo: Repository): Disposable {
  const exchange = async () => {
    if (await upload(repo)) await pull(repo);
  };
  const timer = () => {
    const next: NodeJS.Timeout = setTimeout(
      () =>
        exchange()
          .catch(warn)
          .finally(() => underWay.get(repo.loopId)?.timer === next && next.refresh()),
      SHARE_EVERY_MS,
    );
    return next;
  };
  const sharing = underWay.get(repo.loopId) ?? { activities: 0, timer: timer() };
  underWay.set(repo.loopId, sharing);
  sharing.activities++;
  return {
    [Symbol.dispose]() {
      if (--sharing.activities > 0) return;
      clearTimeout(sharing.timer);
      underWay.delete(repo.loopId);
    },
  };
}

// On a pool's worker, an activity first fetches its loop, and ends by pushing what it made.
import { existsSync } from 'node:fs';
import { link, mkdir, readdir, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { log, sleep } from '@temporalio/activity';
import { UserError } from '../errors.ts';
import { withMutex } from '../home/mutex.ts';
import { homeFolder, loopPaths } from '../home/paths.ts';
import { nameIn } from '../loop/state/names.ts';
import { LIST_REFS, parseRefs, saveCloneRefs } from '../repo/clone/refs.ts';
import { objectId } from '../repo/git/objects.ts';
import { FETCH_ONLY, git, retryOnStaleLock } from '../repo/git/run.ts';
import { readRef, repackIfNeeded } from '../repo/refs.ts';
import { buildRepository, changeOrigin, openRepository } from '../repo/repository.ts';
import { pull } from './mirror.ts';
import { type Remote, RemoteUnreachable, remoteGit } from './remote.ts';
import { loopsOn, type Mirror, NotOnRemote } from './transport.ts';
import { upload } from './uploads.ts';

/** Bounds how much of a pass is lost with its worker, and how far a watcher lags behind. */
const UPLOAD_EVERY_MS = 10_000;
/** How often a result is pushed to an unreachable remote before the attempt fails. */
const MAX_PUSHES = 12;

/** A repository that this worker serves. `folder` holds the files that it grants, in place of the owner's checkout. */
export type ServedRepository = { remote: Remote; folder: string };

export async function runSynced<Output>(
  served: ServedRepository,
  input: { loop: string },
  body: () => Promise<Output>,
  bestEffort: boolean,
) {
  const repo = await withMutex(`mirror ${input.loop}`, () => mirrorOf(served, input.loop));
  if (bestEffort) return pull(repo).catch(warn).then(body);
  await pull(repo);
  using _uploading = uploadPeriodically(repo);
  const output = await body().catch(async (error) => {
    // An interrupted pass has saved a checkpoint, from which another worker can continue.
    await upload(repo).catch(warn);
    throw error;
  });
  for (let pushes = 1; ; pushes++) {
    try {
      // A commit of the doc set has been pushed on its own ref.
      await upload(repo, output, [input, Object(output).docs]);
      return output;
    } catch (error) {
      if (pushes === MAX_PUSHES || !(error instanceof RemoteUnreachable)) throw error;
      await sleep(UPLOAD_EVERY_MS / 2);
    }
  }
}

/** Brings the worker's copy of a loop up to date. False if the remote has no such loop. */
export async function fetchLoop(served: ServedRepository, loopId: string): Promise<boolean> {
  try {
    await pull(await withMutex(`mirror ${loopId}`, () => mirrorOf(served, loopId)));
    return true;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

const warn = (error: unknown) => log.warn('Could not reach the remote', { error });

async function mirrorOf({ remote, folder }: ServedRepository, loopId: string): Promise<Mirror> {
  if (!nameIn(loopId)) throw new UserError(`${JSON.stringify(loopId)} is not the id of a loop.`);
  const { root, repository } = loopPaths(loopId);
  const here = { remote, checkout: folder };
  if (!existsSync(repository)) {
    const [found] = await loopsOn({ remote }, loopId);
    if (!found) throw new NotOnRemote(loopId, remote.key);
    const author = { name: 'Handoff', email: 'handoff@localhost' };
    const origin = { ...here, ownerGitDir: '', author, hash: found.hash };
    return { ...(await buildRepository(loopId, origin, (draft) => seed({ ...draft, remote }))), remote };
  }
  const repo = await openRepository(loopId);
  if (repo.remote?.key !== remote.key) throw new NotOnRemote(loopId, remote.key);
  await utimes(root, new Date(), new Date());
  const isCurrent = repo.remote.url === remote.url && repo.checkout === folder;
  return isCurrent ? { ...repo, remote } : changeOrigin(repo, here);
}

/** By loop: one timer serves all of its activities on this worker. */
const underWay = new Map<string, { activities: number; timer: NodeJS.Timeout }>();

export const isInUse = (loopId: string): boolean => underWay.has(loopId);

/** A fetch follows each push, so that a pass counts what the other workers' passes spend. */
function uploadPeriodically(repo: Mirror): Disposable {
  const exchange = async () => {
    if (await upload(repo)) await pull(repo);
  };
  async function onTimer(): Promise<void> {
    await exchange().catch(warn);
    if (uploading.activities > 0) uploading.timer.refresh();
  }
  const start = () => setTimeout(onTimer, UPLOAD_EVERY_MS);
  const uploading = underWay.get(repo.loopId) ?? { activities: 0, timer: start() };
  underWay.set(repo.loopId, uploading);
  uploading.activities++;
  return {
    [Symbol.dispose]() {
      if (--uploading.activities > 0) return;
      clearTimeout(uploading.timer);
      underWay.delete(repo.loopId);
    },
  };
}

/** Tells a fetch what the mirror has already. */
const SEED = 'refs/seed';

/**
 * A worker fetches a repository's history once, and each new mirror starts with hard links to those packs.
 * Only the remote's default branch and tags are fetched, because agents can read a mirror's objects.
 */
export function seed({ remote, hash, gitDir }: Pick<Mirror, 'remote' | 'hash' | 'gitDir'>): Promise<void> {
  const name = objectId({ hash, gitDir }, 'blob', Buffer.from(remote.key));
  const store = { remote, hash, gitDir: join(homeFolder(), 'seeds', name) };
  return withMutex(store.gitDir, async () => {
    await mkdir(store.gitDir, { recursive: true });
    await git(store, ['init', '--quiet', '--bare', '--template=', `--object-format=${hash}`]);
    const head = await remoteGit(store, ['ls-remote', '--symref', 'shared', 'HEAD']).catch(() => null);
    const branch = /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(head?.text ?? '')?.[1];
    const refspecs = [`+HEAD:${SEED}`, '+refs/tags/*:refs/tags/*'];
    const fetch = ['fetch', '--quiet', '--prune', ...FETCH_ONLY, 'shared', ...refspecs];
    // A remote may have no default branch. Any other error will show in the mirror's own fetch.
    await retryOnStaleLock(() => remoteGit(store, ['-c', 'fetch.unpackLimit=1', ...fetch])).catch(() => {});
    await repackIfNeeded(store);
    const commit = await readRef(store, SEED);
    if (!commit) return;
    for (const file of await readdir(join(store.gitDir, 'objects', 'pack'))) {
      const path = join('objects', 'pack', file);
      if (/^pack-\w+\.(pack|idx)$/.test(file)) await link(join(store.gitDir, path), join(gitDir, path));
    }
    await git({ gitDir }, ['update-ref', SEED, commit]);
    const tracking = `refs/remotes/origin/${branch}`;
    const branches = `${commit} ${tracking} \n${commit} refs/remotes/origin/HEAD ${tracking}\n`;
    const tags = (await git(store, [...LIST_REFS, 'refs/tags'])).text;
    await saveCloneRefs({ hash, gitDir }, parseRefs(`${branch ? branches : ''}${tags}`));
  });
}

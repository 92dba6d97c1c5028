// A worker fetches a repository's history once. Each new mirror starts with hard links to those packs.

import { link, mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { withMutex } from '../home/mutex.ts';
import { homeFolder } from '../home/paths.ts';
import { FETCH_ONLY } from '../repo/branches.ts';
import { objectId } from '../repo/git/objects.ts';
import { git, retryOnStaleLock } from '../repo/git/run.ts';
import { readRef, repackIfNeeded } from '../repo/refs.ts';
import { remoteGit } from './remote.ts';
import type { Mirror } from './transport.ts';

/** Tells a fetch what the mirror has already. */
const SEED = 'refs/seed';

/** Only the remote's default branch is fetched, because agents can read a mirror's objects. */
export function seed({ remote, hash, gitDir }: Pick<Mirror, 'remote' | 'hash' | 'gitDir'>): Promise<void> {
  const name = objectId({ hash, gitDir }, 'blob', Buffer.from(remote.key));
  const store = { remote, hash, gitDir: join(homeFolder(), 'seeds', name) };
  return withMutex(store.gitDir, async () => {
    await mkdir(store.gitDir, { recursive: true });
    await git(store, ['init', '--quiet', '--bare', '--template=', `--object-format=${hash}`]);
    const fetch = ['fetch', '--quiet', ...FETCH_ONLY, 'shared', `+HEAD:${SEED}`];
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
  });
}

// Picks a loop's storage. The pool's code is loaded only for the loops that use it.
import type { Settings } from '../loop/schema/settings.ts';
import { changeOrigin, openRepository, type Repository } from '../repo/repository.ts';
import { storageOnThisMachine } from './local.ts';
import type { LoopStorage } from './storage.ts';

/** A pool's git remote. Undefined for a loop that is stored on this machine. */
export type StorageLocation = Repository['remote'];

export const openStorage = async (loopId: string): Promise<LoopStorage> =>
  storageOf(await openRepository(loopId));

export async function storageOf(repo: Repository): Promise<LoopStorage> {
  const { remote } = repo;
  return remote
    ? (await import('./remote.ts')).storageOnRemote({ ...repo, remote })
    : storageOnThisMachine(repo);
}

/** Where the settings say that a loop is to be stored. */
export async function locationIn(checkout: string, { remote }: Settings): Promise<StorageLocation> {
  return remote === undefined ? undefined : (await import('../pool/remote.ts')).findRemote(checkout, remote);
}

/** The storage at `remote`. A loop that was stored elsewhere is withdrawn from there. */
export async function moveStorage(repo: Repository, remote: StorageLocation): Promise<LoopStorage> {
  if (repo.remote?.key !== remote?.key) await (await storageOf(repo)).withdraw();
  return storageOf(repo.remote || remote ? await changeOrigin(repo, { remote }) : repo);
}

// Creates a loop, for `start` and `restore`. A loop exists once it has a snapshot, which is written after its workflow
// starts. Whatever a failed or killed command leaves before that is invisible, and a later launch deletes it.

import { mkdir } from 'node:fs/promises';
import { UserError } from '../../errors.ts';
import { FORMAT } from '../../format.ts';
import { writeIfAbsent, writeJson } from '../../home/files.ts';
import type { Identity } from '../../home/loop-files.ts';
import { loopExists, readIdentity, readTimetable, storeEnvironment } from '../../home/loop-files.ts';
import { loopPaths } from '../../home/paths.ts';
import { loopIds } from '../../home/snapshot.ts';
import type { OnProgress } from '../../home/tools.ts';
import type { Loop } from '../../loop/schema/loop.ts';
import { nameIn } from '../../loop/state/names.ts';
import { recordingOf } from '../../repo/records/state.ts';
import type { Repository } from '../../repo/repository.ts';
import { removeFolder } from '../../repo/workspace/folders.ts';
import { connect, preparePool, type ServiceConnection } from '../../service/connection.ts';
import { serviceStatus, stopService } from '../../service/control.ts';
import { databaseId } from '../../service/temporal/embedded-server.ts';
import { isRunning, latestRun } from '../../service/workflow-state.ts';
import { moveStorage, type StorageLocation } from '../../storage/open.ts';
import type { LoopRef } from '../loops.ts';
import { lockNameIfFree } from '../names.ts';
import { createTriggers } from '../schedule/triggers.ts';
import { startWorkflow } from '../workflow/execution.ts';

type Prepared = { repo: Repository; state: Loop; environment: Record<string, string> };

type LoopLaunch = {
  loop: LoopRef;
  key: string;
  /** The git work, which is done while the service starts. */
  prepare(connecting: Promise<ServiceConnection>): Promise<Prepared>;
  remote: StorageLocation;
  onProgress?: OnProgress;
  /** The worker has its own connection, and must not try to start the service. */
  service?: ServiceConnection;
};

/** The caller must hold the lock on the loop's name. */
export async function launch({ loop, key, prepare, remote, onProgress, service: given }: LoopLaunch) {
  const paths = loopPaths(loop.id);
  const connectAnew = () => (remote ? preparePool() : stopIfDatabaseIsGone().then(() => connect(onProgress)));
  const connecting = given ? Promise.resolve(given) : connectAnew();
  // A failure to connect is thrown where `connecting` is awaited.
  const settled = connecting.catch(() => null);
  try {
    const known = await readIdentity(loop.id);
    await mkdir(paths.root, { recursive: true, mode: 0o700 });
    const identity = { version: FORMAT, database: null, createdAt: Date.now(), ...known, ...loop, key };
    await writeJson(paths.identity, identity);
    const { repo, state, environment } = await prepare(connecting);
    const snapshot = (await recordingOf(repo, state)).snapshot();
    await storeEnvironment(loop.id, environment);

    const service = await connecting;
    await removeFailedLaunches(service, identity);
    const storage = await moveStorage(repo, remote);
    const docs = await storage.publish(state);
    if (loopExists(loop.id)) await writeJson(paths.snapshot, snapshot);
    await createTriggers(service, { loop: loop.id, remote: remote?.key }, await readTimetable(loop.id));
    await startWorkflow(service, state, docs);
    // The workflow may have written a later one already.
    writeIfAbsent(paths.snapshot, JSON.stringify(snapshot));
    writeIfAbsent(paths.launched, '');
    const warning = await storage.afterStart();
    if (warning) onProgress?.(warning);
  } catch (error) {
    const service = await settled;
    const mayRun = service && (await latestRun(service, loop.id).then(isRunning, () => true));
    if (!mayRun && !loopExists(loop.id)) await removeFolder(paths.root);
    throw error;
  } finally {
    await (await settled)?.[Symbol.asyncDispose]();
  }
}

/** A server keeps using a database file that has been deleted, so the new loop would be lost when the server exits. */
async function stopIfDatabaseIsGone(): Promise<void> {
  const { running, uiUrl } = await serviceStatus();
  if (running && uiUrl !== null && databaseId() === null) await stopService();
}

/**
 * Deletes the folders of failed launches. A launch that was killed just after starting its workflow did create a loop,
 * which may have the name that `own` wants.
 */
async function removeFailedLaunches(service: ServiceConnection, own: Identity): Promise<void> {
  for (const id of await loopIds()) {
    const name = nameIn(id);
    if (!name || id === own.id) continue;
    const sameName = name.toLowerCase() === own.name.toLowerCase();
    if (!sameName && loopExists(id)) continue;
    using lock = sameName ? null : lockNameIfFree(name);
    if (!sameName && !lock) continue;
    const isLoop = loopExists(id) || isRunning(await latestRun(service, id)) || loopExists(id);
    if (!isLoop) await removeFolder(loopPaths(id).root);
    else if (sameName && (await readIdentity(id))?.key === own.key) throw nameTaken(name);
  }
}

/** `advice` says how to free the name. */
export const nameInUse = (advice: string) =>
  new UserError(`${advice}, or choose another --name.`).orWithoutFlags(`${advice}, or choose another name.`);

export const nameTaken = (name: string) =>
  nameInUse(
    `This repository already has a loop "${name}". Follow it with "handoff watch ${name}", ` +
      `remove it with "handoff remove ${name}"`,
  );

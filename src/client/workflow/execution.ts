// A loop's workflow, from the side of a command. The SDK is loaded by `connect`, while the server starts.

import { FORMAT } from '../../format.ts';
import { writeJson } from '../../home/files.ts';
import { readIdentity } from '../../home/loop-files.ts';
import { loopPaths } from '../../home/paths.ts';
import { readSnapshot } from '../../home/snapshot.ts';
import type { OnProgress } from '../../home/tools.ts';
import type { Loop } from '../../loop/schema/loop.ts';
import type { Message } from '../../loop/schema/message.ts';
import { replayMs } from '../../loop/state/limits.ts';
import { connect, connectToPool, type ServiceConnection } from '../../service/connection.ts';
import { startService } from '../../service/control.ts';
import { startRun } from '../../service/runs.ts';
import { databaseId } from '../../service/temporal/embedded-server.ts';
import { savedTarget } from '../../service/temporal/target.ts';
import type { LoopStatus } from '../loops.ts';

/** Connects to the server that has the loop's workflow. */
export async function connectFor(loopId: string, onProgress?: OnProgress): Promise<ServiceConnection> {
  return (await readSnapshot(loopId))?.status.remote ? connectToPool() : connect(onProgress);
}

/** Starts this machine's service, if the loop needs it and it is down. */
export async function keepServed({ serviceRunning, remote }: LoopStatus): Promise<void> {
  if (!serviceRunning && !remote) await startService();
}

/** Starts from the doc set's commit `docs`, or for null, from the latest. `message` is the first thing that it hears. */
export async function startWorkflow(
  service: ServiceConnection,
  state: Loop,
  docs: string | null,
  message?: Message,
) {
  const {
    id,
    config: { remote },
  } = state;
  const identity = await readIdentity(id);
  const database = !remote && savedTarget().is === 'embedded' ? databaseId() : null;
  await writeJson(loopPaths(id).identity, { ...identity, version: FORMAT, database, lost: false });
  const repository = remote ?? identity?.checkout ?? '';
  await startRun(service, { id, repository, remote, docs }, { taskTimeoutMs: replayMs(state), message });
}

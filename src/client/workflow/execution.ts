// A loop's workflow, as a command sees it. The SDK is loaded by `connect`, while the server starts.
import { writeJson } from '../../home/files.ts';
import { readIdentity, readTimetable } from '../../home/loop-files.ts';
import { loopPaths } from '../../home/paths.ts';
import { readSnapshot } from '../../home/snapshot.ts';
import type { OnProgress } from '../../home/tools.ts';
import type { Message } from '../../loop/owner/messages.ts';
import type { Loop } from '../../loop/schema/loop.ts';
import { replayMs } from '../../loop/state/limits.ts';
import { isOpen } from '../../loop/state/timetable.ts';
import { connect, connectToPool, type ServiceConnection } from '../../service/connection.ts';
import { startService } from '../../service/control.ts';
import { databaseId } from '../../service/temporal/embedded-server.ts';
import { savedTarget } from '../../service/temporal/target.ts';
import type { LoopStatus } from '../loops.ts';

const WORKFLOW_TYPE = 'handoffLoop';

/** To the server that has the loop's workflow. */
export async function connectFor(loopId: string, onProgress?: OnProgress): Promise<ServiceConnection> {
  return (await readSnapshot(loopId))?.status.remote ? connectToPool() : connect(onProgress);
}

/** Starts this machine's service, if the loop needs it and it is down. */
export async function keepServed({ serviceRunning, remote }: LoopStatus): Promise<void> {
  if (!serviceRunning && !remote) await startService();
}

/** Starts the workflow from `state`, with `message` as the first thing that it hears. */
export async function startWorkflow(
  { client, taskQueue }: ServiceConnection,
  state: Loop,
  message?: Message,
) {
  const database = !state.terms.remote && savedTarget().is === 'embedded' ? databaseId() : null;
  await writeJson(loopPaths(state.id).identity, { ...(await readIdentity(state.id)), database, lost: false });
  // Working hours belong to this home, and may have opened or closed while the loop had no workflow.
  const { hours } = await readTimetable(state.id);
  const offHours = hours !== undefined && !isOpen(hours, Date.now());
  const options = {
    workflowId: state.id,
    taskQueue,
    workflowTaskTimeout: replayMs(state),
    args: [{ ...state, offHours }],
  };
  await (message
    ? client.workflow.signalWithStart(WORKFLOW_TYPE, {
        ...options,
        signal: message.is,
        signalArgs: [message],
      })
    : client.workflow.start(WORKFLOW_TYPE, options));
}

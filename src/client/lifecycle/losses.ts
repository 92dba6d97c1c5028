// A workflow that has failed or been terminated writes no last snapshot. The worker notes that for it, so that
// `status` can say that the loop must be restored.

import { writeJson } from '../../home/files.ts';
import { readIdentity } from '../../home/loop-files.ts';
import { loopPaths } from '../../home/paths.ts';
import type { ServiceConnection } from '../../service/connection.ts';
import { workflowState } from '../../service/workflow-state.ts';
import { lockNameIfFree } from '../names.ts';

const LOOK_EVERY_MS = 5000;
const LOST = ['Failed', 'Terminated', 'Canceled', 'TimedOut'];

export function watchForLosses(service: ServiceConnection): Disposable {
  const noted = new Set<string>();
  const query = `TaskQueue = '${service.taskQueue}' AND ExecutionStatus IN ('${LOST.join("', '")}')`;
  async function look(): Promise<void> {
    for await (const { workflowId, runId } of service.client.workflow.list({ query }))
      if (!noted.has(runId) && (await noteLoss(service, workflowId))) noted.add(runId);
  }
  // A server that is restarting has no answer, and is asked again.
  return setInterval(
    () => service.client.withDeadline(Date.now() + LOOK_EVERY_MS, look).catch(() => {}),
    LOOK_EVERY_MS,
  );
}

/** False while a command is at work on the loop, which may be restoring it. */
async function noteLoss(service: ServiceConnection, loopId: string): Promise<boolean> {
  const name = (await readIdentity(loopId))?.name;
  if (!name) return true;
  using held = lockNameIfFree(name);
  if (!held) return false;
  const [state, identity] = await Promise.all([workflowState(service, loopId), readIdentity(loopId)]);
  if (identity && state !== 'RUNNING' && state !== 'COMPLETED')
    await writeJson(loopPaths(loopId).identity, { ...identity, lost: true });
  return true;
}

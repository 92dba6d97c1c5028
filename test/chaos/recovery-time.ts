// Times the recovery from a kill: until every task that was pending then has ended, restarted or sent a heartbeat.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { optionalTsToMs } from '@temporalio/common';
import { serviceStatus } from '../../src/service/control.ts';
import { openClient } from '../../src/service/temporal/client.ts';
import { serviceEndpoint } from '../../src/service/temporal/endpoint.ts';

/** A heartbeat that arrives this soon after the kill was sent before it. */
const IN_FLIGHT_MS = 250;

async function stalledTasks(client: Client, loopId: string, since: number): Promise<string[]> {
  const { raw } = await client.workflow.getHandle(loopId).describe();
  const isOld = (time: Parameters<typeof optionalTsToMs>[0]) => (optionalTsToMs(time) ?? 0) < since;
  const activities = (raw.pendingActivities ?? [])
    .filter(({ lastStartedTime, lastHeartbeatTime }) => isOld(lastStartedTime) && isOld(lastHeartbeatTime))
    .map(({ activityId }) => `${activityId}`);
  return raw.pendingWorkflowTask
    ? [...activities, `${loopId} ${raw.workflowExecutionInfo?.historyLength}`]
    : activities;
}

export async function timeToResume(
  loopIds: string[],
  killedAt: number,
  signal: AbortSignal,
): Promise<number> {
  let awaited: string[] | undefined;
  for (; ; await sleep(200, null, { signal })) {
    if (!(await serviceStatus()).running) continue;
    await using opened = openClient(await serviceEndpoint());
    const { client } = opened;
    const found = await client
      .withDeadline(Date.now() + 2000, () =>
        Promise.all(loopIds.map((id) => stalledTasks(client, id, killedAt + IN_FLIGHT_MS))),
      )
      .catch(() => null);
    if (!found) continue;
    awaited = found.flat().filter((task) => awaited?.includes(task) ?? true);
    if (awaited.length === 0) return Date.now() - killedAt;
  }
}

// The secret that a pool's owners and workers share, and with which they sign payloads.
import { hostname } from 'node:os';
import type { Client } from '@temporalio/client';
import { UserError } from '../../errors.ts';
import { hashOf } from '../../home/hash.ts';
import { POOL_QUEUE } from '../../loop/state/names.ts';

const SHORTEST_KEY = 32;
const WORKFLOW_QUEUE = 1;
const TIMEOUT_MS = 5000;

export function poolKey(): string {
  const key = process.env.HANDOFF_POOL_KEY?.trim() ?? '';
  if (key.length >= SHORTEST_KEY) return key;
  throw new UserError(
    `HANDOFF_POOL_KEY ${key ? `has fewer than ${SHORTEST_KEY} characters` : 'is not set'}. Set it to the key that ` +
      `the pool's owners and workers share. For a pool that has none yet, make one: openssl rand -hex 32`,
  );
}

const keyLabel = () => ` key:${hashOf(`pool key ${poolKey()}`)}`;

/** How a worker appears in Temporal. It shows a hash of its key, so that others can tell whether theirs is the same. */
export const workerIdentity = (): string => `${process.pid}@${hostname()}${keyLabel()}`;

/**
 * With another key, an owner's messages would be ignored, and a worker would fail every loop that it took. One worker
 * or loop that has our key is enough, so that a stranger's cannot lock out a pool that is in use.
 */
export function assertSameKey(client: Client): Promise<void> {
  return client.withDeadline(Date.now() + TIMEOUT_MS, async () => {
    const { pollers } = await client.workflowService.describeTaskQueue({
      namespace: client.options.namespace,
      taskQueue: { name: POOL_QUEUE },
      taskQueueType: WORKFLOW_QUEUE,
    });
    const workers = pollers.flatMap(({ identity }) => (identity?.includes(' key:') ? identity : []));
    if (workers.some((identity) => identity.endsWith(keyLabel()))) return;
    let other = workers[0] && `worker ${workers[0].split(' ')[0]}`;
    const query = `TaskQueue = '${POOL_QUEUE}' AND WorkflowType = 'handoffLoop' AND ExecutionStatus = 'Running'`;
    for await (const { workflowId, memo } of client.workflow.list({ query })) {
      if (typeof memo?.format === 'number') return;
      // A value that another key signed arrives as null. A run of 0.2.0 has no format at all.
      if (memo?.format === null) other ??= `loop ${workflowId}`;
    }
    if (!other) return;
    throw new UserError(
      `HANDOFF_POOL_KEY differs from the key of the pool's ${other}. Set it to the key that the pool uses.`,
    );
  });
}

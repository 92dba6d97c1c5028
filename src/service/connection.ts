import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import type { OnProgress } from '../home/tools.ts';
import type { Message, MessageBody } from '../loop/schema/message.ts';
import { serviceStatus, startService } from './control.ts';
import {
  type ExternalTarget,
  externalEndpoint,
  externalTarget,
  poolEndpoint,
  serviceEndpoint,
  type TemporalEndpoint,
} from './temporal/endpoint.ts';
import { assertSameKey, poolKey } from './temporal/pool-key.ts';
import { keepAwake } from './watchdogs.ts';

export type ServiceConnection = AsyncDisposable & { client: Client; taskQueue: string };

/** Returns null if the workflow does not exist or has ended. */
export function nullIfGone(error: unknown): null {
  if (error instanceof Error && error.name === 'WorkflowNotFoundError') return null;
  throw error;
}

/** Returns null if the loop has no running workflow. The loop applies each `id` only once. */
export function signalLoop(client: Client, loop: string, body: MessageBody, id: string = randomUUID()) {
  const message: Message = { ...body, id, loopId: loop };
  const workflow = client.workflow.getHandle(loop);
  return workflow.signal(message.is, message).then(() => true, nullIfGone);
}

/** Loading the SDK is slow, so it is imported lazily, while the server starts. */
const loadSdk = () => import('./temporal/client.ts');

/** Starts or replaces the service if needed, and keeps it running until the connection is disposed of. */
export async function connect(onProgress?: OnProgress): Promise<ServiceConnection> {
  const awake = await keepAwake();
  try {
    const external = await externalTarget();
    const endpoint = await (external ? readyExternal(external, onProgress) : readyEmbedded(onProgress));
    const opened = (await loadSdk()).openClient(endpoint);
    return {
      client: opened.client,
      taskQueue: endpoint.taskQueue,
      async [Symbol.asyncDispose]() {
        using _awake = awake;
        await opened[Symbol.asyncDispose]();
      },
    };
  } catch (error) {
    awake[Symbol.dispose]();
    throw error;
  }
}

const pools = new Map<string, ServiceConnection>();
const hasSameKey = new WeakSet<ServiceConnection>();

/** Cached for the life of the process, since a watcher calls twice a second. It does not block process exit. */
export async function connectToPool(): Promise<ServiceConnection> {
  const [endpoint, { openClient }] = await Promise.all([poolEndpoint(), loadSdk()]);
  const key = JSON.stringify([endpoint.connectionOptions, endpoint.namespace, poolKey()]);
  const { taskQueue } = endpoint;
  const pool = pools.get(key) ?? {
    client: openClient(endpoint).client,
    taskQueue,
    async [Symbol.asyncDispose]() {},
  };
  pools.set(key, pool);
  if (!hasSameKey.has(pool)) await assertSameKey(pool.client);
  hasSameKey.add(pool);
  return pool;
}

/** Call before starting a loop on a pool. Throws if the server or namespace is unusable. */
export async function preparePool(): Promise<ServiceConnection> {
  await (await loadSdk()).prepareNamespace(await poolEndpoint());
  return connectToPool();
}

/** The server is tried first, so that a wrong address leaves no service behind. */
async function readyExternal(target: ExternalTarget, onProgress?: OnProgress): Promise<TemporalEndpoint> {
  const endpoint = await externalEndpoint(target);
  await (await loadSdk()).prepareNamespace(endpoint);
  await startService(onProgress);
  return endpoint;
}

async function readyEmbedded(onProgress?: OnProgress): Promise<TemporalEndpoint> {
  await startService(onProgress, loadSdk);
  try {
    const endpoint = await serviceEndpoint();
    await (await loadSdk()).prepareNamespace(endpoint);
    return endpoint;
  } catch (error) {
    if ((await serviceStatus()).running) throw error;
    // The service was killed or stopped in the meantime.
    return readyEmbedded(onProgress);
  }
}

import type { Client } from '@temporalio/client';
import type { OnProgress } from '../home/tools.ts';
import { serviceStatus, startService } from './control.ts';
import { type Endpoint, externalEndpoint, serviceEndpoint } from './endpoint.ts';
import { keepAwake } from './idleness.ts';
import { type ExternalTarget, externalTarget } from './target.ts';

export type ServiceConnection = AsyncDisposable & { client: Client; taskQueue: string };

/** Loading the SDK blocks this process, so it is done while the server is starting. */
const loadSdk = () => import('./client.ts');

/** Starts or replaces the service if need be. It does not exit for idleness until the connection is disposed of. */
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

/** The server is tried first, so that a wrong address leaves no service behind. */
async function readyExternal(target: ExternalTarget, onProgress?: OnProgress): Promise<Endpoint> {
  const endpoint = await externalEndpoint(target);
  await (await loadSdk()).prepareNamespace(endpoint);
  await startService(onProgress);
  return endpoint;
}

async function readyEmbedded(onProgress?: OnProgress): Promise<Endpoint> {
  await startService(onProgress, loadSdk);
  try {
    const endpoint = await serviceEndpoint();
    await (await loadSdk()).prepareNamespace(endpoint);
    return endpoint;
  } catch (error) {
    if ((await serviceStatus()).running) throw error;
    // It was killed or stopped just as we came.
    return readyEmbedded(onProgress);
  }
}

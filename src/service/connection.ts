import type { Client } from '@temporalio/client';
import type { OnProgress } from '../home/tools.ts';
import { startService } from './control.ts';
import { serviceEndpoint } from './endpoint.ts';
import { keepAwake } from './idleness.ts';

export type ServiceConnection = AsyncDisposable & { client: Client; taskQueue: string };

/** Starts or replaces the service if need be. It does not exit for idleness until the connection is disposed of. */
export async function connect(onProgress?: OnProgress): Promise<ServiceConnection> {
  const awake = await keepAwake();
  try {
    // Loading the SDK blocks this process, so it is done while the server is starting.
    const loadSdk = () => import('./client.ts');
    await startService(onProgress, loadSdk);
    const { openClient, prepareNamespace } = await loadSdk();
    const endpoint = await serviceEndpoint();
    const { client, connection } = openClient(endpoint);
    await prepareNamespace(connection, endpoint).catch(async (error) => {
      await connection.close();
      throw error;
    });
    return {
      client,
      taskQueue: endpoint.taskQueue,
      async [Symbol.asyncDispose]() {
        using _awake = awake;
        await connection.close();
      },
    };
  } catch (error) {
    awake[Symbol.dispose]();
    throw error;
  }
}

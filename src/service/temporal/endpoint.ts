// The address, namespace, task queue and codecs that a client and the worker must share.
import { UserError } from '../../errors.ts';
import { hashOf } from '../../home/hash.ts';
import { POOL_QUEUE } from '../../loop/state/names.ts';
import { homeKey } from '../process/files.ts';
import { lastLockHolder } from '../process/locks.ts';
import { compressionCodec } from './compression.ts';
import { addressOf, EMBEDDED_NAMESPACE, type Ports } from './embedded-server.ts';
import { signingCodec } from './signing.ts';
import { type ExternalTarget, externalOptions, externalTarget, savedTarget } from './target.ts';

export type Endpoint = ReturnType<typeof embeddedEndpoint> | Awaited<ReturnType<typeof externalEndpoint>>;

export async function serviceEndpoint(ports = lastLockHolder('server')?.ports): Promise<Endpoint> {
  const target = savedTarget();
  if (target.is === 'external') return externalEndpoint(target);
  if (!ports) throw new Error('The embedded Temporal server has not been started');
  return embeddedEndpoint(ports);
}

function embeddedEndpoint(ports: Ports) {
  return {
    is: 'embedded' as const,
    connectionOptions: { address: addressOf(ports) },
    namespace: EMBEDDED_NAMESPACE,
    taskQueue: 'handoff',
    dataConverter: { payloadCodecs: [compressionCodec, signingCodec(homeKey())] },
  };
}

/** The default task queue is unique to the home, because only its worker has the loop's files. */
export async function externalEndpoint(
  { address, namespace, variables }: ExternalTarget,
  taskQueue = `handoff-${hashOf(homeKey())}`,
) {
  const { connectionOptions } = await externalOptions(variables);
  // Temporal Cloud's regional addresses route by this header.
  const metadata = { 'temporal-namespace': namespace, ...connectionOptions.metadata };
  return {
    is: 'external' as const,
    connectionOptions: { ...connectionOptions, address, metadata },
    namespace,
    taskQueue,
    dataConverter: { payloadCodecs: [compressionCodec] },
  };
}

/** A pool's shared server, from this process's Temporal settings. No local service is involved. */
export async function poolEndpoint(): Promise<Endpoint> {
  const target = await externalTarget();
  if (target) return externalEndpoint(target, POOL_QUEUE);
  throw new UserError(
    "A pool of workers needs its Temporal server named. Set TEMPORAL_ADDRESS or TEMPORAL_PROFILE to the pool's.",
  );
}

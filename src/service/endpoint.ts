// All that a client and the worker must agree on.
import { addressOf, EMBEDDED_NAMESPACE, type Ports } from './embedded-server.ts';
import { fingerprint, homeKey } from './files.ts';
import { packingCodec } from './packing.ts';
import { lastOccupant } from './seats.ts';
import { signingCodec } from './signing.ts';
import { type ExternalTarget, externalOptions, savedTarget } from './target.ts';

export type Endpoint = ReturnType<typeof embeddedEndpoint> | Awaited<ReturnType<typeof externalEndpoint>>;

/** Where the running service's server is. */
export async function serviceEndpoint(ports = lastOccupant('server')?.ports): Promise<Endpoint> {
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
    dataConverter: { payloadCodecs: [packingCodec, signingCodec(homeKey())] },
  };
}

export async function externalEndpoint({ address, namespace, variables }: ExternalTarget) {
  const { connectionOptions } = await externalOptions(variables);
  return {
    is: 'external' as const,
    connectionOptions: { ...connectionOptions, address },
    namespace,
    // A loop's files are in its home, so no other home's worker may be given its activities.
    taskQueue: `handoff-${fingerprint(homeKey())}`,
    dataConverter: { payloadCodecs: [packingCodec] },
  };
}

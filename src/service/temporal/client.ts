import { Client, Connection, isGrpcServiceError } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { UserError } from '../../errors.ts';
import { SEARCH_ATTRIBUTES } from './embedded-server.ts';
import type { TemporalEndpoint } from './endpoint.ts';

export function openClient({ is, connectionOptions, namespace, dataConverter }: TemporalEndpoint) {
  const connection = Connection.lazy({
    ...connectionOptions,
    channelArgs: {
      // A killed server is back in a second or two, but gRPC's default backoff quickly grows far longer.
      ...{ 'grpc.initial_reconnect_backoff_ms': 100, 'grpc.max_reconnect_backoff_ms': 500 },
      // gRPC would ask the owner's http_proxy even for this machine.
      ...(is === 'embedded' && { 'grpc.enable_http_proxy': 0 }),
    },
  });
  const client = new Client({ connection, namespace, dataConverter });
  return { client, connection, [Symbol.asyncDispose]: () => connection.close() };
}

const KEYWORD = 2;
const RETENTION_SECONDS = 365 * 24 * 3600;
const grpcStatus = { alreadyExists: 6, permissionDenied: 7 };

/** Adds search attributes and retention to the namespace. Idempotent, and safe to run concurrently. */
export async function prepareNamespace(endpoint: TemporalEndpoint): Promise<void> {
  await using opened = openClient(endpoint);
  const { connection } = opened;
  const { namespace, connectionOptions } = endpoint;
  try {
    await connection.ensureConnected();
    await addSearchAttributes(connection, namespace);
    if (endpoint.is === 'embedded') await extendRetention(connection, namespace);
  } catch (error) {
    const advice =
      endpoint.is === 'embedded'
        ? 'Check that the disk is not full, and try again.'
        : 'Check that it runs and has that namespace, and the TLS settings and API key. With no TEMPORAL_ADDRESS and no profile, the embedded one is used.';
    const { message, cause } = Object(error);
    const reason = cause?.details ?? cause?.message ?? message;
    throw new UserError(
      `Cannot use namespace "${namespace}" of the Temporal server at ${connectionOptions.address}: ${reason}\n${advice}`,
      { cause: error },
    );
  }
}

async function addSearchAttributes({ operatorService }: Connection, namespace: string): Promise<void> {
  try {
    const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
    const missing = SEARCH_ATTRIBUTES.filter((name) => !(name in customAttributes));
    if (missing.length === 0) return;
    const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
    await operatorService.addSearchAttributes({ namespace, searchAttributes });
  } catch (error) {
    // On Temporal Cloud only administrators may add attributes. Starting a loop then reports the missing ones.
    if (!isGrpcServiceError(error) || !Object.values(grpcStatus).includes(error.code)) throw error;
  }
}

/** By default a finished workflow's history is deleted after a day. */
async function extendRetention({ workflowService }: Connection, namespace: string): Promise<void> {
  const isExtended = async () => {
    const { config } = await workflowService.describeNamespace({ namespace });
    return Number(config?.workflowExecutionRetentionTtl?.seconds) >= RETENTION_SECONDS;
  };
  if (await isExtended()) return;
  const config = { workflowExecutionRetentionTtl: msToTs(RETENTION_SECONDS * 1000) };
  await workflowService.updateNamespace({ namespace, config }).catch(async (error) => {
    if (!(await isExtended())) throw error;
  });
}

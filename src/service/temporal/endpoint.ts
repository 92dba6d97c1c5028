// The address, namespace, task queue and codecs that a client and the worker must share.

import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { UserError } from '../../errors.ts';
import { readIfPresent, unlessUnreadable, writeJson } from '../../home/files.ts';
import { hashOf } from '../../home/hash.ts';
import { POOL_QUEUE } from '../../loop/state/names.ts';
import { homeKey, serviceFile } from '../process/files.ts';
import { lastLockHolder } from '../process/locks.ts';
import { compressionCodec, signingCodec } from './codecs.ts';
import { addressOf, EMBEDDED_NAMESPACE, type Ports } from './embedded-server.ts';
import { poolKey } from './pool-key.ts';

export type TemporalEndpoint =
  ReturnType<typeof embeddedEndpoint> | Awaited<ReturnType<typeof externalEndpoint>>;

export async function serviceEndpoint(ports = lastLockHolder('server')?.ports): Promise<TemporalEndpoint> {
  const target = savedTarget();
  if (target?.is === 'external') return externalEndpoint(target);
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
  target: ExternalTarget,
  key = homeKey(),
  taskQueue = `handoff-${hashOf(key)}`,
) {
  const { address, namespace, variables } = target;
  const { connectionOptions } = await externalOptions(variables);
  // Temporal Cloud's regional addresses route by this header.
  const metadata = { 'temporal-namespace': namespace, ...connectionOptions.metadata };
  return {
    is: 'external' as const,
    connectionOptions: { ...connectionOptions, address, metadata },
    namespace,
    taskQueue,
    dataConverter: { payloadCodecs: [compressionCodec, signingCodec(key)] },
  };
}

/** A pool's shared server, from this process's Temporal settings. No local service is involved. */
export async function poolEndpoint(): Promise<TemporalEndpoint> {
  const target = await externalTarget();
  if (target) return externalEndpoint(target, Buffer.from(poolKey()), POOL_QUEUE);
  throw new UserError(
    "A pool of workers needs its Temporal server named. Set TEMPORAL_ADDRESS or TEMPORAL_PROFILE to the pool's.",
  );
}

/**
 * A command decides which Temporal server a home uses from its own environment, and saves the choice in a private
 * file, because the service's environment has no secrets.
 */
export type Target = { is: 'embedded'; program: string } | ExternalTarget;
export type ExternalTarget = {
  is: 'external';
  address: string;
  namespace: string;
  /** Temporal's standard variables, with every path made absolute. */
  variables: Record<string, string>;
};

export const EMBEDDED = 'embedded';

/** Equal for the same server and credentials. */
export const targetId = (target: Target | null): string =>
  target?.is === 'external' ? hashOf(JSON.stringify(target)) : EMBEDDED;

/** The server that TEMPORAL_ADDRESS or a Temporal profile names, if one does. */
export async function externalTarget(): Promise<ExternalTarget | null> {
  const variables: Record<string, string> = {};
  for (const [name, value] of Object.entries(process.env).sort()) {
    if (value && name.startsWith('TEMPORAL_'))
      variables[name] = /_(PATH|FILE)$/.test(name) ? resolve(value) : value;
  }
  // The SDK would locate this file through variables that we do not pass it. Only a profile needs the file.
  if (variables.TEMPORAL_PROFILE) variables.TEMPORAL_CONFIG_FILE ??= standardProfiles();
  const { namespace = 'default', connectionOptions } = await externalOptions(variables);
  const address = connectionOptions.address ?? (variables.TEMPORAL_PROFILE && 'localhost:7233');
  return address ? { is: 'external', address, namespace, variables } : null;
}

function standardProfiles(): string {
  const [mac, other] = [join(homedir(), 'Library', 'Application Support'), join(homedir(), '.config')];
  const folder = process.platform === 'darwin' ? mac : process.env.XDG_CONFIG_HOME || other;
  return resolve(folder, 'temporalio', 'temporal.toml');
}

/** The SDK throws on a file that has no profile, or that begins with a BOM. */
function profilesIn(file: string | undefined): string {
  const text = (file && readIfPresent(file))?.replace(/^\uFEFF/, '') ?? '';
  return /^\s*\[?\s*["']?profile\b/m.test(text) ? text : `${text}\n[profile]`;
}

async function externalOptions(variables: Record<string, string>) {
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  try {
    const configSource = { data: profilesIn(variables.TEMPORAL_CONFIG_FILE) };
    return loadClientConnectConfig({ overrideEnvVars: variables, configSource });
  } catch (error) {
    const reason = error instanceof Error ? error.message.split('\n')[0] : error;
    const advice = 'Check temporal.toml and the TEMPORAL_ variables.';
    throw new UserError(`Cannot read Temporal's settings: ${reason}. ${advice}`);
  }
}

const targetFile = () => serviceFile('target.json');

/** Null if the file is missing or damaged. The next command saves it again. */
export const savedTarget = (): Target | null =>
  unlessUnreadable(() => JSON.parse(readFileSync(targetFile(), 'utf8')));

/** Skips an unchanged write, so that the service can restart on a full disk. */
export async function saveTarget(target: Target): Promise<void> {
  if (readIfPresent(targetFile()) !== JSON.stringify(target)) await writeJson(targetFile(), target);
}

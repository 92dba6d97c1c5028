// Which Temporal server a home uses. A command decides from its own variables, and leaves the choice in a
// private file for the service, whose environment holds no keys.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Mistake } from '../loop/mistake.ts';
import { fingerprint, serviceFile } from './files.ts';

export type ExternalTarget = {
  is: 'external';
  address: string;
  namespace: string;
  /** Temporal's standard variables, with every path made absolute. */
  variables: Record<string, string>;
};
export type Target = { is: 'embedded'; program: string } | ExternalTarget;

export const EMBEDDED = 'embedded';

/** The same for the same server and credentials. */
export const targetId = (target: Target | null): string =>
  target?.is === 'external' ? fingerprint(JSON.stringify(target)) : EMBEDDED;

/** The server that TEMPORAL_ADDRESS or a Temporal profile names, if one does. */
export async function externalTarget(): Promise<ExternalTarget | null> {
  const variables: Record<string, string> = {};
  for (const [name, value] of Object.entries(process.env).sort()) {
    if (value && name.startsWith('TEMPORAL_'))
      variables[name] = /_(PATH|FILE)$/.test(name) ? resolve(value) : value;
  }
  const { namespace = 'default', connectionOptions } = await externalOptions(variables);
  const address = connectionOptions.address ?? (variables.TEMPORAL_PROFILE && 'localhost:7233');
  return address ? { is: 'external', address, namespace, variables } : null;
}

export async function externalOptions(variables: Record<string, string>) {
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  try {
    return loadClientConnectConfig({ overrideEnvVars: variables });
  } catch (error) {
    const reason = error instanceof Error ? error.message.split('\n')[0] : error;
    throw new Mistake(
      `Cannot read Temporal's settings: ${reason}. Check temporal.toml and the TEMPORAL_ variables.`,
    );
  }
}

const targetFile = () => serviceFile('target.json');

export const savedTarget = (): Target => JSON.parse(readFileSync(targetFile(), 'utf8'));

/** Writes only a change, so that the service can start again on a full disk. */
export function saveTarget(target: Target): void {
  const text = JSON.stringify(target);
  if (existsSync(targetFile()) && readFileSync(targetFile(), 'utf8') === text) return;
  writeFileSync(`${targetFile()}.new`, text, { mode: 0o600, flush: true });
  renameSync(`${targetFile()}.new`, targetFile());
}

// A worker's log of JSON lines, Prometheus metrics and health check.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIP } from 'node:net';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { UserError } from '../errors.ts';

/** Where to listen: a port, which is then on loopback, or an IP address and a port. */
export type Monitoring = { metrics?: string; health?: string };

function readable(key: string, value: unknown): unknown {
  // With the task token, anyone who reads the log could complete the activity.
  if (key === 'taskToken') return undefined;
  if (value instanceof Error) return value.stack ?? value.message;
  return typeof value === 'bigint' ? `${value}` : value;
}

export const logger = new DefaultLogger('INFO', ({ level, message, meta, timestampNanos }) => {
  // The SDK warns of every queue that has only workflows or only activities, as a pool's are meant to.
  if (/^No [\w ]+ registered, not polling/.test(message)) return;
  const time = new Date(Number(timestampNanos / 1_000_000n)).toISOString();
  process.stderr.write(`${JSON.stringify({ time, level, message, ...meta }, readable)}\n`);
});

function addressOf(option: keyof Monitoring, text: string) {
  const [, host = '127.0.0.1', port] = /^(?:\[?(.+?)\]?:)?(\d+)$/.exec(text) ?? [];
  if (isIP(host) && Number(port) > 0 && Number(port) < 65_536) return { host, port: Number(port) };
  throw new UserError(`--${option} takes a port, or an IP address and a port, such as 9464 or 0.0.0.0:9464.`);
}

const cannotListen = (option: keyof Monitoring, text: string, error: unknown) =>
  new UserError(`Cannot listen on ${text} for --${option}: ${Object(error).message}`);

export function startRuntime({ metrics }: Monitoring): void {
  const address = metrics === undefined ? undefined : addressOf('metrics', metrics);
  const prometheus = address && {
    bindAddress: `${isIP(address.host) === 6 ? `[${address.host}]` : address.host}:${address.port}`,
    countersTotalSuffix: true,
    unitSuffix: true,
    useSecondsForDurations: true,
  };
  const logging = { filter: { core: 'WARN', other: 'ERROR' }, forward: {} } as const;
  try {
    Runtime.install({ logger, telemetryOptions: { logging, metrics: prometheus && { prometheus } } });
  } catch (error) {
    throw metrics ? cannotListen('metrics', metrics, error) : error;
  }
}

export async function serveHealth({ health }: Monitoring, isHealthy: () => Promise<boolean>) {
  if (health === undefined) return null;
  const server = createServer(async ({ url }, response) => {
    if (url !== '/healthz') return response.writeHead(404).end();
    const healthy = await isHealthy().catch(() => false);
    return response.writeHead(healthy ? 200 : 503).end(healthy ? 'ok\n' : 'not working\n');
  }).listen(addressOf('health', health));
  await once(server, 'listening').catch((error) => {
    throw cannotListen('health', health, error);
  });
  return server;
}

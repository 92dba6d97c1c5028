// How the embedded Temporal server is run.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { createServer } from 'node:net';
import { basename } from 'node:path';
import { readIfPresent, unlessAbsent, writeIfAbsent } from '../../home/files.ts';
import { hashOf } from '../../home/hash.ts';
import { homeFolder } from '../../home/paths.ts';
import { logFile, logTail, serviceFile } from '../process/files.ts';

export type Ports = { grpc: number; ui: number };

const LOOPBACK = '127.0.0.1';
export const EMBEDDED_NAMESPACE = 'default';
export const SEARCH_ATTRIBUTES = ['HandoffLoop', 'HandoffPhase', 'HandoffRepository'];

export const addressOf = (ports: Ports): string => `${LOOPBACK}:${ports.grpc}`;
export const uiUrlOf = (ports: Ports): string => `http://${LOOPBACK}:${ports.ui}`;

const TUNING = [
  // The default of 20 makes each activity wait some 50 ms for its turn.
  'history.transferProcessorMaxPollRPS=1000',
  'system.enableActivityEagerExecution=true',
  // How long a loop stalls when the worker dies in the middle of a workflow task.
  'history.defaultWorkflowTaskTimeout="5s"',
  'frontend.enableServerVersionCheck=false',
];

export const SERVER_VARIABLES = {
  TEMPORAL_VERSION_CHECK_DISABLED: '1',
  // Go lets its heap double between collections by default.
  GOGC: '50',
};

const database = () => serviceFile('temporal.db');
const unfinishedMarker = () => `${database()}.unfinished`;

export function serverCommand(program: string, ports: Ports): string[] {
  return [
    ...[program, 'server', 'start-dev', '--disable-config-file', '--disable-config-env'],
    ...['--ip', LOOPBACK, '--port', `${ports.grpc}`, '--ui-port', `${ports.ui}`],
    // Relative to the service's folder. SQLite reads the name as a URI, in which a path's #, ? and % have meanings.
    ...['--db-filename', basename(database()), '--sqlite-pragma', 'journal_mode=WAL'],
    ...SEARCH_ATTRIBUTES.flatMap((name) => ['--search-attribute', `${name}=Keyword`]),
    ...TUNING.flatMap((setting) => ['--dynamic-config-value', setting]),
  ];
}

/**
 * The server creates tables only in a new file, and cannot open one whose creation was interrupted. So a new database
 * has a marker file until the server first answers, and is recreated if the marker is still there. No command connects
 * before that.
 */
export function prepareDatabase(): void {
  if (isDatabaseDamaged()) {
    for (const file of [database(), `${database()}-wal`, logFile('server')])
      unlessAbsent(() => renameSync(file, `${file}.damaged`));
  }
  writeIfAbsent(`${database()}.id`, randomUUID());
  if (existsSync(database()) && !existsSync(unfinishedMarker())) return;
  writeFileSync(unfinishedMarker(), '');
  writeFileSync(`${database()}.id`, randomUUID(), { flush: true });
  for (const suffix of ['', '-wal', '-shm', '-journal']) rmSync(database() + suffix, { force: true });
}

const SQLITE_DAMAGE =
  /image is malformed \(11\)|is not a database \(26\)|SQL logic error: no such table: \w+ \(1\)/;

/** Only SQLite can tell, and the server logs what it says. Such a database is set aside, as git can rebuild each loop. */
export const isDatabaseDamaged = (): boolean => SQLITE_DAMAGE.test(logTail('server', 20_000));

/** Changes whenever the database is recreated. Null if there is none. */
export const databaseId = (): string | null =>
  existsSync(database()) ? readIfPresent(`${database()}.id`) : null;

export const markDatabaseReady = (): void => rmSync(unfinishedMarker(), { force: true });

// Below the ephemeral port range, where an outgoing connection could take our port during a restart.
const FIRST_PORT = 12_000;
const PORT_PAIRS = 10_000;

/** The previous ports if free, or else the first free pair from an offset derived from the home's path. */
export async function choosePorts(last: Ports | undefined): Promise<Ports> {
  const areFree = async ({ grpc, ui }: Ports) => (await isFree(grpc)) && (await isFree(ui));
  if (last && (await areFree(last))) return last;
  const start = Number.parseInt(hashOf(homeFolder()), 16);
  for (let step = 0; step < PORT_PAIRS; step++) {
    const grpc = FIRST_PORT + ((start + step) % PORT_PAIRS) * 2;
    if (await areFree({ grpc, ui: grpc + 1 })) return { grpc, ui: grpc + 1 };
  }
  throw new Error(`No port can be opened on ${LOOPBACK}`);
}

async function isFree(port: number): Promise<boolean> {
  const listener = createServer((socket) => socket.destroy()).listen(port, LOOPBACK);
  try {
    await once(listener, 'listening');
    await once(listener.close(), 'close');
    return true;
  } catch {
    return false;
  }
}

/** A gRPC frame: not compressed, no bytes. */
const EMPTY_MESSAGE = Buffer.alloc(5);

/** Makes a raw gRPC call, to save the supervisor the time and memory of loading the SDK. */
export async function isServing(ports: Ports): Promise<boolean> {
  const session = connect(`http://${addressOf(ports)}`).on('error', () => {});
  try {
    const call = session.request({
      ':method': 'POST',
      ':path': '/temporal.api.workflowservice.v1.WorkflowService/GetSystemInfo',
      'content-type': 'application/grpc',
    });
    call.on('error', () => {}).end(EMPTY_MESSAGE);
    const signal = AbortSignal.timeout(1000);
    // An error has its grpc-status in the headers; a success has it in the trailers.
    const [headers] = await once(call, 'response', { signal });
    return headers['content-type']?.startsWith('application/grpc') === true && !('grpc-status' in headers);
  } catch {
    return false;
  } finally {
    session.destroy();
  }
}

// A home has one seat each for a supervisor, a server and a worker. A seat is a locked file: its process holds
// the lock for life, so there is never a second one, and the id in the file is believed only while the lock is held.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, futimes, openSync, readFileSync, statSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Lock, lockIfFree } from '../../home/lock.ts';
import { homeFolder } from '../../home/paths.ts';
import { serviceFile } from './files.ts';
import { logFile } from './logs.ts';

export const SERVICE_ROLES = ['supervisor', 'worker', 'server'] as const;
export type ServiceRole = (typeof SERVICE_ROLES)[number];
export type ChildRole = Exclude<ServiceRole, 'supervisor'>;

export type ProcessInfo = {
  build: string;
  /** Stands for the choice of Temporal server. */
  target: string;
  /** The embedded server's ports: those that a server listens on, or that a worker calls. */
  ports?: { grpc: number; ui: number };
  /** From the supervisor: the id of the server that it has seen taking calls. */
  serving?: number;
  /** From the supervisor: how many times in a row each child has failed as it started. */
  failures?: { server: number; worker: number };
};
type LockHolder = ProcessInfo & { pid: number };

// The file has a fixed size and is written in place, so that a full disk does not stop a restart.
const PID_WIDTH = 12;
const NOTE_WIDTH = 500;

export const processLockFile = (role: ServiceRole) => serviceFile(`${role}.lock`);

export function isLocked(role: ServiceRole): boolean {
  if (!existsSync(processLockFile(role))) return false;
  using probe = lockIfFree(processLockFile(role), 'shared');
  return probe === null;
}

/** What the present or the last occupant wrote. */
export function lastLockHolder(role: ServiceRole): LockHolder | null {
  try {
    const text = readFileSync(processLockFile(role), 'utf8');
    const pid = Number(text.slice(0, PID_WIDTH));
    return pid > 0 ? { ...JSON.parse(text.slice(PID_WIDTH)), pid } : null;
  } catch {
    return null;
  }
}

/** Null too for the moment that it takes a new process to write its id. */
export const lockHolder = (role: ServiceRole): LockHolder | null =>
  isLocked(role) ? lastLockHolder(role) : null;

export function writeProcessInfo(
  descriptor: number,
  note: ProcessInfo,
  pid: number | '' = process.pid,
): void {
  writeSync(descriptor, `${pid}`.padEnd(PID_WIDTH) + JSON.stringify(note).padEnd(NOTE_WIDTH), 0);
}

/** Shows that this process's event loop still turns, until disposed of. */
export function startHeartbeat(seat: number): Disposable {
  return setInterval(() => futimes(seat, new Date(), new Date(), () => {}), 500).unref();
}

export const lastHeartbeat = (role: ServiceRole): number => statSync(processLockFile(role)).mtimeMs;

/** Gives null if another process has the seat. */
export async function acquireProcessLock(
  role: ServiceRole,
  note: ProcessInfo,
  pid?: '',
): Promise<Lock | null> {
  for (;;) {
    const seat = lockIfFree(processLockFile(role));
    if (seat) {
      try {
        writeProcessInfo(seat.descriptor, note, pid);
        return seat;
      } catch (error) {
        seat[Symbol.dispose]();
        throw error;
      }
    }
    if (isLocked(role)) return null;
    // Someone was only looking.
    await sleep(5);
  }
}

/** Where a seated program finds its lock. */
export const LOCK_DESCRIPTOR = 3;

/**
 * Starts a program in a seat, unless that is taken. It inherits the lock and writes its own id, so there is no
 * moment at which our death would leave a process that cannot be found.
 */
export async function spawnWithLock(
  role: ServiceRole,
  note: ProcessInfo,
  command: string[],
  variables: Record<string, string> = {},
): Promise<ChildProcess | null> {
  using seat = await acquireProcessLock(role, note, '');
  if (!seat) return null;
  const output = openSync(logFile(role), 'a', 0o600);
  try {
    const child = spawn(
      '/bin/sh',
      ['-c', `printf %s $$ >&${LOCK_DESCRIPTOR} && exec "$@"`, 'sh', ...command],
      {
        cwd: '/',
        env: { ...serviceEnvironment(), ...variables },
        detached: true,
        stdio: ['ignore', output, output, seat.descriptor],
      },
    );
    await once(child, 'spawn');
    child.unref();
    return child;
  } finally {
    closeSync(output);
  }
}

const PASSED_ON =
  /^(PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+_(HOME|DIR)|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|HANDOFF_\w+_(SECONDS|MS))$/;

/** The service is shared by every loop, so it keeps none of the keys of the shell that happened to start it. */
export function serviceEnvironment(): Record<string, string> {
  const kept = Object.entries(process.env).flatMap(([name, value]) =>
    value && PASSED_ON.test(name) ? [[name, value] as const] : [],
  );
  return { ...Object.fromEntries(kept), HANDOFF_HOME: homeFolder() };
}

/**
 * A worker's passes need time to checkpoint, and a supervisor waits for its worker. The server has on disk all that
 * it has acknowledged, and would spend over a second draining calls that nobody waits for.
 */
const GRACE_MS: Record<ServiceRole, number> = { supervisor: 30_000, worker: 20_000, server: 0 };

/** Asks the occupant to stop, and kills it if it has not within its grace. */
export async function stopProcess(role: ServiceRole): Promise<void> {
  const deadline = performance.now() + GRACE_MS[role];
  let asked: number | undefined;
  while (isLocked(role)) {
    const pid = lastLockHolder(role)?.pid;
    if (pid && pid !== asked) sendSignal(pid, 'SIGTERM');
    else if (pid && performance.now() > deadline) sendSignal(pid, 'SIGKILL');
    asked = pid ?? asked;
    await sleep(20);
  }
}

export function sendSignal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (Object(error).code !== 'ESRCH') throw error;
  }
}

// A home has one lock file each for its supervisor, server and worker. A process holds its lock for life, so there is
// never a second one, and the pid in the file is trusted only while the lock is held. The file names and layout must
// stay compatible, so that a new build can find and stop a service of an older release.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, futimes, openSync, readFileSync, statSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../errors.ts';
import { unlessUnreadable } from '../../home/files.ts';
import { lockIfFree } from '../../home/lock.ts';
import { homeFolder } from '../../home/paths.ts';
import { logFile, serviceFile } from './files.ts';

export const SERVICE_ROLES = ['supervisor', 'worker', 'server'] as const;
export type ServiceRole = (typeof SERVICE_ROLES)[number];
export type ChildRole = Exclude<ServiceRole, 'supervisor'>;

export type ProcessInfo = {
  build: string;
  /** Identifies the Temporal server. See `targetId`. */
  target: string;
  /** Identifies the home's signing key. */
  key?: string;
  /** The embedded server's ports: those that a server listens on, or that a worker calls. */
  ports?: { grpc: number; ui: number };
  /** Supervisor only: the pid of the server that has answered a call. */
  serving?: number;
  /** Supervisor only: each child's consecutive failures to start. */
  failures?: { server: number; worker: number };
};
type LockHolder = ProcessInfo & { pid: number };

// The file has a fixed size and is written in place, so that a full disk does not stop a restart.
const PID_WIDTH = 12;
const INFO_WIDTH = 500;

const processLockFile = (role: ServiceRole) => serviceFile(`${role}.lock`);

export function isLocked(role: ServiceRole): boolean {
  if (!existsSync(processLockFile(role))) return false;
  using probe = lockIfFree(processLockFile(role), 'shared');
  return probe === null;
}

/** False once the file has been deleted or cut short, after which its process cannot be found. */
export const isLockFileWhole = (role: ServiceRole): boolean =>
  (statSync(processLockFile(role), { throwIfNoEntry: false })?.size ?? 0) >= PID_WIDTH + INFO_WIDTH;

/** The lock file's content, whether or not its process is still alive. */
export function lastLockHolder(role: ServiceRole): LockHolder | null {
  return unlessUnreadable(() => {
    const text = readFileSync(processLockFile(role), 'utf8');
    const pid = Number(text.slice(0, PID_WIDTH));
    return pid > 0 ? { ...JSON.parse(text.slice(PID_WIDTH)), pid } : null;
  });
}

/** Also null briefly, until a new process has written its pid. */
export const lockHolder = (role: ServiceRole): LockHolder | null =>
  isLocked(role) ? lastLockHolder(role) : null;

export function writeProcessInfo(descriptor: number, info: ProcessInfo, pid: number | '' = process.pid) {
  writeSync(descriptor, `${pid}`.padEnd(PID_WIDTH) + JSON.stringify(info).padEnd(INFO_WIDTH), 0);
}

/** Touches the lock file until disposed of, to show that the event loop is running. */
export function startHeartbeat(lock: number): Disposable {
  return setInterval(() => futimes(lock, new Date(), new Date(), () => {}), 500).unref();
}

export const lastHeartbeat = (role: ServiceRole): number => statSync(processLockFile(role)).mtimeMs;

/** Returns null if another process holds the lock. */
export async function acquireProcessLock(role: ServiceRole, info: ProcessInfo, pid?: '') {
  for (;;) {
    const lock = lockIfFree(processLockFile(role));
    if (lock) {
      try {
        writeProcessInfo(lock.descriptor, info, pid);
        return lock;
      } catch (error) {
        lock[Symbol.dispose]();
        throw error;
      }
    }
    if (isLocked(role)) return null;
    // Another process was only probing the lock with `isLocked`.
    await sleep(5);
  }
}

/** The file descriptor on which a spawned program inherits its lock. */
export const LOCK_DESCRIPTOR = 3;

/**
 * Spawns a program that holds the role's lock, or returns null if the lock is taken. The child inherits the lock and
 * writes its own pid, so it can be found even if this process dies at any point.
 */
export async function spawnWithLock(role: ServiceRole, info: ProcessInfo, command: string[], variables = {}) {
  using lock = await acquireProcessLock(role, info, '');
  if (!lock) return null;
  const writePidAndRun = `printf %s $$ >&${LOCK_DESCRIPTOR} && exec "$@"`;
  const output = openSync(logFile(role), 'a', 0o600);
  try {
    const child = spawn('/bin/sh', ['-c', writePidAndRun, 'sh', ...command], {
      // The server is given its database by a relative name: see `serverCommand`.
      cwd: role === 'server' ? serviceFile('') : '/',
      env: { ...serviceEnvironment(), ...variables },
      detached: true,
      stdio: ['ignore', output, output, lock.descriptor],
    });
    await once(child, 'spawn');
    child.unref();
    return child;
  } finally {
    closeSync(output);
  }
}

const INHERITED_VARIABLES =
  /^(PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+_(HOME|DIR)|GIT_CONFIG_(GLOBAL|(NO)?SYSTEM)|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|HANDOFF_\w+_(SECONDS|MS))$/;

/** An allowlist, because the service is shared by all loops and must not keep the secrets of one shell. */
export function serviceEnvironment(): Record<string, string> {
  const kept = Object.entries(process.env).flatMap(([name, value]) =>
    value && INHERITED_VARIABLES.test(name) ? [[name, value] as const] : [],
  );
  return { ...Object.fromEntries(kept), HANDOFF_HOME: homeFolder() };
}

/**
 * The worker's passes need time to checkpoint, and the supervisor waits for the worker. The server has already
 * persisted all that it acknowledged, and would spend over a second draining calls that nobody awaits.
 */
const GRACE_MS: Record<ServiceRole, number> = { supervisor: 30_000, worker: 20_000, server: 0 };

/** Sends SIGTERM to the lock's holder, then SIGKILL after the grace period. */
export async function stopProcess(role: ServiceRole): Promise<void> {
  const deadline = performance.now() + GRACE_MS[role];
  let signalled: number | undefined;
  while (isLocked(role)) {
    const pid = lastLockHolder(role)?.pid;
    if (pid && pid !== signalled) sendSignal(pid, 'SIGTERM');
    else if (pid && performance.now() > deadline) sendSignal(pid, 'SIGKILL');
    else if (!pid && performance.now() > deadline + 5000)
      throw new UserError(
        `${processLockFile(role)} is damaged. End the process that has it open, and try again.`,
      );
    signalled = pid ?? signalled;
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

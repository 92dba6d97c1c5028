// The process that keeps a home's server and worker running. It finds them by their locks, not as its own children, so
// it adopts those of a killed supervisor without restarting them.
import { fstatSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { currentBuild, nodeCommand } from './build.ts';
import { ignoreLogWriteErrors, keyId, log, rotateLog } from './process/files.ts';
import type { ChildRole, ProcessInfo } from './process/locks.ts';
import * as locks from './process/locks.ts';
import * as embedded from './temporal/embedded-server.ts';
import { EMBEDDED, savedTarget, targetId } from './temporal/endpoint.ts';
import { watchForHang, watchIdleness } from './watchdogs.ts';

const TICK_MS = 200;
const STARTING_TICK_MS = 25;
/** A child that has run this long counts as successfully started. */
const STARTED_AFTER_MS = 5000;
const MAX_BACKOFF_MS = 2000;
/** Without MALLOC_ARENA_MAX, glibc keeps a heap for each of the worker's many threads. */
const VARIABLES = { server: embedded.SERVER_VARIABLES, worker: { MALLOC_ARENA_MAX: '1' } };

async function supervise(lock: number, identity: ProcessInfo): Promise<void> {
  const isEmbedded = identity.target === EMBEDDED;
  const failures = { server: 0, worker: 0 };
  const startedAt = { server: 0, worker: 0 };
  const pids: Partial<Record<ChildRole, number>> = {};
  let serving: number | undefined;
  let stopping = false;
  let isIdle = false;
  const publish = () => locks.writeProcessInfo(lock, { ...identity, serving, failures });

  /** When the home is deleted, a child's lock file may go before the supervisor's. */
  const lockFileLost = (child: ChildRole) => pids[child] !== undefined && !locks.isLockFileWhole(child);

  function needsStart(child: ChildRole): boolean {
    const age = performance.now() - startedAt[child];
    if (!locks.isLocked(child))
      return !lockFileLost(child) && age >= Math.min(failures[child] * 250, MAX_BACKOFF_MS);
    pids[child] = locks.lastLockHolder(child)?.pid ?? pids[child];
    if (age > STARTED_AFTER_MS && failures[child] > 0) {
      failures[child] = 0;
      publish();
    }
    return false;
  }

  async function start(child: ChildRole, command: string[], ports: ProcessInfo['ports']): Promise<void> {
    startedAt[child] = performance.now();
    const started = await locks.spawnWithLock(child, { ...identity, ports }, command, VARIABLES[child]);
    pids[child] = started?.pid;
    started?.on('exit', (code, signalName) => {
      log(`The ${child} ended with ${signalName ?? `exit code ${code}`}`);
      if (signalName === 'SIGKILL' || signalName === 'SIGTERM') return;
      failures[child] += 1;
      publish();
    });
  }

  async function ensureServer(): Promise<void> {
    // Reread the target, since a command may have replaced a Temporal binary that was removed.
    const target = needsStart('server') && savedTarget();
    if (target && target.is === 'embedded') {
      const ports = await embedded.choosePorts(locks.lastLockHolder('server')?.ports);
      embedded.prepareDatabase();
      await start('server', embedded.serverCommand(target.program, ports), ports);
    }
    const server = locks.lockHolder('server');
    if (server?.ports && server.pid !== serving && (await embedded.isServing(server.ports))) {
      embedded.markDatabaseReady();
      serving = server.pid;
      publish();
    }
  }

  async function ensureWorker(): Promise<void> {
    // Wait for the server, since its ports may have changed.
    const ports = locks.lockHolder('server')?.ports;
    if (isEmbedded && !ports) return;
    const workerPorts = locks.lockHolder('worker')?.ports;
    if (workerPorts && workerPorts.grpc !== ports?.grpc) await locks.stopProcess('worker');
    if (needsStart('worker')) await start('worker', nodeCommand('service/supervised-worker.js'), ports);
  }

  const idleLock = watchIdleness();
  async function endIfIdle(): Promise<void> {
    if (!(await idleLock())) return;
    log('Nothing is left to run or wait for');
    isIdle = true;
    stopping = true;
  }

  /** Each background task has its own loop, so that a slow one never delays a restart. */
  async function repeat(task: () => unknown): Promise<void> {
    while (!stopping) {
      await sleep(1000);
      await Promise.resolve().then(task).catch(log);
    }
  }

  for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(name, () => (stopping = true));
  publish();
  void repeat(watchForHang('server'));
  void repeat(watchForHang('worker'));
  void repeat(endIfIdle);
  void repeat(() => isEmbedded && embedded.isDatabaseDamaged() && locks.stopProcess('server'));
  void repeat(() => locks.SERVICE_ROLES.forEach(rotateLog));

  while (!stopping) {
    if (
      fstatSync(lock).nlink === 0 ||
      !locks.isLockFileWhole('supervisor') ||
      lockFileLost('server') ||
      lockFileLost('worker')
    ) {
      // The lock files were damaged, or deleted with the home, so no other process could ever find the children.
      for (const pid of Object.values(pids)) if (pid) locks.sendSignal(pid, 'SIGKILL');
      return;
    }
    if (isEmbedded) await ensureServer().catch(log);
    await ensureWorker().catch(log);
    const isStarting = isEmbedded && failures.server === 0 && pids.server !== serving;
    await sleep(isStarting ? STARTING_TICK_MS : TICK_MS);
  }
  serving = undefined;
  publish();
  // The worker goes first, because it needs the server to hand its activities back.
  await locks.stopProcess('worker');
  await locks.stopProcess('server');
  // Nothing will be running to do it later.
  if (isIdle) await (await import('../repo/workspace/sweep.ts')).sweepDisk(0).catch(log);
}

ignoreLogWriteErrors();
const identity = { build: currentBuild(), target: targetId(savedTarget()), key: keyId() };
// With --seated, the lock is inherited from the command that started us. systemd and launchd pass no lock.
const lock = process.argv.includes('--seated')
  ? locks.LOCK_DESCRIPTOR
  : (await locks.acquireProcessLock('supervisor', identity))?.descriptor;
if (lock !== undefined) await supervise(lock, identity);
process.exit();

// The program that keeps a home's server and worker running. It goes by who holds their seats, not by whom it
// started, so the children of a supervisor that was killed are adopted without missing a beat.
import { existsSync, fstatSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { currentBuild, nodeCommand } from './build.ts';
import {
  acquireProcessLock,
  type ChildRole,
  isLocked,
  LOCK_DESCRIPTOR,
  lastLockHolder,
  lockHolder,
  type ProcessInfo,
  processLockFile,
  SERVICE_ROLES,
  sendSignal,
  spawnWithLock,
  stopProcess,
  writeProcessInfo,
} from './process/locks.ts';
import { ignoreLogWriteErrors, log, rotateLog } from './process/logs.ts';
import {
  choosePorts,
  isServing,
  markDatabaseReady,
  prepareDatabase,
  SERVER_VARIABLES,
  serverCommand,
} from './temporal/embedded-server.ts';
import { EMBEDDED, savedTarget, targetId } from './temporal/target.ts';
import { watchForHang, watchIdleness } from './watchdogs.ts';

const TICK_MS = 200;
const STARTING_TICK_MS = 25;
/** A child that has lived this long did start. */
const SETTLED_MS = 5000;
const MAX_BACKOFF_MS = 2000;
/** glibc would keep a heap for each of the worker's many threads. */
const WORKER_VARIABLES = { MALLOC_ARENA_MAX: '1' };

async function supervise(seat: number, identity: ProcessInfo): Promise<void> {
  const isEmbedded = identity.target === EMBEDDED;
  const failures = { server: 0, worker: 0 };
  const startedAt = { server: 0, worker: 0 };
  const pids: Partial<Record<ChildRole, number>> = {};
  let serving: number | undefined;
  let stopping = false;
  const publish = () => writeProcessInfo(seat, { ...identity, serving, failures });

  /** A folder is deleted file by file, so a child's seat may go before this process's own. */
  const lostSeat = (child: ChildRole) => pids[child] !== undefined && !existsSync(processLockFile(child));

  function isDue(child: ChildRole): boolean {
    const age = performance.now() - startedAt[child];
    if (!isLocked(child)) return !lostSeat(child) && age >= Math.min(failures[child] * 250, MAX_BACKOFF_MS);
    pids[child] = lastLockHolder(child)?.pid ?? pids[child];
    if (age > SETTLED_MS && failures[child] > 0) {
      failures[child] = 0;
      publish();
    }
    return false;
  }

  async function start(child: ChildRole, command: string[], ports: ProcessInfo['ports']): Promise<void> {
    startedAt[child] = performance.now();
    const started = await spawnWithLock(
      child,
      { ...identity, ports },
      command,
      child === 'server' ? SERVER_VARIABLES : WORKER_VARIABLES,
    );
    pids[child] = started?.pid;
    started?.on('exit', (code, signalName) => {
      log(`The ${child} ended with ${signalName ?? `exit code ${code}`}`);
      if (signalName === 'SIGKILL' || signalName === 'SIGTERM') return;
      failures[child] += 1;
      publish();
    });
  }

  async function tendServer(): Promise<void> {
    // Read each time, since a command may have found a program in place of one that has gone.
    const target = isDue('server') && savedTarget();
    if (target && target.is === 'embedded') {
      const ports = await choosePorts(lastLockHolder('server')?.ports);
      prepareDatabase();
      await start('server', serverCommand(target.program, ports), ports);
    }
    const server = lockHolder('server');
    if (server?.ports && server.pid !== serving && (await isServing(server.ports))) {
      markDatabaseReady();
      serving = server.pid;
      publish();
    }
  }

  async function tendWorker(): Promise<void> {
    // A server that is still to be seen is waited for, since its ports may be new.
    const ports = lockHolder('server')?.ports;
    if (isEmbedded && !ports) return;
    const calls = lockHolder('worker')?.ports;
    if (calls && calls.grpc !== ports?.grpc) await stopProcess('worker');
    if (isDue('worker')) await start('worker', nodeCommand('service/supervised-worker.js'), ports);
  }

  const idleLock = watchIdleness();
  async function endIfIdle(): Promise<void> {
    if (!(await idleLock())) return;
    log('Nothing is left to run or wait for');
    stopping = true;
  }

  /** Chores have a pace of their own, so that a slow one never delays a restart. */
  async function repeat(chore: () => unknown): Promise<void> {
    while (!stopping) {
      await sleep(1000);
      await Promise.resolve().then(chore).catch(log);
    }
  }

  for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
    process.on(name, () => {
      stopping = true;
    });
  }
  publish();
  for (const chore of [
    watchForHang('server'),
    watchForHang('worker'),
    endIfIdle,
    () => SERVICE_ROLES.forEach(rotateLog),
  ])
    void repeat(chore);

  while (!stopping) {
    if (fstatSync(seat).nlink === 0 || lostSeat('server') || lostSeat('worker')) {
      // The home was deleted, and the seats with it: nobody else could ever find the children.
      for (const pid of Object.values(pids)) if (pid) sendSignal(pid, 'SIGKILL');
      return;
    }
    if (isEmbedded) await tendServer().catch(log);
    await tendWorker().catch(log);
    const isStarting = isEmbedded && failures.server === 0 && pids.server !== serving;
    await sleep(isStarting ? STARTING_TICK_MS : TICK_MS);
  }
  serving = undefined;
  publish();
  // The worker goes first, because it needs the server to hand its activities back.
  await stopProcess('worker');
  await stopProcess('server');
}

ignoreLogWriteErrors();
const identity = { build: currentBuild(), target: targetId(savedTarget()) };
// A command starts this program in its seat; systemd and launchd cannot.
const seat = process.argv.includes('--seated')
  ? LOCK_DESCRIPTOR
  : (await acquireProcessLock('supervisor', identity))?.descriptor;
if (seat !== undefined) await supervise(seat, identity);
process.exit();

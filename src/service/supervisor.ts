// The program that keeps a home's server and worker running. It goes by who holds their seats, not by whom it
// started, so the children of a supervisor that was killed are adopted without missing a beat.
import { fstatSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Lock } from '../home/lock.ts';
import { choosePorts, keepDatabase, prepareDatabase, serverCommand, takesCalls } from './embedded-server.ts';
import { builtFile, currentBuild } from './files.ts';
import { watchIdleness } from './idleness.ts';
import { capLog, surviveFullLog } from './logs.ts';
import {
  isTaken,
  lastOccupant,
  type Note,
  occupant,
  roles,
  seatProgram,
  signal,
  takeSeat,
  vacate,
  writeNote,
} from './seats.ts';
import { savedTarget, targetId } from './target.ts';

type Child = 'server' | 'worker';

const TICK_MS = 200;
const STARTING_TICK_MS = 25;
/** A child that has lived this long did start. */
const SETTLED_MS = 5000;
const MAX_BACKOFF_MS = 2000;
/** Counted in looks and not by the clock, so that a laptop's sleep is not taken for a hang. */
const MAX_UNANSWERED = 30;

const log = (line: unknown) => console.error(new Date().toISOString(), line);

async function supervise(seat: Lock): Promise<void> {
  const target = savedTarget();
  const identity = { build: currentBuild(), target: targetId(target) };
  const failures = { server: 0, worker: 0 };
  const startedAt = { server: 0, worker: 0 };
  const pids: Partial<Record<Child, number>> = {};
  let serving: number | undefined;
  let unanswered = 0;
  let stopping = false;
  const publish = () => writeNote(seat, { ...identity, serving, failures });

  function isDue(child: Child): boolean {
    const age = performance.now() - startedAt[child];
    if (!isTaken(child)) return age >= Math.min(failures[child] * 250, MAX_BACKOFF_MS);
    pids[child] = lastOccupant(child)?.pid;
    if (age > SETTLED_MS && failures[child] > 0) {
      failures[child] = 0;
      publish();
    }
    return false;
  }

  async function start(child: Child, command: string[], ports: Note['ports']): Promise<void> {
    startedAt[child] = performance.now();
    const started = await seatProgram(child, { ...identity, ports }, command);
    pids[child] = started?.pid;
    started?.on('error', log).on('exit', (code, signalName) => {
      log(`The ${child} ended with ${signalName ?? `exit code ${code}`}`);
      if (code === 0 || signalName === 'SIGKILL' || signalName === 'SIGTERM') return;
      failures[child] += 1;
      publish();
    });
  }

  async function tendServer(program: string): Promise<void> {
    if (isDue('server')) {
      const ports = await choosePorts(lastOccupant('server')?.ports);
      prepareDatabase();
      await start('server', serverCommand(program, ports), ports);
      unanswered = 0;
    }
    const server = occupant('server');
    if (server?.ports && server.pid !== serving && (await takesCalls(server.ports))) {
      keepDatabase();
      serving = server.pid;
      publish();
    }
  }

  async function tendWorker(): Promise<void> {
    // A server that is still to be seen is waited for, since its ports may be new.
    const ports = occupant('server')?.ports;
    if (target.is === 'embedded' && !ports) return;
    const calls = occupant('worker')?.ports;
    if (calls && calls.grpc !== ports?.grpc) await vacate('worker');
    if (isDue('worker'))
      await start('worker', [process.execPath, builtFile('service/supervised-worker.js')], ports);
  }

  async function endHungServer(): Promise<void> {
    const server = occupant('server');
    if (!server?.ports) return;
    unanswered = (await takesCalls(server.ports)) ? 0 : unanswered + 1;
    if (unanswered >= MAX_UNANSWERED) signal(server.pid, 'SIGKILL');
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
  for (const chore of [endHungServer, endIfIdle, () => roles.forEach(capLog)]) void repeat(chore);

  while (!stopping) {
    if (fstatSync(seat.descriptor).nlink === 0) {
      // The home was deleted, and the seats with it: nobody else could ever find the children.
      for (const pid of Object.values(pids)) if (pid) signal(pid, 'SIGKILL');
      return;
    }
    if (target.is === 'embedded') await tendServer(target.program).catch(log);
    await tendWorker().catch(log);
    const isStarting = target.is === 'embedded' && pids.server !== serving;
    await sleep(isStarting ? STARTING_TICK_MS : TICK_MS);
  }
  serving = undefined;
  publish();
  // The worker goes first, because it needs the server to hand its activities back.
  await vacate('worker');
  await vacate('server');
}

surviveFullLog();
const seat = await takeSeat('supervisor');
if (seat) await supervise(seat);
process.exit();

// The service exits when it has had nothing to run or wait for. Commands share a lock while they use it, and it takes
// that lock for itself before it goes: so a command either keeps it running, or waits and then starts a new one.
import { futimesSync, statSync } from 'node:fs';
import { UserError } from '../errors.ts';
import { type Lock, lockIfFree, waitForLock } from '../home/lock.ts';
import { anyLoopBusy } from '../home/snapshot.ts';
import { prepareHome, serviceFile } from './process/files.ts';
import { type ChildRole, lastHeartbeat, lockHolder, sendSignal } from './process/locks.ts';
import { log } from './process/logs.ts';
import { isServing } from './temporal/embedded-server.ts';
import { serviceEndpoint } from './temporal/endpoint.ts';

const useFile = () => serviceFile('use.lock');

export async function keepAwake(): Promise<Lock> {
  prepareHome();
  const lock = await waitForLock(useFile(), 'shared');
  // A short command comes and goes between two of the supervisor's looks.
  futimesSync(lock.descriptor, new Date(), new Date());
  return lock;
}

/** Gives a function to call now and then. Once that returns a lock, the service must exit, holding it to the end. */
export function watchIdleness(): () => Promise<Lock | null> {
  const limitMs = serviceLimits().idleSeconds * 1000;
  let quietSince = performance.now();
  let lastLook = 0;
  let lastUse = 0;

  function isUnused(): boolean {
    using lock = lockIfFree(useFile());
    const before = lastUse;
    lastUse = statSync(useFile()).mtimeMs;
    return lock !== null && lastUse === before;
  }

  return async () => {
    // Each look reads every loop's snapshot.
    if (performance.now() - lastLook < limitMs / 40) return null;
    lastLook = performance.now();
    if (isUnused() && !(await anyLoopBusy())) {
      if (performance.now() - quietSince < limitMs) return null;
      if (!(await temporalHasWork().catch(() => true))) {
        const lock = lockIfFree(useFile());
        if (lock && statSync(useFile()).mtimeMs === lastUse) return lock;
        lock?.[Symbol.dispose]();
      }
    }
    quietSince = performance.now();
    return null;
  };
}

/** A Schedule, or a message or an activity that no snapshot shows yet. */
async function temporalHasWork(): Promise<boolean> {
  const { openClient } = await import('./temporal/client.ts');
  const endpoint = await serviceEndpoint();
  await using opened = openClient(endpoint);
  const { client } = opened;
  return await client.withDeadline(Date.now() + 10_000, async () => {
    for await (const { scheduleId } of client.schedule.list()) {
      // Hours matter only to a loop that waits for them, and that one keeps the service by its snapshot.
      if (scheduleId.endsWith('-hours')) continue;
      const { action } = await client.schedule.getHandle(scheduleId).describe();
      if (action.taskQueue === endpoint.taskQueue) return true;
    }
    const query = `TaskQueue = '${endpoint.taskQueue}' AND ExecutionStatus = 'Running'`;
    for await (const { workflowId } of client.workflow.list({ query })) {
      const { raw } = await client.workflow.getHandle(workflowId).describe();
      if (raw.pendingWorkflowTask || raw.pendingActivities?.length) return true;
    }
    return false;
  });
}

// A child that is frozen or deadlocked keeps its seat, so it has to be killed before it can be replaced.

/**
 * Gives a function to call once a second. It counts those calls and not the time, so that a laptop's sleep is not
 * taken for a hang.
 */
export function watchForHang(child: ChildRole): () => Promise<void> {
  const { hangSeconds } = serviceLimits();
  let last = { pid: 0, pulse: 0, silentSeconds: 0 };

  return async () => {
    const present = lockHolder(child);
    if (!present) return;
    const { pid, ports } = present;
    const pulse = lastHeartbeat(child);
    const isAlive = child === 'server' && ports ? await isServing(ports) : pulse !== last.pulse;
    last = { pid, pulse, silentSeconds: isAlive || pid !== last.pid ? 0 : last.silentSeconds + 1 };
    if (last.silentSeconds < hangSeconds || lockHolder(child)?.pid !== pid) return;
    log(`The ${child} has hung`);
    sendSignal(pid, 'SIGKILL');
  };
}

// The service's waits, which the owner can set.

export function serviceLimits() {
  return {
    /** How long the service stays with nothing to run or wait for. */
    idleSeconds: seconds('HANDOFF_IDLE_SECONDS', 600),
    /** How long the server or the worker may give no sign of life before it is replaced. */
    hangSeconds: seconds('HANDOFF_HANG_SECONDS', 90),
  };
}

function seconds(variable: string, byDefault: number): number {
  const setting = process.env[variable] || byDefault;
  if (Number(setting) > 0) return Number(setting);
  throw new UserError(`${variable} is "${setting}". Set it to a number of seconds above zero, or unset it.`);
}

// The supervisor's checks for an idle service and for hung children.
import { futimesSync, statSync } from 'node:fs';
import { UserError } from '../errors.ts';
import { type Lock, lockIfFree, waitForLock } from '../home/lock.ts';
import { anyLoopBusy } from '../home/snapshot.ts';
import { log, prepareHome, serviceFile } from './process/files.ts';
import { type ChildRole, lastHeartbeat, lockHolder, sendSignal } from './process/locks.ts';
import { isServing } from './temporal/embedded-server.ts';
import { serviceEndpoint } from './temporal/endpoint.ts';

const useFile = () => serviceFile('use.lock');

/**
 * Commands hold this lock shared while they use the service, which takes it exclusively before an idle exit. So a
 * command either keeps the service running, or waits for the exit and starts a new one.
 */
export async function keepAwake(): Promise<Lock> {
  prepareHome();
  const lock = await waitForLock(useFile(), 'shared');
  // Record the use, since a short command can start and end between two idle checks.
  futimesSync(lock.descriptor, new Date(), new Date());
  return lock;
}

/** Returns a function to poll. Once that returns a lock, the service must exit while holding it. */
export function watchIdleness(): () => Promise<Lock | null> {
  const limitMs = serviceLimits().idleSeconds * 1000;
  let quietSince = performance.now();
  let lastCheck = 0;
  let lastUse = 0;

  function isUnused(): boolean {
    using lock = lockIfFree(useFile());
    const before = lastUse;
    lastUse = statSync(useFile()).mtimeMs;
    return lock !== null && lastUse === before;
  }

  return async () => {
    // Throttled, because each check reads every loop's snapshot.
    if (performance.now() - lastCheck < limitMs / 40) return null;
    lastCheck = performance.now();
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

/** Finds work that no snapshot shows: a Schedule, or a pending workflow task or activity. */
async function temporalHasWork(): Promise<boolean> {
  const { openClient } = await import('./temporal/client.ts');
  const endpoint = await serviceEndpoint();
  await using opened = openClient(endpoint);
  const { client } = opened;
  return await client.withDeadline(Date.now() + 10_000, async () => {
    for await (const { scheduleId } of client.schedule.list()) {
      // Skip working-hours schedules: a loop that waits for one already counts as busy by its snapshot.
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

/**
 * A frozen child keeps its lock, so it must be killed before it can be replaced. Returns a function to call once a
 * second. It counts calls, not elapsed time, so that a laptop's sleep does not look like a hang.
 */
export function watchForHang(child: ChildRole): () => Promise<void> {
  const { hangSeconds } = serviceLimits();
  let last = { pid: 0, heartbeat: 0, silentSeconds: 0 };

  return async () => {
    const holder = lockHolder(child);
    if (!holder) return;
    const { pid, ports } = holder;
    const heartbeat = lastHeartbeat(child);
    const isAlive = child === 'server' && ports ? await isServing(ports) : heartbeat !== last.heartbeat;
    last = { pid, heartbeat, silentSeconds: isAlive || pid !== last.pid ? 0 : last.silentSeconds + 1 };
    if (last.silentSeconds < hangSeconds || lockHolder(child)?.pid !== pid) return;
    log(`The ${child} has hung`);
    sendSignal(pid, 'SIGKILL');
  };
}

export function serviceLimits() {
  return {
    /** How long the service keeps running with nothing to do. */
    idleSeconds: seconds('HANDOFF_IDLE_SECONDS', 600),
    /** How long the server or worker may be unresponsive before it is replaced. */
    hangSeconds: seconds('HANDOFF_HANG_SECONDS', 90),
  };
}

function seconds(variable: string, byDefault: number): number {
  const setting = process.env[variable] || byDefault;
  if (Number(setting) > 0) return Number(setting);
  throw new UserError(`${variable} is "${setting}". Set it to a number of seconds above zero, or unset it.`);
}

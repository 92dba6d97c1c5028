// Starts, stops and describes the service. This loads no Temporal SDK.
import type { ChildProcess } from 'node:child_process';
import { existsSync, statfsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../errors.ts';
import { waitForLock } from '../home/lock.ts';
import { homeFolder } from '../home/paths.ts';
import { anyLoopBusy } from '../home/snapshot.ts';
import type { OnProgress } from '../home/tools.ts';
import { currentBuild, nodeCommand } from './build.ts';
import { homeShouldMove, moveHome } from './move-home.ts';
import { homeKey, keyId, logFile, logTail, serviceFile } from './process/files.ts';
import type { ProcessInfo, ServiceRole } from './process/locks.ts';
import { isLocked, lockHolder, SERVICE_ROLES, spawnWithLock, stopProcess } from './process/locks.ts';
import { findTemporal } from './temporal/binary.ts';
import { addressOf, EMBEDDED_NAMESPACE, uiUrlOf } from './temporal/embedded-server.ts';
import type { ExternalTarget } from './temporal/endpoint.ts';
import { EMBEDDED, externalTarget, savedTarget, saveTarget, targetId } from './temporal/endpoint.ts';
import { keepAwake, serviceLimits } from './watchdogs.ts';

export const STARTING_SERVICE = 'Starting the service';

export type ServiceStatus = {
  /** All of the service's processes are alive, and the embedded server answers calls. */
  running: boolean;
  address: string | null;
  /** Null with an external server. */
  uiUrl: string | null;
  namespace: string;
  pids: Record<ServiceRole, number | null>;
};

const START_TIMEOUT_MS = 90_000;
const MAX_FAILURES = 3;

/** Installed systemd and launchd units contain this path, so it must not change. */
export const supervisorCommand = (): string[] => nodeCommand('service/supervisor.js');

export async function serviceStatus(): Promise<ServiceStatus> {
  const [supervisor, worker, server] = [lockHolder('supervisor'), lockHolder('worker'), lockHolder('server')];
  const pids = {
    supervisor: supervisor?.pid ?? null,
    server: server?.pid ?? null,
    worker: worker?.pid ?? null,
  };
  const target = supervisor && savedTarget();
  if (target?.is === 'external') {
    const { address, namespace } = target;
    return { running: worker !== null, address, uiUrl: null, namespace, pids };
  }
  return {
    running: worker !== null && server !== null && supervisor?.serving === server.pid,
    address: server?.ports ? addressOf(server.ports) : null,
    uiUrl: server?.ports ? uiUrlOf(server.ports) : null,
    namespace: EMBEDDED_NAMESPACE,
    pids,
  };
}

/**
 * Returns once the server answers calls; the worker may still be loading. Replaces a service from another build.
 * `meanwhile` runs while the service starts.
 */
export async function startService(onProgress?: OnProgress, meanwhile?: () => Promise<unknown>) {
  // Validate the limits here, where the owner sees the error.
  serviceLimits();
  using _awake = await keepAwake();
  using _lock = await waitForLock(serviceFile('control.lock'));
  const external = await externalTarget();
  homeKey();
  const identity = { build: currentBuild(), target: targetId(external), key: keyId() };
  await stopIfMismatched(identity, onProgress);
  if (homeShouldMove() && !(await anyLoopBusy())) await stopAll();
  moveHome(onProgress);
  if (!savedTarget() || !(await serviceStatus()).running) await chooseServer(external, onProgress);
  try {
    return await untilRunning(identity, async () => {
      onProgress?.(STARTING_SERVICE);
      await meanwhile?.();
    });
  } catch (error) {
    // With busy loops, leave the supervisor retrying, so that it recovers by itself from a full disk.
    if (!(await anyLoopBusy())) await stopAll();
    throw error;
  }
}

/** Saves the signing key and the server choice, which the supervisor needs in order to start. */
export async function chooseServer(external: ExternalTarget | null, onProgress?: OnProgress): Promise<void> {
  homeKey();
  await saveTarget(external ?? { is: 'embedded', program: await findTemporal(onProgress) });
}

async function untilRunning(identity: ProcessInfo, onStart: () => Promise<void>): Promise<ServiceStatus> {
  const deadline = performance.now() + START_TIMEOUT_MS;
  // Ignore earlier failures, since their cause may have been fixed.
  const before = lockHolder('supervisor')?.failures ?? { server: 0, worker: 0 };
  let started: ChildProcess | null = null;
  for (;;) {
    if (started?.exitCode) throw failedToStart('supervisor');
    if (!isLocked('supervisor')) {
      started = await spawnWithLock('supervisor', identity, [...supervisorCommand(), '--seated']);
      await onStart();
    }
    const status = await serviceStatus();
    const failures = lockHolder('supervisor')?.failures;
    if (status.running && failures && failures.worker < MAX_FAILURES) return status;
    for (const child of ['server', 'worker'] as const) {
      if (failures && failures[child] >= before[child] + MAX_FAILURES) throw failedToStart(child);
    }
    if (performance.now() > deadline) throw failedToStart(status.pids.server ? 'server' : 'supervisor');
    await sleep(15);
  }
}

/** Running passes checkpoint first, and continue when the service next starts. */
export async function stopService(): Promise<void> {
  if (!existsSync(serviceFile(''))) return;
  using _lock = await waitForLock(serviceFile('control.lock'));
  await stopAll();
}

async function stopAll(): Promise<void> {
  for (const role of SERVICE_ROLES) await stopProcess(role);
}

/** Stops a service that is of another build, or that works with another Temporal server. */
async function stopIfMismatched({ build, target, key }: ProcessInfo, onProgress?: OnProgress): Promise<void> {
  const present = SERVICE_ROLES.flatMap((role) => lockHolder(role) ?? []);
  const elsewhere = present.find((other) => other.target !== target);
  if (elsewhere && (await anyLoopBusy())) {
    const saved = savedTarget();
    const server =
      elsewhere.target === EMBEDDED || saved?.is !== 'external' ? 'the embedded server' : saved.address;
    throw new UserError(
      `Loops are running on ${server}, and this shell has other Temporal settings. Use the same TEMPORAL_ variables ` +
        'as before, set another HANDOFF_HOME, or run "handoff service stop" first.',
    );
  }
  const isOtherBuild = present.some((other) => other.build !== build);
  if (elsewhere || isOtherBuild || present.some((other) => other.key !== key)) {
    const difference = elsewhere ? 'other Temporal settings' : `another ${isOtherBuild ? 'build' : 'key'}`;
    onProgress?.(`Replacing the service, which has ${difference}`);
    await stopAll();
  }
}

function failedToStart(role: ServiceRole): UserError {
  const home = homeFolder();
  const { bavail, bsize } = statfsSync(home);
  if (bavail * bsize < 2 ** 20)
    return new UserError(`The service cannot start, because the disk of ${home} is full. Free some space.`);
  const tail = logTail(role, 1500).trim();
  return new UserError(`The service's ${role} did not start. Its log, ${logFile(role)}, ends:\n${tail}`);
}

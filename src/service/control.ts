// Starts, stops and describes the service. This loads no Temporal SDK.
import type { ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { waitForLock } from '../home/lock.ts';
import { anyLoopBusy } from '../home/snapshot.ts';
import type { OnProgress } from '../home/tools.ts';
import { Mistake } from '../loop/mistake.ts';
import { addressOf, EMBEDDED_NAMESPACE, uiUrlOf } from './embedded-server.ts';
import { builtFile, currentBuild, homeKey, serviceFile } from './files.ts';
import { idleLimitMs, keepAwake } from './idleness.ts';
import { logFile, logTail } from './logs.ts';
import { isTaken, type Occupant, occupant, type Role, roles, spawnDetached, vacate } from './seats.ts';
import { EMBEDDED, externalTarget, savedTarget, saveTarget, targetId } from './target.ts';
import { findTemporal } from './temporal-binary.ts';

export type ServiceStatus = {
  /** Every process of the service is there, and the embedded server takes calls. */
  running: boolean;
  address: string | null;
  /** Null with a server that is not the embedded one. */
  uiUrl: string | null;
  namespace: string;
  pids: Record<Role, number | null>;
};

const START_TIMEOUT_MS = 90_000;
const MAX_FAILURES = 3;

export const supervisorCommand = (): string[] => [process.execPath, builtFile('service/supervisor.js')];

export async function serviceStatus(): Promise<ServiceStatus> {
  const [supervisor, worker, server] = [occupant('supervisor'), occupant('worker'), occupant('server')];
  const pids = {
    supervisor: supervisor?.pid ?? null,
    server: server?.pid ?? null,
    worker: worker?.pid ?? null,
  };
  const target = supervisor && savedTarget();
  if (target?.is === 'external') {
    return {
      running: worker !== null,
      address: target.address,
      uiUrl: null,
      namespace: target.namespace,
      pids,
    };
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
 * Returns once the server takes calls; the worker may still be loading. Replaces a service of another build.
 * `meanwhile` is the caller's chance to use the wait.
 */
export async function startService(
  onProgress?: OnProgress,
  meanwhile?: () => Promise<unknown>,
): Promise<ServiceStatus> {
  idleLimitMs();
  using _awake = await keepAwake();
  using _turn = await waitForLock(serviceFile('control.lock'));
  const external = await externalTarget();
  await retireOthers(targetId(external), onProgress);

  let deadline = performance.now() + START_TIMEOUT_MS;
  let started: ChildProcess | null = null;
  let failuresBefore: Occupant['failures'];
  for (;;) {
    if (started?.exitCode) throw failedToStart('supervisor');
    if (!isTaken('supervisor') && (!started || started.signalCode || started.exitCode === 0)) {
      homeKey();
      saveTarget(external ?? { is: 'embedded', program: await findTemporal(onProgress) });
      onProgress?.('Starting the service');
      started = spawnDetached('supervisor', supervisorCommand());
      deadline = performance.now() + START_TIMEOUT_MS;
      await meanwhile?.();
    }

    const status = await serviceStatus();
    const failures = occupant('supervisor')?.failures;
    if (status.running && failures && failures.worker < MAX_FAILURES) return status;
    // Old failures alone prove nothing, since their cause may have been mended.
    failuresBefore ??= failures;
    const failing = (['server', 'worker'] as const).find(
      (role) =>
        failures && failures[role] >= MAX_FAILURES && failures[role] > (failuresBefore?.[role] ?? 0) + 1,
    );
    if (failing || performance.now() > deadline) {
      // What it was started with may be the cause, so the next command starts afresh.
      if (started && !status.pids.server) await vacateAll();
      throw failedToStart(failing ?? (status.pids.server ? 'server' : 'supervisor'));
    }
    await sleep(15);
  }
}

/** Passes that are under way checkpoint first, and go on when the service next starts. */
export async function stopService(): Promise<void> {
  if (!existsSync(serviceFile(''))) return;
  using _turn = await waitForLock(serviceFile('control.lock'));
  await vacateAll();
}

async function vacateAll(): Promise<void> {
  for (const role of roles) await vacate(role);
}

/** Stops a service that is of another build, or that works with another Temporal server. */
async function retireOthers(target: string, onProgress?: OnProgress): Promise<void> {
  const present = roles.flatMap((role) => occupant(role) ?? []);
  const elsewhere = present.find((process) => process.target !== target);
  if (elsewhere && (await anyLoopBusy())) {
    const saved = savedTarget();
    const server =
      elsewhere.target === EMBEDDED || saved.is === 'embedded' ? 'the embedded server' : saved.address;
    throw new Mistake(
      `Loops are running on ${server}, and this shell has other Temporal settings. Use the same TEMPORAL_ variables ` +
        'as before, set another HANDOFF_HOME, or run "handoff service stop" first.',
    );
  }
  const build = currentBuild();
  if (elsewhere || present.some((process) => process.build !== build)) {
    onProgress?.(
      `Replacing the service, which has ${elsewhere ? 'other Temporal settings' : 'another build'}`,
    );
    await vacateAll();
  }
}

function failedToStart(role: Role): Mistake {
  const tail = logTail(role, 1500).trim();
  return new Mistake(`The service's ${role} did not start. Its log, ${logFile(role)}, ends:\n${tail}`);
}

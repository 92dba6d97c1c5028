// The process that runs workflows and activities: for the loops of its own home, or as one of a pool.

import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@temporalio/client';
import { NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import * as activities from './activities/index.ts';
import { activity } from './activities/runtime/activity.ts';
import { UserError } from './errors.ts';
import { passQueue, stepQueue } from './loop/state/names.ts';
import type { ScheduleTrigger } from './loop/state/timetable.ts';
import { delegateLaunches } from './repo/git/launch.ts';
import { sweepDisk } from './repo/workspace/sweep.ts';
import { watchBranches } from './service/branch-watch.ts';
import { currentBuild } from './service/build.ts';
import { startService } from './service/control.ts';
import { homeKey, keyId } from './service/process/files.ts';
import { acquireProcessLock, lockHolder, startHeartbeat } from './service/process/locks.ts';
import { prepareNamespace } from './service/temporal/client.ts';
import {
  externalTarget,
  poolEndpoint,
  serviceEndpoint,
  type TemporalEndpoint,
  targetId,
} from './service/temporal/endpoint.ts';
import { assertSameKey, workerIdentity } from './service/temporal/pool-key.ts';
import { keepAwake, serviceLimits } from './service/watchdogs.ts';
import { applyWorkingHoursNow, fireTrigger } from './worker/fire-trigger.ts';
import { logger, type Monitoring, serveHealth, startRuntime } from './worker/monitoring.ts';
import { joinPool } from './worker/pool.ts';
import { watchRuns } from './worker/restarts.ts';
import { takeEvents, workflowBundle } from './worker/take-events.ts';

/**
 * `handoff worker`, until SIGINT or SIGTERM. With no `config` it serves this home, whose service takes over afterwards.
 */
export async function runWorker({ config, ...monitoring }: Monitoring & { config?: string }): Promise<void> {
  if (config !== undefined) return workInPool(config, monitoring);
  using _awake = await keepAwake();
  homeKey();
  const note = { build: currentBuild(), target: targetId(await externalTarget()), key: keyId() };
  using lock = await acquireProcessLock('worker', note);
  if (!lock) {
    const pid = lockHolder('worker')?.pid;
    throw new UserError(`This home already has a worker (process ${pid}). Run "handoff service stop" first.`);
  }
  using _heartbeat = startHeartbeat(lock.descriptor);
  await startService((step) => logger.info(step));
  await workForHome(await serviceEndpoint(), monitoring);
}

export async function workForHome(endpoint: TemporalEndpoint, monitoring: Monitoring = {}): Promise<void> {
  await using workers = await openWorkers(endpoint, monitoring);
  await workers.poll({
    ...WORKFLOWS,
    ...workers.activities(endpoint.taskQueue, 200),
    // A cancel reaches an activity only in the reply to a heartbeat.
    maxHeartbeatThrottleInterval: '1s',
  });
  await using _branches = watchBranches(workers.service.client);
  using _runs = await watchRuns(workers.service);
  void applyWorkingHoursNow(workers.service);
  await workers.run();
}

async function workInPool(config: string, monitoring: Monitoring): Promise<void> {
  const endpoint = await poolEndpoint();
  using pool = await joinPool(config);
  await using workers = await openWorkers(endpoint, monitoring);
  await prepareNamespace(endpoint);
  await assertSameKey(workers.service.client);
  await workers.poll({
    ...WORKFLOWS,
    identity: workerIdentity(),
    taskQueue: endpoint.taskQueue,
    activities: { takeEvents },
    enableNonLocalActivities: false,
  });
  for (const remote of pool.remotes) {
    // With one open poll, tasks spread over the workers, and a worker that hangs holds up few of them.
    const seldom = { maxHeartbeatThrottleInterval: '5s', maxConcurrentActivityTaskPolls: 1 } as const;
    await workers.poll({ ...workers.activities(stepQueue(remote), 200), ...seldom });
    await workers.poll({ ...workers.activities(passQueue(remote), pool.passes), ...seldom });
  }
  using _runs = await watchRuns(workers.service, pool);
  await workers.run();
}

const SWEEP_EVERY_MS = 30_000;

const WORKFLOWS = {
  workflowBundle,
  // A history that this build cannot replay would be retried for ever. If the run fails instead, it is restarted.
  workflowFailureErrorTypes: { '*': ['NondeterminismError'] },
  maxCachedWorkflows: 200,
  // After a crash, this is how long tasks and queries wait for the worker that died.
  stickyQueueScheduleToStartTimeout: '1s',
} satisfies Partial<WorkerOptions>;

async function openWorkers(endpoint: TemporalEndpoint, monitoring: Monitoring) {
  const { connectionOptions, namespace, taskQueue, dataConverter } = endpoint;
  delegateLaunches();
  startRuntime(monitoring);
  const workers: Worker[] = [];
  let working = false;
  // The SDK takes the first signal, even while it has no worker to stop, and then drops its listeners. If git is running
  // then, execa finds its own listener alone, and ends the process before any pass has saved its work.
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => working || process.exit());
  const health = await serveHealth(monitoring, async () => {
    if (workers.length === 0 || workers.some((worker) => worker.getState() !== 'RUNNING')) return false;
    await client.withDeadline(Date.now() + 3000, () => connection.workflowService.getSystemInfo({}));
    return true;
  });
  const connection = await connectWithRetries(connectionOptions);
  const client = new Client({ connection, namespace, dataConverter });
  // For what the worker does on the owner's behalf.
  const service = { client, taskQueue, async [Symbol.asyncDispose]() {} };
  const sweep = () =>
    sweepDisk(serviceLimits().idleSeconds * 1000).catch((error) =>
      logger.warn('Could not free disk', { error }),
    );
  const sweeping = setInterval(sweep, SWEEP_EVERY_MS);
  const ring = activity((trigger: ScheduleTrigger) => fireTrigger(service, trigger));
  return {
    service,
    activities: (queue: string, atOnce: number) => ({
      taskQueue: queue,
      activities: { ...activities, takeEvents, ring },
      maxConcurrentActivityTaskExecutions: atOnce,
    }),
    async poll(options: WorkerOptions): Promise<void> {
      const stopping = { shutdownGraceTime: 0, shutdownForceTime: '15s' } as const;
      workers.push(await Worker.create({ connection, namespace, dataConverter, ...stopping, ...options }));
    },
    /** On SIGINT or SIGTERM this cancels the activities, lets them save their work, and returns. */
    async run(): Promise<void> {
      working = true;
      logger.info('Working', { address: connectionOptions.address, namespace });
      const running = workers.map((worker) => worker.run());
      // If one worker fails, the others stop too. Otherwise its queue would silently go unserved.
      await Promise.race(running).catch(() => {});
      for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
      await Promise.allSettled(running);
      await Promise.all(running);
      Runtime.instance().flushLogs();
    },
    async [Symbol.asyncDispose]() {
      clearInterval(sweeping);
      health?.close();
      await connection.close();
    },
  };
}

/** Retries, because the worker starts at the same time as the server. */
async function connectWithRetries(options: TemporalEndpoint['connectionOptions']): Promise<NativeConnection> {
  for (let tries = 1; ; tries++) {
    try {
      return await NativeConnection.connect(options);
    } catch (error) {
      if (tries % 50 === 0)
        logger.warn(`Still waiting for the Temporal server at ${options.address}`, { error });
      await sleep(tries < 100 ? 50 : 1000);
    }
  }
}

// The one process of a home that runs every loop's workflow and activities.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import * as activities from './activities/index.ts';
import { activity } from './activities/shared/activity.ts';
import { watchForLosses } from './client/losses.ts';
import { ring, ringHoursNow } from './client/schedule/ring.ts';
import type { OnProgress } from './home/tools.ts';
import { Mistake } from './loop/mistake.ts';
import type { Bell } from './loop/timetable.ts';
import { delegateLaunches } from './repo/launch.ts';
import { watchBranches } from './service/branch-watch.ts';
import { startService } from './service/control.ts';
import { type Endpoint, serviceEndpoint } from './service/endpoint.ts';
import { builtFile, currentBuild } from './service/files.ts';
import { keepAwake } from './service/idleness.ts';
import { keepPulse, occupant, takeSeat } from './service/seats.ts';
import { externalTarget, targetId } from './service/target.ts';

/** Runs the home's worker in this process until SIGINT or SIGTERM. The service runs the rest, and then takes over. */
export async function runWorker(onProgress?: OnProgress): Promise<void> {
  using _awake = await keepAwake();
  const note = { build: currentBuild(), target: targetId(await externalTarget()) };
  using seat = await takeSeat('worker', note);
  if (!seat) {
    throw new Mistake(
      `This home already has a worker (process ${occupant('worker')?.pid}). Run "handoff service stop" first.`,
    );
  }
  using _pulse = keepPulse(seat.descriptor);
  const { address } = await startService(onProgress);
  onProgress?.(`Working for the Temporal server at ${address}`);
  await work(await serviceEndpoint());
}

/** On SIGINT or SIGTERM this cancels the activities, lets them checkpoint, and returns. */
export async function work(endpoint: Endpoint): Promise<void> {
  const { connectionOptions, namespace, taskQueue, dataConverter } = endpoint;
  delegateLaunches();
  const runtime = Runtime.install({ logger: new DefaultLogger('INFO') });
  const connection = await connectPatiently(connectionOptions, runtime);
  // For what the worker does in the owner's stead.
  const client = new Client({ connection, namespace, dataConverter });
  const service = { client, taskQueue, async [Symbol.asyncDispose]() {} };
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    dataConverter,
    activities: { ...activities, ring: activity((bell: Bell) => ring(service, bell)) },
    workflowBundle: { codePath: builtFile('workflows.bundle.js') },
    // A history that this build cannot replay would hang for ever. Failed, the loop can be restored from git.
    workflowFailureErrorTypes: { '*': ['NondeterminismError'] },
    maxConcurrentActivityTaskExecutions: 200,
    maxCachedWorkflows: 200,
    // After a crash, this is how long tasks and queries wait for the worker that died.
    stickyQueueScheduleToStartTimeout: '1s',
    // A cancel reaches an activity only in the reply to a heartbeat.
    maxHeartbeatThrottleInterval: '1s',
    defaultHeartbeatThrottleInterval: '1s',
    shutdownGraceTime: 0,
    shutdownForceTime: '15s',
  });
  // The SDK drops its listeners at the first signal. If git is running then, execa finds its own listener alone, and
  // ends the process before any pass has saved its work.
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => {});
  const ended = new AbortController();
  const watching = watchBranches(endpoint, ended.signal);
  try {
    using _watch = watchForLosses(service);
    void ringHoursNow(service);
    await worker.run();
  } finally {
    ended.abort();
    await watching;
    await connection.close();
  }
}

/** The worker starts beside the server, not after it. */
async function connectPatiently(
  options: Endpoint['connectionOptions'],
  { logger }: Runtime,
): Promise<NativeConnection> {
  for (let tries = 1; ; tries++) {
    try {
      return await NativeConnection.connect(options);
    } catch (error) {
      if (tries % 100 === 0)
        logger.warn(`Still waiting for the Temporal server at ${options.address}`, { error });
      await sleep(tries < 100 ? 50 : 1000);
    }
  }
}

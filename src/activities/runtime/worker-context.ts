// What an activity needs of the worker that runs it. A pool's worker registers a context for each of its task queues.
import { activityInfo } from '@temporalio/activity';
import { type Environment, storedEnvironment } from '../../home/loop-files.ts';
import type { Grants, Settings } from '../../loop/schema/settings.ts';
import { passCapacity } from './capacity.ts';

const PASSES_AT_ONCE = 16;

export type WorkerContext = {
  /** Runs an activity's body once its loop is on this machine, and stores what it made. */
  run<Output>(input: { loop: string }, body: () => Promise<Output>, bestEffort: boolean): Promise<Output>;
  /** The variables that agents and commands get. */
  environment(loopId: string): Promise<Environment>;
  /** The settings and grants that apply on this worker. Throws for settings that it refuses. */
  restrict(settings: Settings, grants: Grants): { settings: Settings; grants: Grants };
  /** Waits until the worker has room for another pass. */
  claimPassSlot(loopId: string, parallel: number, signal: AbortSignal): Promise<Disposable | null>;
};

/** A worker that serves its own home acts for the owner, with their variables and settings. */
const HOME: WorkerContext = {
  run: (_, body) => body(),
  environment: storedEnvironment,
  restrict: (settings, grants) => ({ settings, grants }),
  claimPassSlot: (loopId, parallel, signal) =>
    passCapacity.claim(loopId, Math.max(PASSES_AT_ONCE, parallel), signal),
};

const byTaskQueue = new Map<string, WorkerContext>();

export const registerWorkerContext = (taskQueue: string, context: WorkerContext): void =>
  void byTaskQueue.set(taskQueue, context);

export const workerContext = (): WorkerContext => byTaskQueue.get(activityInfo().taskQueue) ?? HOME;

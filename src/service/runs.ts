// Starts a run of a loop's workflow: the first, or one that replaces a run that has failed or is of another version.
import type { WorkflowExecutionDescription } from '@temporalio/client';
import { FORMAT } from '../format.ts';
import type { RunInput } from '../loop/jobs/activities.ts';
import type { Message } from '../loop/schema/message.ts';
import { POOL_QUEUE } from '../loop/state/names.ts';
import { nullIfGone, type ServiceConnection } from './connection.ts';
import { healthOf, isRunning, latestRun, REPLACED, type RunHealth } from './workflow-state.ts';

const WORKFLOW_TYPE = 'handoffLoop';

type WorkflowRunOptions = {
  taskTimeoutMs: number;
  /** The first thing that the run hears. */
  message?: Message;
  failures?: number;
};

export async function startRun(
  { client, taskQueue }: ServiceConnection,
  input: Omit<RunInput, 'version'>,
  { taskTimeoutMs, message, failures = 0 }: WorkflowRunOptions,
): Promise<void> {
  const options = {
    workflowId: input.id,
    taskQueue,
    workflowTaskTimeout: taskTimeoutMs,
    args: [{ ...input, version: FORMAT }],
    // Continue-as-new keeps the memo, but not the run's start time.
    memo: { format: FORMAT, failures, startedAt: Date.now() },
  };
  await (message
    ? client.workflow.signalWithStart(WORKFLOW_TYPE, {
        ...options,
        signal: message.is,
        signalArgs: [message],
      })
    : client.workflow.start(WORKFLOW_TYPE, options));
}

/** Restarts the loop's workflow from its doc set, if it needs that and may. Safe to call from several processes at once. */
export async function restartIfNeeded(
  service: ServiceConnection,
  { id, repository }: Pick<RunInput, 'id' | 'repository'>,
  build?: string,
): Promise<RunHealth> {
  const run = await latestRun(service, id);
  // A loop that was moved to or from a pool keeps its id.
  if (run && run.taskQueue !== service.taskQueue) return { is: 'completed' };
  const health = await healthOf(service.client, run, build);
  if (!run || health.is !== 'restartable') return health;

  const { restart, failures } = health;
  const handle = service.client.workflow.getHandle(id, run.runId);
  if (isRunning(run)) await handle.terminate(`${REPLACED}${restart.detail}`).catch(nullIfGone);
  const remote = service.taskQueue === POOL_QUEUE ? repository : undefined;
  await startRun(
    service,
    { id, repository, remote, docs: null, restart },
    { taskTimeoutMs: taskTimeoutOf(run), failures },
  ).catch((error) => {
    if (error.name !== 'WorkflowExecutionAlreadyStartedError') throw error;
  });
  return { is: 'running' };
}

function taskTimeoutOf({ raw }: WorkflowExecutionDescription): number {
  return 1000 * (Number(raw.executionConfig?.defaultWorkflowTaskTimeout?.seconds ?? 10) + 1);
}

// What the Temporal server says about a loop's workflow.
import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { FORMAT } from '../format.ts';
import { readSnapshot } from '../home/snapshot.ts';
import type { QueryResult, RunInput } from '../loop/jobs/activities.ts';
import { shortError } from '../loop/state/sizes.ts';
import { describeReasons, type Waiting } from '../loop/status/waiting-text.ts';
import { nullIfGone, type ServiceConnection } from './connection.ts';

/** How often in a row a failed run is restarted. The count starts over after a run that lasted an hour. */
const MOST_RESTARTS = 3;
const HEALTHY_MS = 3_600_000;
/** A workflow task that has been tried this often will never succeed. */
const MOST_TASK_ATTEMPTS = 10;
const CLOSE_EVENT = 2;

/** The start of the reason with which a worker terminates a run that it is about to replace. */
export const REPLACED = 'Handoff is restarting this loop: ';

export const latestRun = ({ client }: Pick<ServiceConnection, 'client'>, loopId: string) =>
  client.workflow.getHandle(loopId).describe().catch(nullIfGone);

/** Between two runs, the server may still describe the one that has just ended. */
export const isRunning = (run: WorkflowExecutionDescription | null): boolean =>
  run?.status.name === 'RUNNING' || run?.status.name === 'CONTINUED_AS_NEW';

export type RunHealth =
  | { is: 'running' | 'completed' }
  /** `failures` is how many runs in a row will then have failed. */
  | { is: 'restartable'; restart: NonNullable<RunInput['restart']>; failures: number }
  | { is: 'lost'; why: string };

/** Only a worker passes its `build`, and so takes over a run of another. A run of a newer format is left alone. */
export async function healthOf(
  client: Client,
  run: WorkflowExecutionDescription | null,
  build?: string,
): Promise<RunHealth> {
  if (!run) return { is: 'lost', why: 'not found' };
  if (run.status.name === 'COMPLETED') return { is: 'completed' };
  // A value that our key did not sign arrives as null.
  const signed = Object.entries(run.memo ?? {}).filter(([, value]) => value !== null);
  const { format = 1, failures = 0, startedAt, build: ranOn = build } = Object(Object.fromEntries(signed));
  // Anyone can start a run that looks like one of 0.2.0. It is one only if 0.2.0 also wrote the loop's last record.
  if (format === 1 && (await readSnapshot(run.workflowId))?.version !== 1)
    return { is: 'lost', why: 'Its latest run was not signed with this key.' };
  const upgrade: RunHealth | false = (format < FORMAT || (build !== undefined && ranOn !== build)) && {
    is: 'restartable',
    restart: { cause: 'upgrade', detail: 'Another version of Handoff had been running it.' },
    failures: 0,
  };
  const isStuck = (run.raw.pendingWorkflowTask?.attempt ?? 0) >= MOST_TASK_ATTEMPTS;
  if (isRunning(run) && !isStuck)
    return (build !== undefined && format <= FORMAT && upgrade) || { is: 'running' };

  const { why, byPerson } = isStuck
    ? { why: 'A workflow task kept failing.', byPerson: false }
    : await endOf(client, run);
  if (byPerson || format > FORMAT) return { is: 'lost', why };
  if (upgrade) return upgrade;
  const lastedMs = (run.closeTime ?? new Date()).getTime() - (startedAt ?? run.startTime.getTime());
  const count = lastedMs > HEALTHY_MS ? 1 : failures + 1;
  if (count > MOST_RESTARTS) return { is: 'lost', why: `${why} It was restarted ${MOST_RESTARTS} times.` };
  return { is: 'restartable', restart: { cause: 'failure', detail: why }, failures: count };
}

/** Somebody who cancels or terminates a run means it to stay so. The server terminates one that breaks its limits. */
async function endOf(client: Client, { workflowId, runId, status }: WorkflowExecutionDescription) {
  const { history } = await client.workflowService.getWorkflowExecutionHistory({
    namespace: client.options.namespace,
    execution: { workflowId, runId },
    historyEventFilterType: CLOSE_EVENT,
  });
  const [event] = history?.events ?? [];
  const { reason, identity } = event?.workflowExecutionTerminatedEventAttributes ?? {};
  const failure = event?.workflowExecutionFailedEventAttributes?.failure;
  const why = shortError(
    failure?.cause?.message || failure?.message || reason?.replace(REPLACED, '') || status.name,
  );
  const isAutomatic = identity === 'history-service' || reason?.startsWith(REPLACED);
  return { why, byPerson: status.name === 'CANCELLED' || (status.name === 'TERMINATED' && !isAutomatic) };
}

/** A wait that no snapshot shows, because the loop cannot write one. `phase` is that of the last that it could write. */
export async function unrecordedWait(
  client: Client,
  { workflowId, searchAttributes }: WorkflowExecutionDescription,
  phase: string,
): Promise<Waiting | null> {
  if (phase === 'waiting' || searchAttributes.HandoffPhase?.[0] !== 'waiting') return null;
  const handle = client.workflow.getHandle(workflowId);
  const state = await handle.query<QueryResult>('status').catch(() => null);
  const error = state && ('loadError' in state ? state.loadError : state.faults?.records?.error);
  return error ? describeReasons([{ is: 'cannotRecord', error }], () => '') : null;
}

// What the Temporal server says about a loop's workflow.
import type { Client, WorkflowExecutionDescription, WorkflowExecutionStatusName } from '@temporalio/client';
import type { Loop } from '../loop/schema/loop.ts';
import { type Waiting, waitingOf } from '../loop/status/waiting.ts';
import { nullIfGone, type ServiceConnection } from './connection.ts';

export async function workflowState(
  { client }: ServiceConnection,
  loopId: string,
): Promise<WorkflowExecutionStatusName | null> {
  const described = await client.workflow.getHandle(loopId).describe().catch(nullIfGone);
  return described && stateOf(described);
}

/** Between two runs, the server may still describe the one that has just ended. */
export const stateOf = ({ status }: WorkflowExecutionDescription): WorkflowExecutionStatusName =>
  status.name === 'CONTINUED_AS_NEW' ? 'RUNNING' : status.name;

/** A wait that no snapshot shows, because the loop cannot write one. `phase` is that of the last that it could. */
export async function unrecordedWait(
  client: Client,
  { workflowId, searchAttributes }: WorkflowExecutionDescription,
  phase: string,
): Promise<Waiting | null> {
  if (phase === 'waiting' || searchAttributes.HandoffPhase?.[0] !== 'waiting') return null;
  const handle = client.workflow.getHandle(workflowId);
  const loop = await handle.query<Loop>('status').catch(() => null);
  return loop?.unrecorded ? waitingOf(loop, Date.now()) : null;
}

import { movesByItself } from '../../loop/state/phases.ts';
import type { Status } from '../../loop/status/status.ts';
import type { Waiting } from '../../loop/status/waiting-text.ts';
import { restartIfNeeded } from '../../service/runs.ts';
import { latestRun, unrecordedWait } from '../../service/workflow-state.ts';
import { type LoopRef, type LoopStatus, loopStatus, mustBeRestored, statusFrom } from '../loops.ts';
import { connectFor, keepServed, snapshots } from '../workflow/execution.ts';

const SERVICE_CHECK_MS = 1000;
const WORKFLOW_CHECK_MS = 5000;

/**
 * Yields the current status and each new one, until `signal` is aborted. While the loop should be running, this keeps
 * the service up, and throws if the loop needs a restore.
 */
export async function* followLoop(loop: LoopRef, signal?: AbortSignal): AsyncGenerator<LoopStatus> {
  let shown = '';
  let lastActivity = performance.now();
  for await (const snapshot of snapshots(loop, SERVICE_CHECK_MS, signal)) {
    const status = await statusFrom(loop, snapshot);
    const version = [
      snapshot.revision,
      snapshot.writtenAt,
      JSON.stringify(snapshot.pool),
      status.serviceRunning,
    ].join();
    if (version !== shown) {
      shown = version;
      yield status;
      lastActivity = performance.now();
    } else if (movesByItself(status)) {
      if (status.needsRestore) throw mustBeRestored(loop);
      await keepServed(status);
      if (status.remote || performance.now() - lastActivity < WORKFLOW_CHECK_MS) continue;
      const waiting = await askWorkflow(loop, status);
      if (waiting) yield { ...status, phase: 'waiting', waiting };
      lastActivity = performance.now();
    }
  }
}

/** Detects what no snapshot can show: a workflow that is lost, or one that cannot write its snapshot. */
async function askWorkflow(loop: LoopRef, { phase }: Status): Promise<Waiting | null> {
  await using service = await connectFor(loop.id);
  const { client } = service;
  const ask = async () => {
    const health = await restartIfNeeded(service, { id: loop.id, repository: loop.checkout });
    const run = health.is === 'running' && (await latestRun(service, loop.id));
    return { health, waiting: run ? await unrecordedWait(client, run, phase) : null };
  };
  // A server that is restarting has no answer, and is asked again later.
  const answer = await client.withDeadline(Date.now() + WORKFLOW_CHECK_MS, ask).catch(() => null);
  if (answer?.health.is === 'lost' && movesByItself(await loopStatus(loop)))
    throw mustBeRestored(loop, `Temporal says: ${answer.health.why}`);
  return answer?.waiting ?? null;
}

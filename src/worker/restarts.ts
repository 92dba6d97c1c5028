// Keeps a worker's loops alive: takes over those that another version of Handoff was running, and restarts those whose
// workflow has failed. Each new run goes on from the doc set.
import { lockNameIfFree } from '../client/names.ts';
import { writeJson } from '../home/files.ts';
import { readIdentity } from '../home/loop-files.ts';
import { loopPaths } from '../home/paths.ts';
import type { ServiceConnection } from '../service/connection.ts';
import { restartIfNeeded } from '../service/runs.ts';
import { logger } from './monitoring.ts';
import { workflowBuild } from './take-events.ts';

const CHECK_EVERY_MS = 5000;
const ENDED = ['Failed', 'Terminated', 'Canceled', 'TimedOut'];

/** Resolves after the first check, so that no task of an older run is taken. `remotes` are those of a pool's worker. */
export async function watchRuns(service: ServiceConnection, remotes?: string[]): Promise<Disposable> {
  const { client, taskQueue } = service;
  const settled = new Set<string>();
  // Running loops are checked only once. Two workers of different versions would otherwise take a loop back and forth.
  let statuses = ['Running', ...ENDED];

  async function check(): Promise<void> {
    const query = `TaskQueue = '${taskQueue}' AND WorkflowType = 'handoffLoop' AND ExecutionStatus IN ('${statuses.join("', '")}')`;
    for await (const { workflowId: id, runId, status, memo, searchAttributes } of client.workflow.list({
      query,
    })) {
      const key = `${runId} ${status.name}`;
      if (settled.has(key) || (status.name === 'RUNNING' && memo?.build === workflowBuild)) continue;
      const repository = remotes?.find((remote) => remote === searchAttributes.HandoffRepository?.[0]);
      if (repository) await restartIfNeeded(service, { id, repository }, workflowBuild);
      if (remotes || (await checkOwnLoop(service, id))) settled.add(key);
    }
    statuses = ENDED;
  }

  // A server that is restarting has no answer, and is asked again.
  const tryToCheck = () =>
    client
      .withDeadline(Date.now() + CHECK_EVERY_MS, check)
      .catch((error) => logger.debug('Could not check the runs', { error }));
  await tryToCheck();
  return setInterval(tryToCheck, CHECK_EVERY_MS);
}

/** A loop that cannot be restarted is marked, so that `status` can say so. False while a command holds the loop. */
async function checkOwnLoop(service: ServiceConnection, id: string): Promise<boolean> {
  // It throws for a loop of a newer format, which is left for the newer Handoff.
  const name = (await readIdentity(id).catch(() => null))?.name;
  if (!name) return true;
  using held = lockNameIfFree(name);
  const identity = held && (await readIdentity(id));
  if (!identity) return false;
  const health = await restartIfNeeded(service, { id, repository: identity.checkout }, workflowBuild);
  const lost = health.is === 'lost';
  if (lost !== Boolean(identity.lost)) await writeJson(loopPaths(id).identity, { ...identity, lost });
  return true;
}

// Keeps a worker's loops alive: takes over those that another version of Handoff was running, and restarts those whose
// workflow has failed. Each new run goes on from the doc set.
import { lockNameIfFree } from '../client/names.ts';
import { writeJson } from '../home/files.ts';
import { loopExists, readIdentity } from '../home/loop-files.ts';
import { loopPaths } from '../home/paths.ts';
import type { ServiceConnection } from '../service/connection.ts';
import { restartIfNeeded } from '../service/runs.ts';
import { logger } from './monitoring.ts';
import { workflowBuild } from './take-events.ts';
import { signSchedules } from './unsigned-schedules.ts';

const CHECK_EVERY_MS = 5000;
const FIRST_FETCHES_MS = 300_000;
const ENDED = ['Failed', 'Terminated', 'Canceled', 'TimedOut'];

/** `fetch` brings this worker's copy of a loop up to date, and is false if that remote has no such loop. */
type Pool = { remotes: string[]; fetch(remote: string, id: string): Promise<boolean> };

/** Resolves after the first check, so that no task of an older run is taken. */
export async function watchRuns(service: ServiceConnection, pool?: Pool): Promise<Disposable> {
  const { client, taskQueue } = service;
  const settled = new Set<string>();
  // Running loops are checked only once. Two workers of different versions would otherwise take a loop back and forth.
  let statuses = ['Running', ...ENDED];

  let hasSignedSchedules = false;

  async function findLoop(id: string) {
    if (!pool) return loopExists(id) ? {} : null;
    for (const remote of pool.remotes) if (await pool.fetch(remote, id)) return { remote };
    return null;
  }

  async function check(): Promise<void> {
    const query = `TaskQueue = '${taskQueue}' AND WorkflowType = 'handoffLoop' AND ExecutionStatus IN ('${statuses.join("', '")}')`;
    for await (const { workflowId: id, runId, status, memo, searchAttributes } of client.workflow.list({
      query,
    })) {
      const key = `${runId} ${status.name}`;
      if (settled.has(key) || (status.name === 'RUNNING' && memo?.build === workflowBuild)) continue;
      const repository = pool?.remotes.find((remote) => remote === searchAttributes.HandoffRepository?.[0]);
      // An unsigned run is judged by the loop's last record, so that must be fetched first.
      if (repository && (memo?.format || (await pool?.fetch(repository, id))))
        await restartIfNeeded(service, { id, repository }, workflowBuild);
      if (pool || (await checkOwnLoop(service, id))) settled.add(key);
    }
    statuses = ENDED;
    if (!hasSignedSchedules) await signSchedules(service, findLoop);
    hasSignedSchedules = true;
  }

  // A server that is restarting has no answer, and is asked again.
  const tryToCheck = (ms: number) =>
    client
      .withDeadline(Date.now() + ms, check)
      .catch((error) => logger.debug('Could not check the runs', { error }));
  await tryToCheck(pool ? FIRST_FETCHES_MS : CHECK_EVERY_MS);
  return setInterval(tryToCheck, CHECK_EVERY_MS, CHECK_EVERY_MS);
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

// Writes the loop's state where it can be read without Temporal: the doc set, the branches, the snapshot.
import { activityInfo, Context, getClient, log } from '@temporalio/activity';
import { prunePasses } from '../agents/journal/pruning.ts';
import { withMutex } from '../home/mutex.ts';
import { readSnapshot, type Snapshot, writeSnapshot } from '../home/snapshot.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { Loop } from '../loop/schema/loop.ts';
import { followSharedBranch, pull } from '../pool/mirror.ts';
import { isMirror, type Mirror } from '../pool/transport.ts';
import { branchLag, syncBranches } from '../repo/branches.ts';
import { writeDocs } from '../repo/records/doc-set.ts';
import { recordingOf } from '../repo/records/recording.ts';
import { DOCS, readRef } from '../repo/refs.ts';
import { openRepository, type Repository } from '../repo/repository.ts';
import { activity } from './runtime/activity.ts';

// In turn, and with the state fetched only then, so that an attempt that timed out never writes an older one.
// The snapshot comes last: when status says that an item is done, the branch has it.
export const record: Activities['record'] = activity(({ loop: id }) =>
  withMutex(`record ${id}`, async () => {
    const repo = await openRepository(id);
    const { loop, ownerCommit } = await (isMirror(repo) ? recordOnRemote(repo) : recordHere(repo));
    await prunePasses(loop).catch((error) => log.warn('Could not remove old transcripts', { error }));
    return { revision: loop.revision, ownerCommit };
  }),
);

async function recordHere(repo: Repository) {
  const loop = await queryLoop(repo.loopId);
  const { docs, snapshot } = await recordingOf(repo, loop);
  const { lag, ownerCommit } = await writeDocs(repo, docs())
    .then((commit) => syncBranches(repo, { ...loop, docs: commit }))
    .catch(async (error) => {
      await keepUnlessOlder(snapshot(`the branches could not be written: ${error.message}`, loop.unrecorded));
      throw error;
    });
  await keepUnlessOlder(snapshot(lag));
  return { loop, ownerCommit };
}

async function keepUnlessOlder(snapshot: Snapshot): Promise<void> {
  const { id } = snapshot.status;
  if (((await readSnapshot(id))?.revision ?? 0) <= snapshot.revision) await writeSnapshot(id, snapshot);
}

/** Workers cannot take turns. One that has been overtaken since its look at the doc set fails to swap that. */
async function recordOnRemote(repo: Mirror) {
  const seen = await readRef(repo, DOCS);
  const loop = await queryLoop(repo.loopId);
  // The state may name what another worker has made, or an owner has pushed, since this activity began.
  await pull(repo);
  const { lag, ownerCommit } = branchLag(loop.name, await followSharedBranch(repo, loop.tip));
  await writeDocs(repo, (await recordingOf(repo, loop)).docs(lag), seen);
  return { loop, ownerCommit };
}

/** The state is fetched and not sent, since a copy in every order would fill the workflow's history. */
async function queryLoop(id: string): Promise<Loop> {
  const client = getClient();
  const handle = client.workflow.getHandle(id, activityInfo().workflowExecution?.runId);
  const query = () => client.withDeadline(Date.now() + 20_000, () => handle.query<Loop>('status'));
  return client.withAbortSignal(Context.current().cancellationSignal, query);
}

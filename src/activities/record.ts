// Writes the loop's state where it can be read without Temporal: the doc set, the branches, the snapshot.

import { activityInfo, Context, getClient, log } from '@temporalio/activity';
import { prunePasses } from '../agents/journal/pruning.ts';
import { withMutex } from '../home/mutex.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { Loop } from '../loop/schema/loop.ts';
import { DOCS, readRef } from '../repo/refs.ts';
import { openStorage } from '../storage/open.ts';
import { activity } from './runtime/activity.ts';

// In turn, and with the state fetched only then, so that an attempt that timed out never writes an older one.
export const record: Activities['record'] = activity(({ loop: id }) =>
  withMutex(`record ${id}`, async () => {
    const storage = await openStorage(id);
    // Read before the state, so that a worker that has been overtaken fails to swap the doc set.
    const seenDocs = await readRef(storage.repo, DOCS);
    const loop = await queryLoop(id);
    const ownerCommit = await storage.record(loop, seenDocs);
    await prunePasses(loop).catch((error) => log.warn('Could not remove old transcripts', { error }));
    return { revision: loop.revision, ownerCommit };
  }),
);

/** The state is fetched and not sent, since a copy in every input would fill the workflow's history. */
async function queryLoop(id: string): Promise<Loop> {
  const client = getClient();
  const handle = client.workflow.getHandle(id, activityInfo().workflowExecution?.runId);
  const query = () => client.withDeadline(Date.now() + 20_000, () => handle.query<Loop>('status'));
  return client.withAbortSignal(Context.current().cancellationSignal, query);
}

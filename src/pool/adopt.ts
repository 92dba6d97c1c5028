// Makes local mirrors of loops that were started on another machine.

import { FORMAT } from '../format.ts';
import { writeJson } from '../home/files.ts';
import { type Identity, loopExists } from '../home/loop-files.ts';
import { loopPaths } from '../home/paths.ts';
import { nameIn, POOL_QUEUE } from '../loop/state/names.ts';
import { asUserError, findCheckout } from '../repo/checkout/checkout.ts';
import type { RepositoryRoot } from '../repo/checkout/root.ts';
import { changeOrigin, createRepository } from '../repo/repository.ts';
import { connectToPool } from '../service/connection.ts';
import { pullUnlessGone } from './mirror.ts';
import type { Remote } from './remote.ts';
import { loopsOn } from './transport.ts';

const ASK_EVERY_MS = 5000;

const askedAt = new Map<string, number>();

/** Adopts the loop with this name, or else every loop that has a running workflow. */
export async function adoptLoops(
  { root, key }: RepositoryRoot,
  remote: Remote,
  name?: string,
): Promise<void> {
  const ids =
    name === undefined
      ? await runningOn(remote).catch(() => [])
      : (await loopsOn({ remote, ownerGitDir: key }, '*').catch(asUserError(`read ${remote.key}`)))
          .map(({ id }) => id)
          .filter((id) => id === name || nameIn(id)?.toLowerCase() === name.toLowerCase());

  for (const id of ids.filter((other) => nameIn(other) && !loopExists(other))) {
    const commit = (await findCheckout(root))?.commit;
    if (!commit) return;
    const repo = await changeOrigin(await createRepository(id, root, commit), { remote });
    const identity: Identity = {
      ...{ version: FORMAT, id, name: nameIn(id) ?? id, checkout: root, key },
      ...{ database: null, createdAt: Date.now() },
    };
    await writeJson(loopPaths(id).identity, identity);
    await pullUnlessGone(repo);
  }
}

async function runningOn({ key }: Remote): Promise<string[]> {
  if (performance.now() < (askedAt.get(key) ?? Number.NEGATIVE_INFINITY) + ASK_EVERY_MS) return [];
  askedAt.set(key, performance.now());
  const { client } = await connectToPool();
  const query = `TaskQueue = '${POOL_QUEUE}' AND ExecutionStatus = 'Running' AND HandoffRepository = ${JSON.stringify(key)}`;
  const ids: string[] = [];
  await client.withDeadline(Date.now() + ASK_EVERY_MS, async () => {
    for await (const { workflowId } of client.workflow.list({ query })) ids.push(workflowId);
  });
  return ids;
}

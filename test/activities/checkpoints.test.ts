import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { pruneCheckpoints } from '../../src/activities/work/checkpoints.ts';
import { commitTree, keepOnRef } from '../../src/repo/commits.ts';
import { git } from '../../src/repo/git/run.ts';
import { leaseWorkspace } from '../../src/repo/workspace/workspace.ts';
import { makeRepository, writeFiles } from '../harness/git.ts';

test('a large file goes with the checkpoints that were replaced, unless something still needs it', async () => {
  const { repo, base } = await makeRepository({ a: 'a' });
  await using workspace = await leaseWorkspace(repo, 'agent', base);
  const shared = randomBytes(50_000);
  const saved = [];
  for (const data of [randomBytes(50_000), randomBytes(50_000), randomBytes(50_000), 'small']) {
    writeFiles(workspace.path, { data, shared });
    const { tree } = await workspace.snapshot();
    const commit = await commitTree(repo, { tree, parents: [base], message: 'Checkpoint' });
    await keepOnRef(repo, ['items', 'A'], commit);
    saved.push({ commit, tree, at: Date.now() });
  }
  await keepOnRef(repo, ['steps', 'A'], saved[1].commit);

  await pruneCheckpoints(repo, saved, [saved[2].commit]);
  await git(repo, ['repack', '--geometric=2', '-d']);
  const has = async (name) => (await git(repo, ['cat-file', '-e', name], { okCodes: [1, 128] })).code === 0;
  const left = await Promise.all(saved.map(({ commit }) => has(`${commit}:data`)));
  expect([...left, await has(`${saved[3].commit}:shared`)]).toEqual([false, true, true, true, true]);
});

import { MockActivityEnvironment } from '@temporalio/testing';
import { expect, test } from 'vitest';
import { openRunContext } from '../../src/activities/runtime/run-context.ts';
import { Settings } from '../../src/loop/schema/settings.ts';
import { stepQueue } from '../../src/loop/state/names.ts';
import { putText } from '../../src/repo/records/texts.ts';
import { serveRepository } from '../../src/worker/pool.ts';
import { WorkerSettings } from '../../src/worker/settings.ts';
import { makeRepository } from '../harness/git.ts';

test("neither a loop's settings nor its owner's answers open a pool worker's sandbox, or let it push", async () => {
  const { repo, checkout } = await makeRepository();
  const worker = WorkerSettings.parse({ repositories: ['app'], sandbox: { ports: [5432] } });
  const remote = { url: 'app', key: 'app' };
  serveRepository(worker, { remote, folder: checkout.root }, {});

  const settings = await putText(repo, Settings.parse({ sandbox: 'none', agent: { push: true } }));
  const input = { loop: repo.loopId, settings, grants: { paths: [checkout.root] }, timeouts: {} };
  const context = await new MockActivityEnvironment({ taskQueue: stepQueue(remote.key) }).run(
    openRunContext,
    input,
  );
  expect([context.settings.sandbox, context.grants, context.settings.agent.push]).toEqual([
    worker.sandbox,
    {},
    false,
  ]);
});

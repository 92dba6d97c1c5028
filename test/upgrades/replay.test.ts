// If this fails, loops that are under way would need a restore after the upgrade: see docs/durability.md.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { assertBuilt, inProject } from '../harness/service.ts';
import { FIXTURES } from './fixtures.ts';

assertBuilt();
Runtime.install({ logger: new DefaultLogger('ERROR') });
const { workflowId, history } = JSON.parse(gunzipSync(readFileSync(FIXTURES.history)).toString());
const code = readFileSync(inProject('dist/workflows.bundle.js'), 'utf8');
const replay = (code: string) => Worker.runReplayHistory({ workflowBundle: { code } }, history, workflowId);

test("today's workflow replays a recorded history", async () => {
  await expect(replay(code)).resolves.toBeUndefined();
});

test('a workflow that runs other activities does not', async () => {
  await expect(replay(code.replace('run.review(', 'run.reflect('))).rejects.toThrow(/nondeterminism/i);
});

import { mkdirSync } from 'node:fs';
import { inspect } from 'node:util';
import { MockActivityEnvironment } from '@temporalio/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { activity } from '../../src/activities/runtime/activity.ts';
import { UserError } from '../../src/errors.ts';
import { storeEnvironment } from '../../src/home/loop-files.ts';
import { loopPaths } from '../../src/home/paths.ts';
import { temporaryFolder } from '../harness/git.ts';

test("an activity's failure takes no key into history", async () => {
  vi.stubEnv('HANDOFF_HOME', temporaryFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  mkdirSync(loopPaths('story').root, { recursive: true });
  await storeEnvironment('story', { MY_KEY: 'dummy-key-1234' });
  const failing = activity(async () => {
    throw new UserError('Refused dummy-key-1234', { cause: new Error('Sent dummy-key-1234') });
  });

  const worker = new MockActivityEnvironment({ workflowExecution: { workflowId: 'story', runId: '1' } });
  const failure = await worker.run(failing, {}).catch((error) => error);
  expect(failure).toMatchObject({ message: 'Refused [redacted]', nonRetryable: true });
  expect(inspect(failure)).not.toContain('dummy-key');
});

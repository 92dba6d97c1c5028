import { mkdirSync } from 'node:fs';
import { inspect } from 'node:util';
import { MockActivityEnvironment } from '@temporalio/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { activity } from '../../src/activities/runtime/activity.ts';
import { UserError } from '../../src/errors.ts';
import { storeEnvironment } from '../../src/home/loop-files.ts';
import { loopPaths } from '../../src/home/paths.ts';
import { makeRepository, temporaryFolder } from '../harness/git.ts';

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

test("an error is its step's own only if the machine is sound", async () => {
  const { repo } = await makeRepository({ a: 'a' });
  const isLocal = async (message, loop = repo.loopId) => {
    const failing = activity(() => Promise.reject(new Error(message)));
    const failure = await new MockActivityEnvironment().run(failing, { loop }).catch((error) => error);
    return failure.details[0].isLocal;
  };
  expect(await isLocal('ENAMETOOLONG: name too long')).toBe(true);
  expect(await isLocal('fatal: unable to write loose object file: No space left on device')).toBe(false);
  expect(await isLocal('Anything', 'a-loop-whose-repository-is-gone')).toBe(false);
});

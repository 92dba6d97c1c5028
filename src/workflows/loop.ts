// One run of a loop's workflow: load the state from the doc set, and then run whatever jobs the rules want.
// loop/jobs/table.ts lists those jobs in the order of the method: discover, sign off, work, deliver.
import {
  ApplicationFailure,
  makeContinueAsNewFunc,
  setWorkflowOptions,
  workflowInfo,
} from '@temporalio/workflow';
import { assertKnownFormat, FORMAT } from '../format.ts';
import type { RunInput } from '../loop/jobs/activities.ts';
import { replayMs } from '../loop/state/limits.ts';
import { loadState } from './activities.ts';
import { Inbox } from './inbox.ts';
import { Runner } from './runner.ts';
import { listenToOwner } from './signals.ts';
import { showIdentity, showPhase } from './visibility.ts';

export async function handoffLoop(input: RunInput | null): Promise<void> {
  // A payload that this home did not sign arrives as null.
  if (input?.id !== workflowInfo().workflowId) throw ApplicationFailure.nonRetryable('This is not a loop.');
  assertKnownFormat(`Loop ${input.id}`, input);
  if (input.version < FORMAT) throw ApplicationFailure.nonRetryable('An older Handoff started this run.');
  showIdentity(input);

  const inbox = new Inbox();
  let runner: Runner | undefined;
  let loadError: string | null = null;
  listenToOwner(inbox, () => runner?.loop ?? { loadError });
  const loaded = await loadState(input, (error) => {
    loadError = error;
    showPhase('waiting');
  });
  runner = new Runner(inbox, loaded);
  const { isFinished, docs } = await runner.run();
  if (isFinished) return;

  const continueAsNew = makeContinueAsNewFunc<typeof handoffLoop>({
    workflowTaskTimeout: replayMs(runner.loop),
  });
  return continueAsNew({ ...input, docs, restart: undefined });
}

// By default, Temporal retries a task that throws for ever. A failed run is restarted by the worker, a few times.
setWorkflowOptions({ failureExceptionTypes: [Error] }, handoffLoop);

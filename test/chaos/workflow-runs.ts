// A loop whose workflow fails restores itself and may still deliver, so only Temporal's record shows a replay fault.
import { mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { connect } from '../../src/service/connection.ts';
import { stopService } from '../../src/service/control.ts';
import { eventually, expect } from '../harness/index.ts';

const HEALTHY = ['RUNNING', 'CONTINUED_AS_NEW', 'COMPLETED'];
/** WORKFLOW_TASK_FAILED_CAUSE_NON_DETERMINISTIC_ERROR */
const NONDETERMINISM = 24;

/** The listing lags behind, so this waits until it has the latest run, and takes each status from the run itself. */
async function runsOf(client: Client, loopId: string) {
  const latest = await client.workflow.getHandle(loopId).describe();
  const runs = [];
  for await (const { runId } of client.workflow.list({ query: `WorkflowId = '${loopId}'` })) {
    const run = client.workflow.getHandle(loopId, runId);
    runs.push({
      loopId,
      runId,
      status: (await run.describe()).status.name,
      history: await run.fetchHistory(),
    });
  }
  expect(runs.map(({ runId }) => runId)).toContain(latest.runId);
  return runs;
}

/** Tries again while the service recovers from the last kill. */
const allRuns = (loopIds: string[]) =>
  eventually(async () => {
    await using service = await connect();
    return (await Promise.all(loopIds.map((id) => runsOf(service.client, id)))).flat();
  });

export async function expectNoFailedRun(loopIds: string[]): Promise<void> {
  const faults = (await allRuns(loopIds)).flatMap(({ loopId, runId, status, history }) => {
    const replayFaults = history.events
      .map((event) => event.workflowTaskFailedEventAttributes)
      .filter((failed) => failed?.cause === NONDETERMINISM)
      .map(({ failure }) => failure?.message);
    return HEALTHY.includes(status) && replayFaults.length === 0
      ? []
      : [{ loopId, runId, status, replayFaults }];
  });
  expect(faults, 'workflow runs that failed').toEqual([]);
}

/** Saves each run's history, stops the service, and moves its home out of the test's clean-up. Returns the folder. */
export async function keepEvidence(home: string, loopIds: string[]): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'handoff-chaos-failure-'));
  try {
    for (const { loopId, runId, status, history } of await allRuns(loopIds)) {
      writeFileSync(join(folder, `${loopId}-${runId}-${status}.json`), historyToJSON(history));
    }
  } catch (error) {
    console.error(`The histories could not be saved. They are still in the home's database. ${error}`);
  }
  await stopService();
  renameSync(home, join(folder, 'home'));
  return folder;
}

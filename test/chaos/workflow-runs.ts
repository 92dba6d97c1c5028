// A loop whose workflow fails restores itself and may still deliver, so only Temporal's record shows a replay fault.
import { mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { connect } from '../../src/service/connection.ts';
import { stopService } from '../../src/service/control.ts';
import { eventually, expect } from '../harness/index.ts';
import type { Loop } from './loops.ts';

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
      runId,
      status: (await run.describe()).status.name,
      history: await run.fetchHistory(),
    });
  }
  expect(runs.map(({ runId }) => runId)).toContain(latest.runId);
  return runs;
}

/** Tries again while the service recovers from the last kill. */
const readRuns = (loop: Loop) =>
  eventually(async () => {
    await using service = await connect();
    return await runsOf(service.client, loop.id);
  });

export async function expectNoFailedRun(loop: Loop): Promise<void> {
  for (const { runId, status, history } of await readRuns(loop)) {
    const replayFaults = history.events
      .map((event) => event.workflowTaskFailedEventAttributes)
      .filter((failed) => failed?.cause === NONDETERMINISM)
      .map(({ failure }) => failure?.message);
    expect(replayFaults, `run ${runId} of ${loop.name}`).toEqual([]);
    expect(status, `run ${runId} of ${loop.name}`).toBeOneOf(HEALTHY);
  }
  expect((await loop.status()).restarted, `${loop.name} was restarted`).toBeFalsy();
}

/** Saves each run's history, stops the service, and moves its home out of the test's clean-up. Returns the folder. */
export async function keepEvidence(home: string, loops: Loop[]): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'handoff-chaos-failure-'));
  try {
    for (const loop of loops) {
      for (const { runId, status, history } of await readRuns(loop)) {
        writeFileSync(join(folder, `${loop.id}-${runId}-${status}.json`), historyToJSON(history));
      }
    }
  } catch (error) {
    console.error(`The histories could not be saved. They are still in the home's database. ${error}`);
  }
  await stopService();
  renameSync(home, join(folder, 'home'));
  return folder;
}

// A flake is an existing test that was seen both to pass and to fail without the change under test.

import { join } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../format.ts';
import { readMergedLines } from '../../home/files.ts';
import { loopPaths } from '../../home/paths.ts';
import { without } from '../../lists.ts';
import { isAncestor } from '../../repo/commits.ts';
import { hasCommit } from '../../repo/git/objects.ts';
import type { Repository } from '../../repo/repository.ts';
import { testNames } from '../reports/report.ts';
import { failingAlone, gateForCases } from './control-runs.ts';
import { failuresOf, type Gate, type GateResult, namedAmong, type Subject, WHOLE_GATE } from './gate.ts';
import { appendJsonLine } from './json-lines.ts';
import type { GateRunner } from './runner.ts';

/** Reruns with the change. Most failures are real, so only a known flake is worth many. */
const RERUNS = { knownFlake: 4, test: 2, wholeGate: 1, inARow: 5 };
/** Reruns without the change. They happen only once a failure has come and gone, and stop early if they are slow. */
const PARENT_RERUNS = { least: 2, most: 10, ms: 10 * 60_000 };

const FlakeRecord = z.object({ gate: z.string(), tests: z.array(z.string()), commit: z.string() });

const flakesFile = (loopId: string) => join(loopPaths(loopId).gates, 'flakes.jsonl');

export async function recordFlakes(repo: Repository, record: z.infer<typeof FlakeRecord>): Promise<void> {
  if (record.tests.length > 0) await appendJsonLine(flakesFile(repo.loopId), record);
}

/** The tests that were seen to be flaky on `commit` or an ancestor of it. */
export async function knownFlakes(repo: Repository, gate: Gate, commit: string): Promise<string[]> {
  const tests: string[] = [];
  for (const line of readMergedLines(flakesFile(repo.loopId))) {
    const record = FlakeRecord.safeParse(parseJson(line)).data;
    // Another worker may have seen it on a commit that only it has.
    const applies = record?.gate === gate.name && (await hasCommit(repo, record.commit));
    if (applies && (await isAncestor(repo, record.commit, commit))) tests.push(...record.tests);
  }
  return tests;
}

/** The tests that both passed and failed among runs of one tree. */
export function flakyAmong(runs: GateResult[]): string[] {
  const finished = runs.filter(({ end }) => end !== 'setup');
  const failures = finished.map((run) => new Set(failuresOf(run)));
  const passes = finished.map((run) => new Set([...testNames(run.report, 'passed'), WHOLE_GATE]));
  const failed = new Set(failures.flatMap((names) => [...names]));
  return [...failed].filter((name) =>
    passes.some((passed, index) => passed.has(name) && !failures[index]?.has(name)),
  );
}

/** A gate that may be rerun. `redsOf` gives the failures of a run that count. */
type Rerunnable = {
  runner: GateRunner;
  subject: Subject;
  gate: Gate;
  redsOf(result: GateResult): string[] | Promise<string[]>;
};

type Reruns = { is: 'flaky'; result: GateResult } | { is: 'failed' | 'mixed' };

/** Finds a rerun that may stand in for the first run, if its new reds, the `suspects`, are flakes. */
export async function excuseFlakes(job: Rerunnable, parent: Subject, suspects: string[]): Promise<Reruns> {
  const { runner, subject, gate } = job;
  const { repo } = runner.context;
  const named = namedAmong(suspects);
  const existing = new Set(named.length > 0 ? testNames((await runner.result(parent, gate)).report) : []);
  if (!named.every((name) => existing.has(name))) return { is: 'failed' };

  const known = await knownFlakes(repo, gate, parent.commit);
  const unknown = suspects.filter((name) => !known.includes(name));
  const alone = { gate, tests: unknown, failsOn: subject, passesOn: parent, times: RERUNS.test };
  if ((await failingAlone(runner, alone)).length > 0) return { is: 'failed' };
  const reruns =
    unknown.length === 0 ? RERUNS.knownFlake : unknown.includes(WHOLE_GATE) ? RERUNS.wholeGate : RERUNS.test;
  const result = await rerunUntilGreen(job, reruns);
  if (!result) return { is: 'failed' };
  if (unknown.length === 0) return { is: 'flaky', result };

  const flaky: string[] = [];
  const unseen = () => unknown.filter((name) => !flaky.includes(name));
  // Some tests are flaky only beside the others, so the whole gate comes second. The two kinds of run are not compared.
  for (const one of [await gateForCases(runner, parent, gate, unknown), gate]) {
    if (!one || unseen().length === 0) continue;
    const runs = [await runner.result(parent, one)];
    const deadline = Date.now() + PARENT_RERUNS.ms;
    const mayGoOn = () => runs.length <= (Date.now() < deadline ? PARENT_RERUNS.most : PARENT_RERUNS.least);
    while (without(unseen(), flakyAmong(runs)).length > 0 && mayGoOn())
      runs.push(await runner.rerun(parent, one));
    flaky.push(...flakyAmong(runs));
  }
  await recordFlakes(repo, { gate: gate.name, tests: flaky, commit: parent.commit });
  return unseen().length === 0 ? { is: 'flaky', result } : { is: 'mixed' };
}

export const MIXED_NOTE = `It passed when it was run again, but it never failed without this change. Look for a race, or for state that outlives a run. If the change is not the cause, offer it again: it must then pass ${RERUNS.inARow} times in a row.`;

/** A very rare flake may show on one tree and never again. Passing several times in a row clears that tree. */
export async function passesInARow({ runner, subject, gate, redsOf }: Rerunnable): Promise<Reruns> {
  for (let count = 1; ; count++) {
    const result = await runner.rerun(subject, gate);
    if ((await redsOf(result)).length > 0) return { is: 'mixed' };
    if (count === RERUNS.inARow) return { is: 'flaky', result };
  }
}

async function rerunUntilGreen({ runner, subject, gate, redsOf }: Rerunnable, reruns: number) {
  for (let count = 0; count < reruns; count++) {
    const result = await runner.rerun(subject, gate);
    if ((await redsOf(result)).length === 0) return result;
  }
  return null;
}

/** Reruns a gate whose failures are all flakes known at `commit`. Returns a passing rerun, or else the first run. */
export async function despiteKnownFlakes(job: Rerunnable, result: GateResult, commit: string) {
  const { runner, gate } = job;
  const failures = await job.redsOf(result);
  if (failures.length === 0 || result.end !== 'exit') return { gate, result, failures };
  const flakes = await knownFlakes(runner.context.repo, gate, commit);
  const areKnown = failures.every((name) => flakes.includes(name));
  const passing = areKnown && (await rerunUntilGreen(job, RERUNS.knownFlake));
  return passing ? { gate, result: passing, failures: [] } : { gate, result, failures };
}

// With the slow suites in the background, an item waits longest for its quick gates, which run on the new code and
// then on the old. Where the machine has room, the run on the old code goes beside the other.

import { KINDS } from '../../loop/state/kinds.ts';
import { overlay } from '../../repo/commits.ts';
import { changedFiles, pathsOf } from '../../repo/diff.ts';
import { oldCodeTimeout, subjectOf, type VerificationRequest } from '../gates/gate.ts';
import { measureOf } from '../gates/measures.ts';
import { canNarrow } from '../gates/part.ts';
import { suitesAmong } from '../gates/purpose.ts';
import { GateRunner } from '../gates/runner.ts';
import { testFileMatcher } from '../project/test-files.ts';
import type { RunContext } from '../workbench/workbench.ts';

/** The run is wasted if the change is red, so it must be short. */
const LONGEST_MS = 10_000;

/** Only stores a result, which the proof then finds. A gate that can be narrowed is left to the proof. */
export async function runOldCodeAhead(context: RunContext, request: VerificationRequest): Promise<void> {
  const { repo, settings, gateTimeoutMs } = context;
  const { item, checks, candidate, proofBase } = request;
  if (!request.hasRoom || !checks.fullGates || request.proof || !item || item.check) return;
  const subject = subjectOf(candidate, checks);
  const [gate] = suitesAmong(repo.loopId, subject.gates);
  const ms = (gate && measureOf(repo.loopId, gate)?.ms) ?? Number.POSITIVE_INFINITY;
  if (!gate || ms > LONGEST_MS || !KINDS[item.kind].proofs.includes('fails-on-old-code')) return;
  const isTest = testFileMatcher(settings.tests);
  const tests = (await changedFiles(repo, proofBase, candidate)).filter(({ path }) => isTest(path));
  if (tests.length === 0 || (await canNarrow(repo, candidate, gate))) return;

  const commit = await overlay(repo, { onto: proofBase, from: candidate, paths: pathsOf(tests) });
  await using runner = new GateRunner(context, 'gate');
  await runner.result({ ...subject, commit }, { ...gate, timeoutMs: oldCodeTimeout(ms, gateTimeoutMs) });
}

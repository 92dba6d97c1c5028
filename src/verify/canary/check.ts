// A check does not waive the tests: it proves a change to program code only if it runs that code, and fails for want of it.

import { overlay } from '../../repo/commits.ts';
import { changedFiles, pathsOf } from '../../repo/diff.ts';
import { listed } from '../../text.ts';
import { CHECK, type GateRun, oldCodeTimeout } from '../gates/gate.ts';
import { mayBeCode } from '../project/code-files.ts';
import { roleOf } from '../project/test-files.ts';
import type { ProofContext, ProofResult } from '../proofs/context.ts';
import { NO_CHECK, proveChange } from '../proofs/new-tests.ts';
import { canBreak, readSources, runCanary } from './canary.ts';

/** `proveChange`, with the item's check left out if it says nothing of the changed code. */
export async function proveByTestsOrCheck(context: ProofContext): Promise<ProofResult> {
  const finding = await proveChange(context);
  const check = context.gated.find(({ gate }) => gate.name === CHECK);
  if (!check || finding.is !== 'found' || !finding.text.startsWith(CHECK)) return finding;
  const { why, ran } = await tryCheck(context, check);
  if (!why) return { ...finding, byTests: ran };
  const byTests = await proveChange({ ...context, gated: context.gated.filter((one) => one !== check) });
  if (byTests.is === 'found') return byTests;
  const rest = byTests.text.replace(NO_CHECK, '');
  return {
    ...byTests,
    text: `The item's check (${check.gate.command}) ${why}, so it is no test of it. ${rest}`,
  };
}

/** `why` it is no test of the change. `ran`: it runs the changed code, and fails without it. */
async function tryCheck(context: ProofContext, check: GateRun): Promise<{ why?: string; ran?: boolean }> {
  const { runner, repo, subject, proofBase, isTest } = context;
  const changes = await changedFiles(repo, proofBase, subject.commit);
  const code = changes.filter(
    ({ path, mode, oldMode }) =>
      mayBeCode({ path, mode: mode || oldMode }) && roleOf(path, isTest) === 'source',
  );
  if (code.length === 0) return {};
  const named = `the change to ${listed(pathsOf(code), 5)}`;

  const entries = code.flatMap(({ path, mode, blob }) => (blob ? { path, mode, id: blob } : []));
  const files = (await readSources(repo, entries)).filter(canBreak);
  // A file that is gone, or holds only declarations, cannot be run.
  const canary =
    files.length > 0 ? await runCanary({ runner, subject, testers: [check] }, files, true) : null;
  // A script prints before it fails, so a check of its output may stay green. The next run shows if it can go red.
  if (canary?.is === 'unclear' || (canary?.is === 'green' && !canary.ignored))
    return { why: `does not run ${named}` };

  const commit = await overlay(repo, { onto: subject.commit, from: proofBase, paths: pathsOf(code) });
  const timeoutMs = oldCodeTimeout(check.result.ms, runner.context.gateTimeoutMs);
  const { green } = await runner.result({ ...subject, commit }, { ...check.gate, timeoutMs });
  return green ? { why: `passes without ${named}` } : { ran: canary !== null };
}

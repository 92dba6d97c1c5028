// Everything that must pass before a commit may land: the gates, then the proofs that its kind asks for.

import type { Checks, Evidence, Proof } from '../loop/schema/texts.ts';
import { KINDS, type ProofName } from '../loop/state/kinds.ts';
import { listed } from '../text.ts';
import { unseenCode } from './canary/change.ts';
import { proveByTestsOrCheck } from './canary/check.ts';
import { withCurrentCopy } from './canary/records.ts';
import { measureSpeedup } from './comparison/benchmark.ts';
import { compareOutput } from './comparison/same-output.ts';
import { culpritOf } from './culprit.ts';
import { withOwnTests, withQuickGates } from './full-gates/items.ts';
import { runOldCodeAhead } from './full-gates/old-code.ts';
import { failingAlone } from './gates/control-runs.ts';
import { describeFailure, type GateFailure, shareOfGates, signatureOf } from './gates/failure.ts';
import { type ChangeOnParent, changeOnParent, type VerificationRequest } from './gates/gate.ts';
import { judge } from './gates/judgement.ts';
import { recordOf } from './gates/record.ts';
import { GateRunner } from './gates/runner.ts';
import { mergeEvidence } from './inspect/evidence.ts';
import { permissionsUsedBy } from './proofs/approvals.ts';
import { type ProofContext, type ProofResult, parentHidesTestEdits, proofContext } from './proofs/context.ts';
import { testsOfChange, withPermission } from './proofs/edited-tests.ts';
import { findLostTests } from './proofs/lost-tests.ts';
import { compareMigration, isMigration } from './proofs/migration.ts';
import { runOldTests } from './proofs/old-tests.ts';
import { ONLY_TYPES, proveTypes } from './proofs/type-only.ts';
import type { RunContext } from './workbench/workbench.ts';

type Verification =
  /** `byTests`: new tests in a gate, or a check that runs the changed code, fail on the old code. */
  | { is: 'green'; proof: Proof; byTests?: boolean }
  /** `withOthers`: the change is green on its own base. `culprit` names the change that it fails on top of. */
  | {
      is: 'red';
      detail: string;
      signature: string;
      withOthers: boolean;
      culprit?: string | undefined;
      passing?: number;
      /** Absent if it is a proof that fails with the other changes. */
      failure?: GateFailure;
    }
  /** The gates are green, but a proof failed. `unproven`: it is that of the item's kind, which the owner may waive. */
  | { is: 'refused'; detail: string; unproven: boolean }
  | { is: 'needs'; evidence: Evidence[] };

const PROOFS: Record<ProofName, (context: ProofContext) => Promise<ProofResult>> = {
  'fails-on-old-code': (context) =>
    (context.typeEdits.length > 0 ? proveTypes : proveByTestsOrCheck)(context),
};

const NOTHING_FOUND = { unproven: null, changedTests: [], permissionsUsed: [], flakes: [] };

export async function verifyCandidate(run: RunContext, request: VerificationRequest): Promise<Verification> {
  await using runner = new GateRunner(run, 'gate');
  return await verifyWith(runner, request);
}

export async function verifyWith(runner: GateRunner, request: VerificationRequest): Promise<Verification> {
  const current = (checks: Checks) => withCurrentCopy(runner.context.repo.loopId, checks);
  for (;;) {
    const [checks, parentChecks] = [current(request.checks), current(request.parentChecks)];
    const verification = await verifyWithFullGates(runner, { ...request, checks, parentChecks });
    // A canary, this change's or another's, may have shown meanwhile that the gates ran a stale copy of the code.
    if (current(request.checks).setup !== checks.setup) continue;
    const { item, proof, candidate, parent } = request;
    if (verification.is !== 'green' || proof || !item?.benchmark) return verification;
    const change = changeOnParent({ ...request, checks, parentChecks }, candidate, parent);
    return await withSpeedup(await proofContext(runner, { ...change, item, gated: [] }), verification.proof);
  }
}

/** A proof must not rest on gates that leave out the item's tests, so a full gate then runs those. */
async function verifyWithFullGates(runner: GateRunner, given: VerificationRequest): Promise<Verification> {
  const request = await withQuickGates(runner, given);
  const first = await verify(runner, request);
  if (first.is === 'red' || request.proof) return first;
  const wider = await withOwnTests(runner, request, isProven(first) ? 'edits' : 'proof');
  return wider ? verify(runner, wider) : first;
}

function summaryOf({ checks, item, repairs }: VerificationRequest): string {
  if (repairs) return `what failed in the full gate "${repairs.gate}" passes`;
  if (Object.keys(checks.gates).length > 0) return 'the gates are green';
  return item?.check
    ? "there is no gate; the item's check passes"
    : 'there is no gate, so nothing checked it';
}

async function verify(runner: GateRunner, request: VerificationRequest): Promise<Verification> {
  const { work, item, checks } = request;
  const inQueue = changeOnParent(request, request.candidate, request.parent);
  const alone = request.parent === work.base ? null : changeOnParent(request, work.commit, work.base);

  // If the run ahead fails, the proof makes that run itself.
  const ahead = runOldCodeAhead(runner.context, request).catch(() => {});
  const judgement = await judge(runner, inQueue).finally(() => ahead);
  if (judgement.is === 'red') {
    const { failure } = judgement;
    const failsOnOwnBase = async ({ subject, parent }: ChangeOnParent) => {
      const suspects = { gate: failure.gate, tests: failure.failures, failsOn: subject, passesOn: parent };
      return (await failingAlone(runner, { ...suspects, times: 2 })).length > 0;
    };
    const withOthers =
      alone !== null && !(await failsOnOwnBase(alone)) && (await judge(runner, alone)).is === 'green';
    const [detail, signature] = [describeFailure(failure), signatureOf(failure)];
    const culprit = withOthers && item ? await culpritOf(runner, inQueue, failure) : undefined;
    return {
      is: 'red',
      detail,
      signature,
      withOthers,
      culprit,
      failure,
      passing: shareOfGates(failure, checks),
    };
  }
  const known = request.proof ?? { summary: summaryOf(request), ...NOTHING_FOUND };
  const rewrites = judgement.gated.flatMap(({ gate, result: { rewrote } }) =>
    rewrote ? [`${gate.name}: ${listed(rewrote)}`] : [],
  );
  const flakes = [...new Set([...known.flakes, ...judgement.flakes])];
  const gates = inQueue.subject.gates.map(({ name, only }) => (only ? `${name} (in part)` : name));
  const runs = judgement.gated.map((run) => recordOf(runner.context, run));
  const proof = { ...known, gates, runs, flakes, ...(rewrites.length > 0 && { rewrites }) };
  if (request.proof || !item) return { is: 'green', proof };

  const queued = await proofContext(runner, { ...inQueue, item, gated: judgement.gated });
  const output = await compareOutput(queued);
  if (output?.is === 'refused') return { is: 'refused', detail: output.text, unproven: false };
  const verification = await proveInQueue(queued, alone, proof);
  if (verification.is !== 'green') return verification;
  const isOwnProof = verification.byTests === true && request.proofBase === request.parent;
  const gated = output?.tester ? [...queued.gated, output.tester] : queued.gated;
  const unrun = await unseenCode({ ...queued, gated }, isOwnProof);
  const unseen = [output?.is === 'void' && output.text, unrun].filter(Boolean).join(' ');
  const shown = output?.is === 'found' ? withFinding(verification.proof, output.text) : verification.proof;
  return { is: 'green', proof: unseen ? { ...withDoubt(shown, unseen), unseen } : shown };
}

const withFinding = (proof: Proof, text: string): Proof => ({
  ...proof,
  summary: `${text}; ${proof.summary}`,
});

const withDoubt = (proof: Proof, text: string): Proof => ({
  ...proof,
  unproven: [proof.unproven, text].filter(Boolean).join(' '),
});

/** Comes last, because it holds up the whole loop. */
async function withSpeedup(context: ProofContext, proof: Proof): Promise<Verification> {
  const measured = await measureSpeedup(context);
  if (!measured) return { is: 'green', proof };
  const { is, text, headline: speedup = 'not measured' } = measured;
  if (is === 'refused' || (is === 'missed' && !context.mayLandUnproven))
    return { is: 'refused', detail: text, unproven: is === 'missed' };
  const add = is === 'found' ? withFinding : withDoubt;
  return { is: 'green', proof: { ...add(proof, text), speedup, ...(is === 'void' && { needsOwner: true }) } };
}

async function proveInQueue(queued: ProofContext, alone: ChangeOnParent | null, proof: Proof) {
  const { runner, item } = queued;
  const verification = await prove(queued, proof);
  if (!alone || (isProven(verification) && !(await parentHidesTestEdits(queued)))) return verification;

  const own = await judge(runner, alone);
  if (own.is === 'red') return verification;
  const onOwnBase = await proofContext(runner, { ...alone, item, gated: own.gated });
  return reconcile(verification, await prove(onOwnBase, proof));
}

const isProven = (verification: Verification) => verification.is === 'green' && !verification.proof.unproven;

function brokenByOthers(detail: string): Verification {
  return { is: 'red', detail, signature: 'proof with other changes', withOthers: true };
}

/** The changes ahead in the merge queue may still fail to land, so they neither count against this one nor excuse it. */
function reconcile(inQueue: Verification, alone: Verification): Verification {
  if (alone.is !== 'green') return alone;
  if (inQueue.is === 'needs')
    return brokenByOthers(inQueue.evidence.map(({ path, why }) => `${path}: ${why}`).join('\n'));
  if (inQueue.is !== 'green') return brokenByOthers(inQueue.detail);
  const { unproven } = inQueue.proof;
  return unproven && isProven(alone) ? brokenByOthers(`Nothing proves it any more. ${unproven}`) : inQueue;
}

/** Faults that the next pass can fix come first, so that the owner is asked only about work that is otherwise sound. */
async function prove(context: ProofContext, proof: Proof): Promise<Verification> {
  const ofKind = KINDS[context.item.kind].proofs.map((name) => PROOFS[name]);
  const findings: ProofResult[] = [];
  for (const run of isMigration(context) ? [compareMigration, ...ofKind] : ofKind) {
    const finding = await run(context);
    const unproven = ofKind.includes(run);
    if (finding.is !== 'refused') findings.push(finding);
    else if (unproven && context.mayLandUnproven) findings.push({ ...finding, is: 'unproven' });
    else return { is: 'refused', detail: [finding.text, finding.advice].join(' ').trim(), unproven };
  }
  const textsOf = (kind: ProofResult['is']) =>
    findings.filter(({ is }) => is === kind).map(({ text }) => text);

  const old = await runOldTests(context);
  if (old.is === 'broken') return { is: 'needs', evidence: old.evidence };
  const lost = await findLostTests(old.context, old.held);
  if (lost.evidence.length > 0) return { is: 'needs', evidence: mergeEvidence(lost.evidence) };

  const found = [...(context.typeEdits.length > 0 ? [ONLY_TYPES] : []), ...textsOf('found')];
  if (old.ran && old.excused.length === 0) found.push('the old tests hold on the new code');
  const summary = found.join('; ') || proof.summary;
  const unproven = textsOf('unproven').join(' ') || null;
  const { added: newTests, edited } = await testsOfChange(context);
  const permissionsUsed = permissionsUsedBy(old.context, edited, [...old.excused, ...lost.excused]);
  const tests = {
    newTests,
    changedTests: [...new Set(edited.map(({ path }) => path))],
    editedTests: withPermission(edited, permissionsUsed),
  };
  return {
    is: 'green',
    proof: { ...proof, ...tests, summary, unproven, permissionsUsed, suppressions: context.suppressions },
    byTests: findings.some(({ byTests }) => byTests),
  };
}

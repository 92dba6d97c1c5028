// All that must be run before a commit may land: the gates, then the proof that its kind asks for.
import type { Evidence, Proof } from '../loop/schema/texts.ts';
import { describeFailure, shareOfGates, signatureOf } from './gates/failure.ts';
import { judge } from './gates/judgement.ts';
import { changeOnParent, type VerificationRequest } from './gates/request.ts';
import { GateRunner } from './gates/runner.ts';
import { mergeEvidence } from './inspect/evidence.ts';
import { permissionsUsedBy } from './proofs/approvals.ts';
import { type ProofContext, parentHidesTestEdits, proofContext } from './proofs/context.ts';
import { findLostTests } from './proofs/lost-tests.ts';
import { compareMigration, isMigration } from './proofs/migration.ts';
import { proveChange } from './proofs/new-tests.ts';
import { runOldTests } from './proofs/old-tests.ts';
import type { RunContext } from './workbench/workbench.ts';

type Verification =
  | { is: 'green'; proof: Proof }
  /** `inCompany`: the change is green on its own base. */
  | { is: 'red'; detail: string; signature: string; inCompany: boolean; passing?: number }
  /** The gates are green, but the proof failed. */
  | { is: 'refused'; detail: string }
  | { is: 'needs'; evidence: Evidence[] };

const NOTHING_FOUND = { unproven: null, changedTests: [], leaveUsed: [], flakes: [] };

export async function verifyCandidate(site: RunContext, request: VerificationRequest): Promise<Verification> {
  await using runner = new GateRunner(site, 'gate');
  const { work, item, checks } = request;
  const inLine = changeOnParent(request, request.candidate, request.parent);
  const alone = request.parent === work.base ? null : changeOnParent(request, work.commit, work.base);

  const judgement = await judge(runner, inLine);
  if (judgement.is === 'red') {
    const { failure } = judgement;
    const inCompany = alone !== null && (await judge(runner, alone)).is === 'green';
    const [detail, signature] = [describeFailure(failure), signatureOf(failure)];
    return { is: 'red', detail, signature, inCompany, passing: shareOfGates(failure, checks) };
  }
  const known = request.proof ?? { summary: 'the gates are green', ...NOTHING_FOUND };
  const proof = { ...known, flakes: [...new Set([...known.flakes, ...judgement.flakes])] };
  if (request.proof || !item) return { is: 'green', proof };

  const trial = await proofContext(runner, inLine, item, judgement.gated);
  const verification = await prove(trial, proof);
  if (!alone || (isProven(verification) && !(await parentHidesTestEdits(trial)))) return verification;

  const own = await judge(runner, alone);
  if (own.is === 'red') return verification;
  return reconcile(verification, await prove(await proofContext(runner, alone, item, own.gated), proof));
}

const isProven = (verification: Verification) => verification.is === 'green' && !verification.proof.unproven;

function spoilt(detail: string): Verification {
  return { is: 'red', detail, signature: 'proof in company', inCompany: true };
}

/** What lies ahead in the line may yet fail to land, so a change is neither blamed nor excused on its account. */
function reconcile(inLine: Verification, alone: Verification): Verification {
  if (alone.is !== 'green') return alone;
  if (inLine.is === 'needs')
    return spoilt(inLine.evidence.map(({ path, why }) => `${path}: ${why}`).join('\n'));
  if (inLine.is !== 'green') return spoilt(inLine.detail);
  const { unproven } = inLine.proof;
  return unproven && isProven(alone) ? spoilt(`Nothing proves it any more. ${unproven}`) : inLine;
}

/** What the next pass can mend comes first, so that the owner is asked only about work that is otherwise sound. */
async function prove(trial: ProofContext, proof: Proof): Promise<Verification> {
  const migration = isMigration(trial) ? await compareMigration(trial) : null;
  if (migration?.is === 'refused') return { is: 'refused', detail: migration.text };
  const change = trial.item.kind === 'change' ? await proveChange(trial) : null;
  if (change?.is === 'refused') return { is: 'refused', detail: change.text };

  const old = await runOldTests(trial);
  if (old.is === 'broken') return { is: 'needs', evidence: old.evidence };
  const lost = await findLostTests(old.trial, old.held);
  if (lost.evidence.length > 0) return { is: 'needs', evidence: mergeEvidence(lost.evidence) };

  const found = [migration, change].flatMap((finding) => (finding?.is === 'found' ? finding.text : []));
  if (old.ran && old.excused.length === 0) found.push('the old tests hold on the new code');
  const summary = found.join('; ') || proof.summary;
  const unproven = change?.is === 'unproven' ? change.text : null;
  const changedTests = trial.testEdits.map(({ path }) => path);
  const leaveUsed = permissionsUsedBy(old.trial, [...old.excused, ...lost.excused]);
  return { is: 'green', proof: { ...proof, summary, unproven, changedTests, leaveUsed } };
}

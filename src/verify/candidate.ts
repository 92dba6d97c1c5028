// All that must be run before a commit may land: the gates, then the proof that its kind asks for.
import type { Permission } from '../loop/leave.ts';
import type { ItemSpec } from '../loop/plan.ts';
import type { Checks, Evidence, Proof } from '../loop/texts.ts';
import { describeFailure, shareOfGates, signatureOf } from './gates/failure.ts';
import { CHECK, failuresOf, subjectOf } from './gates/gate.ts';
import { runHooks } from './gates/hooks.ts';
import { type Judgement, judgeGates, type KnownReds } from './gates/judgement.ts';
import { GateRunner } from './gates/runner.ts';
import { mergeEvidence } from './inspect/evidence.ts';
import { compareMigration, findLostTests } from './proofs/lost-tests.ts';
import { proveChange } from './proofs/new-tests.ts';
import { runOldTests } from './proofs/old-tests.ts';
import { hasLeave, isMigration, leansOnOthers, needOf, openTrial, type Trial } from './proofs/trial.ts';
import type { Site } from './workbench.ts';

type Request = {
  candidate: string;
  parent: string;
  /** The change on its own base. */
  work: { base: string; commit: string };
  /** The old code: the parent, or an older commit for an item that was split. */
  proofBase: string;
  /** Null for a merge, which has only the gates to pass. */
  item: ItemSpec | null;
  checks: Checks;
  /** Differs from `checks` in a migration. */
  parentChecks: Checks;
  /** The gates were inferred from the change's own files. */
  bringsGates?: boolean;
  knownReds: KnownReds;
  permission: Permission;
  /** Given where the change was already proven on another parent. */
  proof: Proof | null;
};

export type Verification =
  | { is: 'green'; proof: Proof }
  /** `inCompany`: the change is green on its own base. */
  | { is: 'red'; detail: string; signature: string; inCompany: boolean; passing?: number }
  /** The gates are green, but the proof failed. */
  | { is: 'refused'; detail: string }
  | { is: 'needs'; evidence: Evidence[] };

export async function verifyCandidate(site: Site, request: Request): Promise<Verification> {
  await using runner = new GateRunner(site, 'gate');
  return await verifyWith(runner, request);
}

async function verifyWith(runner: GateRunner, request: Request): Promise<Verification> {
  const { candidate, parent, work, item, permission } = request;
  const judgement = await judge(runner, request, candidate, parent);
  if (judgement.is === 'red') {
    const inCompany =
      parent !== work.base && (await judge(runner, request, work.commit, work.base)).is === 'green';
    return {
      is: 'red',
      detail: describeFailure(judgement.failure),
      signature: signatureOf(judgement.failure),
      inCompany,
      passing: shareOfGates(judgement.failure, request.checks),
    };
  }

  const { gated, flakes } = judgement;
  const known = request.proof ?? {
    summary: 'the gates are green',
    unproven: null,
    changedTests: [],
    leaveUsed: [],
    flakes: [],
  };
  const proof = { ...known, flakes: [...new Set([...known.flakes, ...flakes])] };
  if (request.proof || !item) return { is: 'green', proof };
  const subjects = {
    subject: subjectOf(candidate, request.checks),
    parent: subjectOf(parent, request.parentChecks),
  };
  const { bringsGates = false } = request;
  const trial = await openTrial({ runner, item, gated, permission, bringsGates, ...subjects }, work);
  const inLine = await prove(trial, request.proofBase, proof);
  if (parent === work.base || (isProven(inLine) && !(await leansOnOthers(trial)))) return inLine;
  const proofBase = request.proofBase === parent ? work.base : request.proofBase;
  return reconcile(
    inLine,
    await verifyWith(runner, { ...request, candidate: work.commit, parent: work.base, proofBase }),
  );
}

const isProven = (verification: Verification) => verification.is === 'green' && !verification.proof.unproven;

/** What lies ahead in the line may yet fail to land, so a change is neither blamed nor excused on its account. */
function reconcile(inLine: Verification, alone: Verification): Verification {
  if (alone.is === 'refused' || alone.is === 'needs') return alone;
  if (alone.is === 'red' || isProven(inLine) || (inLine.is === 'green' && !isProven(alone))) return inLine;
  const detail =
    inLine.is === 'needs'
      ? inLine.evidence.map(({ path, why }) => `${path}: ${why}`).join('\n')
      : inLine.is === 'green'
        ? `Nothing proves it any more. ${inLine.proof.unproven}`
        : inLine.detail;
  return { is: 'red', detail, signature: 'proof in company', inCompany: true };
}

/** The gates, the item's check and the commit hooks. */
async function judge(
  runner: GateRunner,
  request: Request,
  commit: string,
  parent: string,
): Promise<Judgement> {
  const { item, checks, parentChecks, knownReds } = request;
  const subject = subjectOf(commit, checks);
  const judgement = await judgeGates(runner, { subject, parent: subjectOf(parent, parentChecks), knownReds });
  if (judgement.is === 'red' || !item) return judgement;
  if (item.check) {
    const gate = { name: CHECK, command: item.check };
    const result = await runner.result(subject, gate);
    if (!result.green) return { is: 'red', failure: { gate, result, failures: failuresOf(result) } };
    judgement.gated.push({ gate, result });
  }
  const failure = await runHooks(runner, subject, parent);
  return failure ? { is: 'red', failure } : judgement;
}

/** What the next pass can mend comes first, so that the owner is asked only about work that is otherwise sound. */
async function prove(trial: Trial, proofBase: string, proof: Proof): Promise<Verification> {
  const findings: string[] = [];
  let unproven: string | null = null;
  if (isMigration(trial)) {
    const migration = await compareMigration(trial);
    if (migration.is === 'lost') return { is: 'refused', detail: migration.detail };
    findings.push(migration.summary);
  }
  if (trial.item.kind === 'change') {
    const change = await proveChange(trial, proofBase);
    if (change.is === 'refused') return change;
    if (change.is === 'proven') findings.push(change.summary);
    else unproven = change.why;
  }

  const old = await runOldTests(trial);
  if (old.is === 'broken') return { is: 'needs', evidence: old.evidence };
  if (old.ran) findings.push('the old tests hold on the new code');
  const lost = await findLostTests(trial, old.held);
  if (lost.evidence.length > 0) return { is: 'needs', evidence: mergeEvidence(lost.evidence) };

  const waived = trial.testEdits.filter(
    (edit) => (edit.removed.length > 0 || edit.isBinary) && hasLeave(trial, edit),
  );
  const used = [...waived.map((edit) => needOf(trial, edit)), ...lost.leaveUsed];
  return {
    is: 'green',
    proof: {
      ...proof,
      summary: findings.join('; ') || proof.summary,
      unproven,
      changedTests: trial.testEdits.map(({ path }) => path),
      leaveUsed: [...new Map(used.map((need) => [need.path, need])).values()],
    },
  };
}

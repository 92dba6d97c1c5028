// Takes one change through the steps that a loop's item takes. A loop stops at the first fault, and has it fixed. A
// check notes it, sets it aside and goes on, so that one run shows them all.

import { join } from 'node:path';
import { readDerived, writeJson } from '../../home/files.ts';
import { fingerprint } from '../../home/hash.ts';
import { without } from '../../lists.ts';
import { ItemSpec, type Kind } from '../../loop/schema/plan.ts';
import type { Checks, Mutants, Proof } from '../../loop/schema/texts.ts';
import { withMutants } from '../../loop/state/mutants.ts';
import { boundariesOf, coversAll } from '../../loop/state/permissions.ts';
import { treeOf } from '../../repo/commits.ts';
import { changedFiles } from '../../repo/diff.ts';
import { listed, shortId } from '../../text.ts';
import { withCurrentCopy } from '../../verify/canary/records.ts';
import { verifyWith } from '../../verify/candidate.ts';
import { readEdits } from '../../verify/diff/edits.ts';
import { plainMerge } from '../../verify/diff/plain-merge.ts';
import { withQuickGates } from '../../verify/full-gates/items.ts';
import { changeOnParent, subjectOf, type VerificationRequest } from '../../verify/gates/gate.ts';
import { judgeGates } from '../../verify/gates/judgement.ts';
import { mayBuild, suitesAmong } from '../../verify/gates/purpose.ts';
import type { GateRunner } from '../../verify/gates/runner.ts';
import { inspectChange } from '../../verify/inspect/inspection.ts';
import { likelyKind } from '../../verify/likely-kind.ts';
import type { SourceChange } from '../../verify/mutation/changed-code.ts';
import { mutateChange } from '../../verify/precheck.ts';
import { isProgramCode } from '../../verify/project/code-files.ts';
import { testFileMatcher } from '../../verify/project/test-files.ts';
import { NO_CHECK } from '../../verify/proofs/new-tests.ts';
import { subjectForTests } from '../../verify/review/reviewer-tests.ts';
import { treesFolder } from '../../verify/workbench/logs.ts';
import { OVERRULED } from '../review/risks.ts';
import {
  type ChangedPlace,
  type Finding,
  faultFinding,
  permissionFinding,
  survivorFinding,
  textFinding,
} from './findings.ts';
import { BROKEN_ON_BASE, type Commands, redFindings, redsOfParent } from './gates.ts';
import type { Reviewer } from './review.ts';

/** `merged` is the other parent of a merge. `messages` are its author's. */
export type CommitToCheck = {
  commit: string;
  parent: string;
  merged?: string | undefined;
  title: string;
  messages: string;
};

export type Checker = {
  runner: GateRunner;
  commands: Commands;
  kind: Kind | undefined;
  /** How long mutants may take where the gates are quick. */
  mutantsMs: number;
  review: Reviewer | undefined;
  onStep(step: string): void;
};

/** `isLast`: the full gates run too, as they do before a loop's delivery. */
export async function checkChange(checker: Checker, change: CommitToCheck, isLast: boolean) {
  const { runner, commands, onStep } = checker;
  const { commit, parent, title } = change;
  onStep('Inspecting the diff');
  const { item, changed, findings } = await inspect(checker, change);
  const request: VerificationRequest = {
    ...{ candidate: commit, parent, proofBase: parent, work: { base: parent, commit }, ...commands },
    ...{ item: change.merged ? null : item, knownReds: {}, proof: null, skipsExamples: true },
    permission: { permissions: [], approved: [] },
  };
  onStep('Running the gates');
  const { knownReds, broken, gatesMs } = await redsOfParent(runner, changeOnParent(request, commit, parent));
  onStep('Proving the change');
  const verified = await verify(runner, { ...request, knownReds }, { changed, broken });
  findings.push(...verified.findings);

  let { proof } = verified;
  const notes = Object.entries(knownReds).flatMap(([gate, tests]) =>
    tests.length > 0
      ? `Red on the base too, in the gate "${gate}", and so not counted: ${listed(tests, 5)}`
      : [],
  );
  notes.push(...verified.notes);
  if (proof && request.item) {
    onStep('Trying mutants');
    let mutants = await mutantsOf(checker, verified.request, item.kind);
    if (checker.review) {
      onStep('Reviewing');
      const verdict = await checker.review({ ...change, item, mutants, checks: verified.request.checks });
      if (verdict.is === 'approved') {
        mutants = verdict.mutants ?? mutants;
        proof = { ...proof, summary: `${proof.summary}; the reviewer approves` };
      } else if (verdict.is === 'unfounded') notes.push(OVERRULED);
      else findings.push(textFinding('refused', 'review', verdict.detail, changed));
    }
    const unpinned = mutants.unproven && textFinding('unproven', 'mutants', mutants.unproven, changed);
    // It is no news that tests do not pin a file that they do not run.
    const unrun = findings.flatMap(({ step, files }) => (step === 'canary' ? files : []));
    if (unpinned && without(unpinned.files, unrun).length > 0) findings.push(unpinned);
    findings.push(...mutants.survivors.filter(({ excuse }) => !excuse).map(survivorFinding));
    proof = withMutants(proof, mutants);
  }
  if (proof && isLast && commands.checks.fullGates) {
    onStep('Running the full gates');
    const whole = changeOnParent(request, commit, parent);
    const [subject, before] = [
      subjectForTests(commit, commands.checks),
      subjectForTests(parent, commands.parentChecks),
    ];
    const full = subject.gates.filter(({ isFull }) => isFull);
    const judged = await judgeGates(runner, { ...whole, subject, parent: before }, full);
    if (judged.is === 'red')
      findings.push(...(await redFindings(runner.context, commit, judged.failure, changed)));
    else proof = { ...proof, gates: [...(proof.gates ?? []), ...full.map(({ name }) => name)] };
  }
  if (proof?.flakes.length) notes.push(`Flaky with or without the change: ${listed(proof.flakes, 5)}`);
  for (const { path, line, text } of proof?.suppressions ?? [])
    notes.push(`${path}:${line} silences a checker: ${text}`);
  const kind = change.merged ? ('merge' as const) : item.kind;
  return {
    commit,
    parent,
    title,
    kind,
    green: proof?.gates ?? [],
    gatesMs,
    proof: proof?.summary ?? null,
    notes,
    findings,
  };
}

async function inspect({ runner, commands, kind }: Checker, change: CommitToCheck) {
  const { repo, settings } = runner.context;
  const { commit, parent, merged } = change;
  const merge = merged ? await plainMerge(repo, { base: parent, commit }, merged) : null;
  const diff = { repo, base: merge?.commit ?? parent, commit, isTest: testFileMatcher(settings.tests) };
  async function inspectAs(kind: Kind) {
    const item = ItemSpec.parse({ id: shortId(commit), title: change.title, kind });
    const request = { base: diff.base, commit, item, settings, checks: commands.checks, mayBeEmpty: true };
    return { item, ...(await inspectChange(repo, request)) };
  }
  const [changed, likely] = await Promise.all([placesIn(diff), merge ? 'chore' : (kind ?? likelyKind(diff))]);
  let inspected = await inspectAs(likely);
  if (!kind && likely === 'test' && inspected.faults.length > 0) {
    // It does more than add tests if another kind has fewer faults.
    const other = await inspectAs('chore');
    if (other.faults.length < inspected.faults.length) inspected = other;
  }
  const findings = [
    ...[...(merge?.unresolved ?? []), ...inspected.faults].map((fault) => faultFinding(fault, changed)),
    ...inspected.evidence.map((evidence) => permissionFinding(evidence, 'inspection')),
  ];
  return { item: inspected.item, changed, findings };
}

async function placesIn({ repo, base, commit, isTest }: SourceChange): Promise<ChangedPlace[]> {
  const places: ChangedPlace[] = [];
  for await (const edit of readEdits(repo, await changedFiles(repo, base, commit))) {
    const { path, mode, oldMode, added, removed } = edit;
    const line = (added.find(({ text }) => text.trim()) ?? removed[0])?.number ?? null;
    places.push({ path, line, isProgram: isProgramCode({ path, mode: mode || oldMode }, isTest) });
  }
  return places;
}

const withoutGate = (checks: Checks, name: string): Checks => ({
  ...checks,
  gates: Object.fromEntries(Object.entries(checks.gates).filter(([other]) => other !== name)),
});

type Verified = { findings: Finding[]; proof: Proof | null; request: VerificationRequest; notes: string[] };

/** Each round sets one fault aside. Gate results are stored, so a later round runs only what is new to it. */
async function verify(
  runner: GateRunner,
  given: VerificationRequest,
  known: { changed: ChangedPlace[]; broken: string[] },
): Promise<Verified> {
  const { changed, broken } = known;
  const findings: Finding[] = [];
  const notes: string[] = [];
  for (let request = given; ; ) {
    const verification = await verifyWith(runner, request);
    const stop = { findings, notes, proof: null, request };
    switch (verification.is) {
      case 'green': {
        const { proof } = verification;
        const { unseen = '' } = proof;
        const unproven = request.mayLandUnproven ? '' : proof.unproven?.replace(unseen, '').trim();
        if (unproven)
          findings.push(textFinding('unproven', 'proof', unproven.replace(NO_CHECK, ''), changed));
        if (unseen) findings.push(textFinding('unproven', 'canary', unseen, changed));
        return { ...stop, proof };
      }
      case 'refused':
        findings.push(textFinding('refused', 'proof', verification.detail, changed));
        if (!verification.unproven || request.mayLandUnproven) return stop;
        request = { ...request, mayLandUnproven: true };
        break;
      case 'needs': {
        const { permissions } = request.permission;
        const wanted = boundariesOf(verification.evidence);
        findings.push(...verification.evidence.map((evidence) => permissionFinding(evidence, 'proof')));
        if (coversAll(permissions, wanted)) return stop;
        request = { ...request, permission: { permissions: [...permissions, ...wanted], approved: [] } };
        break;
      }
      case 'red': {
        const { failure } = verification;
        if (!failure) throw new Error(verification.detail);
        const { gate, result } = failure;
        const { checks, parentChecks, candidate } = request;
        const suites = suitesAmong(runner.context.repo.loopId, subjectOf(candidate, checks).gates);
        const isNeeded = mayBuild(gate) || gate.isFull || suites.some(({ name }) => name === gate.name);
        const ends = isNeeded || suites.length === 0 || result.end === 'setup';
        const wasBroken = broken.includes(gate.name);
        const noted = wasBroken ? { ...failure, note: BROKEN_ON_BASE } : failure;
        if (wasBroken && !ends)
          notes.push(`The gate "${gate.name}" fails on the base too, and so is not counted.`);
        else findings.push(...(await redFindings(runner.context, candidate, noted, changed)));
        if (ends) return stop;
        request = {
          ...request,
          checks: withoutGate(checks, gate.name),
          parentChecks: withoutGate(parentChecks, gate.name),
        };
      }
    }
  }
}

/** Stored beside the tree's gate results, since a stop hook checks the same tree again and again. */
async function mutantsOf(
  { runner, mutantsMs }: Checker,
  given: VerificationRequest,
  kind: Kind,
): Promise<Mutants> {
  const { repo, settings } = runner.context;
  const request = { ...given, checks: withCurrentCopy(repo.loopId, given.checks) };
  const key = fingerprint([request.parent, request.checks, request.knownReds, settings, kind, mutantsMs]);
  const file = join(treesFolder(repo.loopId), await treeOf(repo, request.candidate), `mutants-${key}.json`);
  const stored = await readDerived<Mutants>(file);
  if (stored) return stored;
  const mutants = await mutateChange(runner, await withQuickGates(runner, request), {
    kind,
    leastMs: mutantsMs,
  });
  if (mutants.killed + mutants.survivors.length > 0) await writeJson(file, mutants);
  return mutants;
}

// New tests on old code: the proof that a change does something, and that its tests would notice if it stopped.
import { overlay } from '../../repo/commits.ts';
import { changedFiles, type FileChange } from '../../repo/diff.ts';
import { isBuildFile } from '../build-files.ts';
import { flakyAmong, knownFlakes, recordFlakes } from '../gates/flakes.ts';
import { CHECK, failuresOf, type Subject, WHOLE_GATE } from '../gates/gate.ts';
import type { Gated } from '../gates/judgement.ts';
import { GateRunner } from '../gates/runner.ts';
import { among, listed, namesOf, without } from '../reports/report.ts';
import { buildsProject } from '../workbench.ts';
import { pathsOf, runsTests, type Trial } from './trial.ts';

type Outcome =
  { is: 'proven'; summary: string } | { is: 'unproven'; why: string } | { is: 'refused'; detail: string };

export async function proveChange(trial: Trial, proofBase: string): Promise<Outcome> {
  const { runner, subject, isTest } = trial;
  const { repo } = runner.site;
  const changes = await changedFiles(repo, proofBase, subject.commit);
  const tests = changes.filter(({ path }) => isTest(path));
  const builds = changes.filter(({ path }) => !isTest(path) && isBuildFile(path));
  const written = tests.filter(({ blob, oldBlob }) => blob !== '' && blob !== oldBlob);
  const check = trial.gated.filter(({ gate }) => gate.name === CHECK);
  const gates = trial.gated.filter(({ gate }) => gate.name !== CHECK);
  // A gate that names its tests gives the better proof.
  const testers = gates.filter(runsTests).sort((a, b) => Number(!a.result.report) - Number(!b.result.report));

  const oldCodeWith = async (files: FileChange[]): Promise<Subject> => ({
    ...subject,
    commit:
      files.length > 0
        ? await overlay(repo, { onto: proofBase, from: subject.commit, paths: pathsOf(files) })
        : proofBase,
  });
  const tryOn = async (old: Subject, gated: Gated[]): Promise<string | null> => {
    for (const one of gated) {
      const summary = await failsOn(trial, old, one, old.commit === proofBase);
      if (summary) return summary;
    }
    return null;
  };

  let summary: string | null = null;
  if (written.length > 0) {
    const old = await oldCodeWith(trial.bringsGates ? [...tests, ...builds] : tests);
    const all = [...check, ...testers];
    const tryNewTests = async (attempt: typeof tryOn) =>
      (await attempt(old, all)) ??
      // A new test may run only once a build file lists it. But a build file may also be the fix, so this comes second.
      (builds.length > 0
        ? attempt(await oldCodeWith([...tests, ...builds]), await mayHaveMissedTests(trial, old, all))
        : null);
    summary = await tryNewTests(tryOn);
    // A build tool does not notice that a file is gone, and runs what it built from the new code.
    if (!summary && changes.some(({ status, path }) => status !== 'modified' && !isTest(path))) {
      await using fresh = new GateRunner(runner.site, 'fresh');
      summary = await tryNewTests(async (at, gated) => {
        for (const { gate } of gated) await runner.store(at, gate, await fresh.rerun(at, gate));
        return tryOn(at, gated);
      });
    }
  }
  // A change is also proven by anything else that was red before it.
  const standing = trial.bringsGates ? [] : gates;
  const untried = written.length > 0 ? standing.filter((one) => !runsTests(one)) : [...check, ...standing];
  summary ??= await tryOn(await oldCodeWith([]), untried);
  if (summary) return { is: 'proven', summary };

  if (check.length === 0 && written.length === 0) {
    return { is: 'unproven', why: 'It adds or changes no test file, and the item has no check.' };
  }
  if (check.length + testers.length === 0) return { is: 'unproven', why: 'No gate runs its tests.' };
  for (const one of [...check, ...testers]) {
    if (await addsOnlySkippedTests(trial, one))
      return { is: 'unproven', why: 'Its new tests are skipped here.' };
  }
  const passing = [
    ...(written.length > 0
      ? [`The new or changed tests (${listed(written.map(({ path }) => path))}) pass on the old code too.`]
      : []),
    ...check.map(({ gate }) => `The item's check (${gate.command}) passes on the old code too.`),
  ];
  const advice =
    'So nothing shows that the change works. Add a test that fails without it, in a file that a gate runs.';
  return { is: 'refused', detail: [...passing, advice].join(' ') };
}

async function addsOnlySkippedTests({ runner, parent }: Trial, { gate, result }: Gated): Promise<boolean> {
  const skipped = namesOf(result.report, 'skipped');
  if (skipped.length === 0) return false;
  const added = without(namesOf(result.report), namesOf((await runner.result(parent, gate)).report));
  return added.length > 0 && without(added, skipped).length === 0;
}

async function mayHaveMissedTests({ runner }: Trial, old: Subject, gated: Gated[]): Promise<Gated[]> {
  const unsure: Gated[] = [];
  for (const one of gated) {
    const { report } = await runner.result(old, one.gate);
    if (!report || without(namesOf(one.result.report), namesOf(report)).length > 0) unsure.push(one);
  }
  return unsure;
}

/** Says how a gate fails on the old code where it does not on the new, or gives null. */
async function failsOn(
  trial: Trial,
  old: Subject,
  { gate, result }: Gated,
  untouched: boolean,
): Promise<string | null> {
  const { runner } = trial;
  const { repo } = runner.site;
  const before = await runner.result(old, gate);
  // Unless set-up compiles the new tests, its failure is a registry's doing.
  if (before.end === 'setup' && (untouched || !buildsProject(old.setup ?? ''))) return null;
  const stillSkipped = namesOf(result.report, 'skipped');
  let mended = without(failuresOf(before), [...failuresOf(result), ...stillSkipped]);
  // A test that never runs shows nothing by failing to import the new code.
  if (mended.length > 0 && !untouched && (await addsOnlySkippedTests(trial, { gate, result }))) {
    mended = among(mended, namesOf(result.report, 'passed'));
  }
  if (mended.length === 0) return null;
  const flakes = await knownFlakes(repo, gate, old.commit);
  if (untouched && gate.name !== CHECK && before.end === 'exit') {
    // A flake that happened to fail last time must not pass for a red that was mended.
    const found = flakyAmong([before, await runner.rerun(old, gate)]);
    await recordFlakes(repo, { gate: gate.name, tests: found, commit: old.commit });
    flakes.push(...found);
  }
  // A whole gate that is flaky may also fail for good reason, which a second failure shows well enough.
  const isFlaky = async (name: string) =>
    flakes.includes(name) && (name !== WHOLE_GATE || untouched || (await runner.rerun(old, gate)).green);
  const proving: string[] = [];
  for (const name of mended) if (!(await isFlaky(name))) proving.push(name);
  if (proving.length === 0) return null;

  if (gate.name === CHECK) return "the item's check fails on the old code";
  if (proving.includes(WHOLE_GATE)) {
    return untouched
      ? `the gate "${gate.name}" turned green`
      : `with the new tests, the gate "${gate.name}" fails on the old code`;
  }
  return `${proving.length === 1 ? '1 test fails' : `${proving.length} tests fail`} on the old code: ${listed(proving, 3)}`;
}

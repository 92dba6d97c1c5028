// What the owner has allowed a change to do to existing tests, and how to ask for more.

import type { Violation } from '../../loop/schema/plan.ts';
import type { Evidence } from '../../loop/schema/texts.ts';
import { permits } from '../../loop/state/permissions.ts';
import { quote } from '../inspect/evidence.ts';
import { isAsShown, shownTests, type TestSource } from '../inspect/test-lookup.ts';
import type { ProofContext } from './context.ts';

function withOwnVersion({ own }: ProofContext, home: TestSource): TestSource {
  return { ...home, blob: own.get(home.path)?.blob ?? home.blob };
}

/** A moved file answers to the place that it came from, or a move into a sign-off's boundary would free any test. */
function violationOf(trial: ProofContext, home: TestSource): Violation {
  return { rule: 'tests', path: home.oldPath, version: withOwnVersion(trial, home).blob };
}

function approvalsOf({ permission }: ProofContext, { path, oldPath }: TestSource): Violation[] {
  return permission.approved.filter((need) => need.rule === 'tests' && [path, oldPath].includes(need.path));
}

/** For the whole file: from a sign-off, or from a question about this version that named no tests. */
export function mayChangeFile(trial: ProofContext, home: TestSource): boolean {
  const need = violationOf(trial, home);
  const coversFile = ({ version, tests }: Violation) => version === need.version && !tests;
  return approvalsOf(trial, home).some(coversFile) || permits({ ...trial.permission, approved: [] }, need);
}

/** For one test. An approval holds while that test stays as it was shown, whatever else the file gains. */
export function mayChangeTest(trial: ProofContext, home: TestSource, test: string): boolean {
  const shown = approvalsOf(trial, home).flatMap(({ tests = [] }) => tests);
  return mayChangeFile(trial, home) || isAsShown(withOwnVersion(trial, home), test, shown);
}

/** For when the tests of a file cannot be told apart: each approval then covers the version that it was given for. */
export function byWholeFiles(trial: ProofContext): ProofContext {
  const { permissions: leave, approved } = trial.permission;
  const files = approved.map((need) => ({ ...need, tests: undefined }));
  return { ...trial, permission: { permissions: leave, approved: [...approved, ...files] } };
}

export function evidenceFor(
  trial: ProofContext,
  home: TestSource,
  tests: string[],
  why: string,
  lines: string,
): Evidence {
  return {
    ...violationOf(trial, home),
    tests: shownTests(withOwnVersion(trial, home), tests),
    why: quote(why),
    lines,
  };
}

/** The files that were rewritten under leave, and those with a test that was `excused`. */
export function permissionsUsedBy(trial: ProofContext, excused: TestSource[]): Violation[] {
  const rewritten = trial.testEdits.filter(({ removed, isBinary }) => removed.length > 0 || isBinary);
  const homes = [...rewritten.filter((edit) => mayChangeFile(trial, edit)), ...excused];
  return [...new Map(homes.map((home) => [home.oldPath, violationOf(trial, home)])).values()];
}

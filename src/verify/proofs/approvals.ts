// What the owner has allowed a change to do to existing tests, and how to ask for more.

import type { Violation } from '../../loop/schema/plan.ts';
import type { Evidence } from '../../loop/schema/texts.ts';
import { permits } from '../../loop/state/permissions.ts';
import { quote } from '../inspect/evidence.ts';
import { isAsShown, shownTests, type TestSource } from '../inspect/test-lookup.ts';
import type { ProofContext } from './context.ts';

function withOwnVersion({ own }: ProofContext, source: TestSource): TestSource {
  return { ...source, blob: own.get(source.path)?.blob ?? source.blob };
}

/** Uses a moved file's old path. Otherwise, moving any test into a sign-off's boundary would permit changing it. */
function violationOf(context: ProofContext, source: TestSource): Violation {
  return { rule: 'tests', path: source.oldPath, version: withOwnVersion(context, source).blob };
}

function approvalsOf({ permission }: ProofContext, { path, oldPath }: TestSource): Violation[] {
  return permission.approved.filter(
    (violation) => violation.rule === 'tests' && [path, oldPath].includes(violation.path),
  );
}

/** Whether the whole file may change: by a sign-off, or by an approval of this version that named no tests. */
export function mayChangeFile(context: ProofContext, source: TestSource): boolean {
  const violation = violationOf(context, source);
  const coversFile = ({ version, tests }: Violation) => version === violation.version && !tests;
  return (
    approvalsOf(context, source).some(coversFile) ||
    permits({ ...context.permission, approved: [] }, violation)
  );
}

/** Whether one test may change. An approval holds while that test stays as it was shown, whatever else the file gains. */
export function mayChangeTest(context: ProofContext, source: TestSource, test: string): boolean {
  const shown = approvalsOf(context, source).flatMap(({ tests = [] }) => tests);
  return mayChangeFile(context, source) || isAsShown(withOwnVersion(context, source), test, shown);
}

/** For when the tests of a file cannot be told apart: each approval then covers the version that it was given for. */
export function byWholeFiles(context: ProofContext): ProofContext {
  const { approved } = context.permission;
  const files = approved.map((violation) => ({ ...violation, tests: undefined }));
  return { ...context, permission: { ...context.permission, approved: [...approved, ...files] } };
}

export function evidenceFor(
  context: ProofContext,
  source: TestSource,
  tests: string[],
  why: string,
  lines: string,
): Evidence {
  return {
    ...violationOf(context, source),
    tests: shownTests(withOwnVersion(context, source), tests),
    why: quote(why),
    lines,
  };
}

/** The files that were rewritten with permission, and those with a test that was `excused`. */
export function permissionsUsedBy(context: ProofContext, excused: TestSource[]): Violation[] {
  const rewritten = context.testEdits.filter(({ removed, isBinary }) => removed.length > 0 || isBinary);
  const sources = [...rewritten.filter((edit) => mayChangeFile(context, edit)), ...excused];
  return [...new Map(sources.map((source) => [source.oldPath, violationOf(context, source)])).values()];
}

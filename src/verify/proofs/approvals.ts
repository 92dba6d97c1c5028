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

function approvalsOf({ permission }: ProofContext, source: TestSource): Violation[] {
  const paths = [source.path, source.oldPath];
  return permission.approved.filter(({ rule, path }) => rule === 'tests' && paths.includes(path));
}

/** Whether the whole file may change: by a sign-off, or by an approval of this version that named no tests. */
export function mayChangeFile(context: ProofContext, source: TestSource): boolean {
  const violation = violationOf(context, source);
  const coversFile = ({ version, tests }: Violation) => version === violation.version && !tests;
  const isSignedOff = permits({ ...context.permission, approved: [] }, violation);
  return isSignedOff || approvalsOf(context, source).some(coversFile);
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

type Harm = { tests: string[]; why: string; lines: string };

export function evidenceFor(context: ProofContext, source: TestSource, harm: Harm): Evidence {
  const shown = shownTests(withOwnVersion(context, source), harm.tests);
  return { ...violationOf(context, source), tests: shown, why: quote(harm.why), lines: harm.lines };
}

/** The files whose tests were `edited` with permission, and those with a test that was `excused`. */
export function permissionsUsedBy(
  context: ProofContext,
  edited: { oldPath: string }[],
  excused: TestSource[],
): Violation[] {
  const paths = new Set(edited.map(({ oldPath }) => oldPath));
  const rewritten = context.testEdits.filter(
    (edit) => paths.has(edit.oldPath) && mayChangeFile(context, edit),
  );
  const sources = [...rewritten, ...excused];
  return [...new Map(sources.map((source) => [source.oldPath, violationOf(context, source)])).values()];
}

// What the owner has allowed a change to do to existing tests, and how to ask for more.

import type { Violation } from '../../loop/schema/plan.ts';
import type { Evidence } from '../../loop/schema/texts.ts';
import { permits } from '../../loop/state/permissions.ts';
import { quote } from '../inspect/evidence.ts';
import { type Home, isAsShown, shownTests } from '../test-texts.ts';
import type { Trial } from './trial.ts';

function asOwn({ own }: Trial, home: Home): Home {
  return { ...home, blob: own.get(home.path)?.blob ?? home.blob };
}

/** A moved file answers to the place that it came from, or a move into a sign-off's boundary would free any test. */
function needOf(trial: Trial, home: Home): Violation {
  return { rule: 'tests', path: home.oldPath, version: asOwn(trial, home).blob };
}

function approvalsOf({ permission }: Trial, { path, oldPath }: Home): Violation[] {
  return permission.approved.filter((need) => need.rule === 'tests' && [path, oldPath].includes(need.path));
}

/** For the whole file: from a sign-off, or from a question about this version that named no tests. */
export function hasLeave(trial: Trial, home: Home): boolean {
  const need = needOf(trial, home);
  const coversFile = ({ version, tests }: Violation) => version === need.version && !tests;
  return approvalsOf(trial, home).some(coversFile) || permits({ ...trial.permission, approved: [] }, need);
}

/** For one test. An approval holds while that test stays as it was shown, whatever else the file gains. */
export function hasLeaveFor(trial: Trial, home: Home, test: string): boolean {
  const shown = approvalsOf(trial, home).flatMap(({ tests = [] }) => tests);
  return hasLeave(trial, home) || isAsShown(asOwn(trial, home), test, shown);
}

/** For when the tests of a file cannot be told apart: each approval then covers the version that it was given for. */
export function byWholeFiles(trial: Trial): Trial {
  const { permissions: leave, approved } = trial.permission;
  const files = approved.map((need) => ({ ...need, tests: undefined }));
  return { ...trial, permission: { permissions: leave, approved: [...approved, ...files] } };
}

export function evidenceFor(trial: Trial, home: Home, tests: string[], why: string, lines: string): Evidence {
  return { ...needOf(trial, home), tests: shownTests(asOwn(trial, home), tests), why: quote(why), lines };
}

/** The files that were rewritten under leave, and those with a test that was `excused`. */
export function leaveUsedBy(trial: Trial, excused: Home[]): Violation[] {
  const rewritten = trial.testEdits.filter(({ removed, isBinary }) => removed.length > 0 || isBinary);
  const homes = [...rewritten.filter((edit) => hasLeave(trial, edit)), ...excused];
  return [...new Map(homes.map((home) => [home.oldPath, needOf(trial, home)])).values()];
}

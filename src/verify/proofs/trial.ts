import { type Permission, permits } from '../../loop/leave.ts';
import type { ItemSpec, Need } from '../../loop/plan.ts';
import type { Evidence } from '../../loop/texts.ts';
import { changedFiles, type FileChange } from '../../repo/diff.ts';
import { onlyLints, type Subject } from '../gates/gate.ts';
import type { Gated } from '../gates/judgement.ts';
import type { GateRunner } from '../gates/runner.ts';
import { type Edit, readEdits } from '../inspect/edits.ts';
import { evidenceOf, showEdit } from '../inspect/evidence.ts';
import { ownName } from '../reports/report.ts';
import { testFileMatcher } from '../test-files.ts';

/** A candidate whose gates are green, with all that its proofs need. */
export type Trial = {
  runner: GateRunner;
  item: ItemSpec;
  subject: Subject;
  parent: Subject;
  gated: Gated[];
  permission: Permission;
  /** The gates were inferred from the change's own files, and cannot so much as start without them. */
  bringsGates: boolean;
  isTest(path: string): boolean;
  /** From the parent to the candidate. */
  changes: FileChange[];
  /** The existing tests and fixtures that the candidate edits, moves or removes. */
  testEdits: Edit[];
  /** The change on its own base, by path. Leave is given for these versions, which no rebase alters. */
  own: Map<string, FileChange>;
};

/** Runners load these unasked, so a new one changes what the existing tests do. */
const REACHES_OLD_TESTS = /(^|\/)(conftest\.py$|__mocks__\/)/;

export async function openTrial(
  facts: Omit<Trial, 'isTest' | 'changes' | 'testEdits' | 'own'>,
  work: { base: string; commit: string },
): Promise<Trial> {
  const { repo, settings } = facts.runner.site;
  const isTest = testFileMatcher(settings.tests);
  const changes = await changedFiles(repo, facts.parent.commit, facts.subject.commit);
  const edited = changes.filter(
    ({ status, oldPath }) => isTest(oldPath) && (status !== 'added' || REACHES_OLD_TESTS.test(oldPath)),
  );
  const testEdits: Edit[] = [];
  for await (const edit of readEdits(repo, edited)) testEdits.push(edit);
  const own = new Map(
    (await changedFiles(repo, work.base, work.commit)).map((change) => [change.path, change]),
  );
  return { ...facts, isTest, changes, testEdits, own };
}

/** Whether the parent already holds some of the change's own rewriting of tests, which this trial then cannot see. */
export async function leansOnOthers({ runner, own, testEdits, isTest }: Trial): Promise<boolean> {
  const seen = new Map(testEdits.map((edit) => [edit.path, edit]));
  const shifted = [...own.values()].filter(
    ({ status, path, oldPath, oldBlob }) =>
      status !== 'added' && isTest(oldPath) && seen.get(path)?.oldBlob !== oldBlob,
  );
  for await (const { path, removed } of readEdits(runner.site.repo, shifted)) {
    if ((seen.get(path)?.removed.length ?? -1) < removed.length) return true;
  }
  return false;
}

export function pathsOf(changes: FileChange[]): string[] {
  return [...new Set(changes.flatMap(({ path, oldPath }) => [oldPath, path]))];
}

export function runsTests({ gate, result }: Gated): boolean {
  return result.report !== null || !onlyLints(gate);
}

export function isMigration({ subject, parent }: Trial): boolean {
  return parent.gates.some((old) =>
    subject.gates.some(({ name, command }) => name === old.name && command !== old.command),
  );
}

/** A moved file answers to the place that it came from, or a move into a sign-off's boundary would free any test. */
export function needOf(
  { own }: Trial,
  { path, oldPath, blob }: Pick<FileChange, 'path' | 'oldPath' | 'blob'>,
): Need {
  return { rule: 'tests', path: oldPath, version: own.get(path)?.blob ?? blob };
}

export function hasLeave(trial: Trial, change: Pick<FileChange, 'path' | 'oldPath' | 'blob'>): boolean {
  const need = needOf(trial, change);
  return (
    permits(trial.permission, need) ||
    permits({ ...trial.permission, leave: [] }, { ...need, path: change.path })
  );
}

export function evidenceFor(trial: Trial, edit: Edit, why: string): Evidence {
  const { path, version } = needOf(trial, edit);
  return evidenceOf('tests', { path, blob: version }, why, showEdit(edit));
}

/** Whether a file's text defines a test, going by its name without parameters, or the test is named after the file. */
export function houses(file: { path: string; text: string }, test: string): boolean {
  const name = ownName(test)
    .replace(/\[.*\]$/s, '')
    .replace(/^((?:Test|Fuzz|Example)\w*)\/.*/s, '$1');
  const escaped = name.replace(/[^\w\s]/g, '\\$&');
  const stem = /(?:^|\/)([^/.]{3,})[^/]*$/.exec(file.path)?.[1];
  return (
    new RegExp(`(?<!\\w)${escaped}(?!\\w)`).test(file.text) ||
    test.includes(file.path) ||
    ownName(test)
      .split(/[^\w-]+/)
      .some((word) => word === stem)
  );
}

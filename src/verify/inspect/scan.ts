import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { Settings } from '../../loop/schema/settings.ts';
import type { Checks, Evidence } from '../../loop/schema/texts.ts';
import type { FileChange } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { holdsRunnerSettings } from '../project/runner-settings.ts';
import { type IsTest, isTestCode, roleOf } from '../project/test-files.ts';
import { languageOf } from '../syntax/tree.ts';
import { declaresDependencies } from './dependencies.ts';
import { type Edit, readEdits } from './edits.ts';
import { evidenceOf, showLines } from './evidence.ts';
import { disabledAssertions, oversized, protectedRule } from './file-rules.ts';
import { secretsIn } from './secrets.ts';
import { readTestFile, type TestFile } from './test-changes.ts';
import { type Gaps, gapsIn, parentsIn } from './unfinished-code.ts';

export type InspectionRequest = {
  base: string;
  commit: string;
  item: ItemSpec;
  settings: Settings;
  checks: Checks;
};

/** The change under inspection. */
export type Change = InspectionRequest & { repo: Repository; files: FileChange[]; isTest: IsTest };

export const holdsSettings = (path: string) => declaresDependencies(path) || holdsRunnerSettings(path);

/** Reads each changed file once, and keeps only what the rules that span files will need. */
export async function scanChange({ repo, files, isTest, settings }: Change) {
  const protectedEvidence = protectedRule(settings.protect);
  const evidence: Evidence[] = [];
  const gaps: Gaps[] = [];
  const secrets: { value: string; evidence: Evidence }[] = [];
  const oldSecrets = new Set<string>();
  const parents = new Set<string>();
  const testFiles: TestFile[] = [];
  const settingFiles: Edit[] = [];
  const inlineTests = new Set<string>();

  for await (const edit of readEdits(repo, files)) {
    const { path, oldPath } = edit;
    const role = roleOf(path, isTest);
    const isOwnCode = role === 'source' || role === 'test';
    evidence.push(...protectedEvidence(edit), ...oversized(edit));
    if (isOwnCode) evidence.push(...disabledAssertions(edit));
    gaps.push(await gapsIn(edit, role));
    for (const { value } of secretsIn(edit.removed, false)) oldSecrets.add(value);
    for (const { kind, value, line } of secretsIn(edit.added, isTest(path))) {
      const why = `adds what looks like ${kind}`;
      secrets.push({ value, evidence: evidenceOf('secrets', edit, why, showLines([], [line])) });
    }
    if (languageOf(path)) for (const name of parentsIn(edit.after)) parents.add(name);
    if (role === 'test' || isTestCode(oldPath, isTest)) testFiles.push(await readTestFile(edit, isTest));
    else if (isTest(path)) testFiles.push({ edit, was: null, is: null });
    else if (addsOnlyRustTests(edit)) inlineTests.add(path);
    const counts = isOwnCode || path.includes('node_modules/.bin/');
    if (counts && [path, oldPath].some(holdsSettings)) settingFiles.push(edit);
  }
  const newSecrets = secrets.flatMap(({ value, evidence }) => (oldSecrets.has(value) ? [] : evidence));
  return { evidence, gaps, newSecrets, parents, testFiles, settingFiles, inlineTests };
}

export type ChangeScan = Awaited<ReturnType<typeof scanChange>>;

/** Rust keeps unit tests at the foot of the file that they test. */
function addsOnlyRustTests({ path, after, added, removed }: Edit): boolean {
  if (!path.endsWith('.rs') || removed.length > 0) return false;
  const start = after.split('\n').findIndex((line) => line.startsWith('#[cfg(test)]'));
  return start >= 0 && added.every(({ number, text }) => number > start || !text.trim());
}

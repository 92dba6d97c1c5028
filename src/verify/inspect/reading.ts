import type { Settings } from '../../loop/settings.ts';
import type { Evidence } from '../../loop/texts.ts';
import { isManifest } from './dependencies.ts';
import { type Edit, LARGEST_READ, readEdits } from './edits.ts';
import { evidenceOf } from './evidence.ts';
import { disarmedAssertions } from './gates/disarming.ts';
import { holdsRunnerSettings } from './gates/runner-settings.ts';
import { type Gap, gapsIn, parentsIn } from './hollow-code.ts';
import { placeOf } from './places.ts';
import { protectedRule } from './protected.ts';
import { type Secret, secretsIn } from './secrets.ts';
import type { Subject } from './subject.ts';
import { languageOf } from './syntax/tree.ts';
import { readTestFile, type TestFile } from './test-changes.ts';

const LARGEST_BINARY = 1_000_000;

function sizeEvidence(edit: Edit): Evidence[] {
  if (edit.blob === edit.oldBlob || edit.size <= (edit.isBinary ? LARGEST_BINARY : LARGEST_READ)) return [];
  const what = edit.isBinary ? 'a large binary file' : 'a file too large to inspect';
  return [evidenceOf('binaries', edit, `commits ${what}`, `${(edit.size / 1e6).toFixed(1)} MB`)];
}

/** Reads each changed file once, and keeps only what the rules that span files will need. */
export async function readChange({ repo, changes, isTest }: Subject, settings: Settings) {
  const protectedEvidence = protectedRule(settings.protect);
  const evidence: Evidence[][] = [];
  const gaps: { before: Gap[]; after: Gap[] }[] = [];
  const secrets: { file: { path: string; blob: string }; added: Secret[]; removed: Secret[] }[] = [];
  const parents = new Set<string>();
  const testFiles: TestFile[] = [];
  const settingFiles: Edit[] = [];
  const inlineTests = new Set<string>();
  const isTestCode = (path: string) => placeOf(path, isTest) === 'test';

  for await (const edit of readEdits(repo, changes)) {
    const { path, blob, oldPath } = edit;
    const place = placeOf(path, isTest);
    evidence.push(protectedEvidence(edit), sizeEvidence(edit));
    if (place === 'source' || place === 'test') evidence.push(disarmedAssertions(edit));
    gaps.push(await gapsIn(edit, place));
    secrets.push({
      file: { path, blob },
      added: secretsIn(edit.added, isTest(path)),
      removed: secretsIn(edit.removed, false),
    });
    if (languageOf(path)) for (const name of parentsIn(edit.after)) parents.add(name);
    if (isTestCode(path) || isTestCode(oldPath)) testFiles.push(await readTestFile(edit, isTestCode));
    else if (isTest(path)) testFiles.push({ edit, was: null, is: null });
    else if (addsOnlyRustTests(edit)) inlineTests.add(path);
    const counts = place === 'source' || place === 'test' || path.includes('node_modules/.bin/');
    if (counts && [path, oldPath].some((end) => isManifest(end) || holdsRunnerSettings(end)))
      settingFiles.push(edit);
  }
  return { evidence: evidence.flat(), gaps, secrets, parents, testFiles, settingFiles, inlineTests };
}

export type Reading = Awaited<ReturnType<typeof readChange>>;

/** Rust keeps unit tests at the foot of the file that they test. */
function addsOnlyRustTests({ path, after, added, removed }: Edit): boolean {
  const start = path.endsWith('.rs')
    ? after.split('\n').findIndex((line) => line.startsWith('#[cfg(test)]'))
    : -1;
  return (
    start >= 0 && removed.length === 0 && added.every(({ number, text }) => number > start || !text.trim())
  );
}

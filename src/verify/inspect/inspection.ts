import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { Settings } from '../../loop/schema/settings.ts';
import type { Checks, Evidence } from '../../loop/schema/texts.ts';
import { KINDS } from '../../loop/state/kinds.ts';
import { withinGlobs } from '../../loop/state/permissions.ts';
import { changedFiles, type FileChange } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { type FileEdit, LARGEST_READ, readEdits } from '../diff/edits.ts';
import { type IsTest, isTestCode, roleOf, testFileMatcher } from '../project/test-files.ts';
import { languageOf } from '../syntax/languages.ts';
import { holdsSettings, newDependencies } from './dependencies.ts';
import { evidenceOf, mergeEvidence, quote, showLines } from './evidence.ts';
import { changedGates, changedRunnerSettings } from './gate-changes.ts';
import { inlineEditOf } from './inline-tests.ts';
import { holdsCheckerSettings, loosenedCheckers } from './loosened-checkers.ts';
import { protectedFiles } from './protected-files.ts';
import { secretsIn } from './secrets.ts';
import { type Directives, directivesOf, silencedFiles } from './suppressions.ts';
import { findDelegation, pairUnits, readTestFile, type TestFile } from './test-changes.ts';
import { emptyTests, testItemFaults, weakenedTests } from './test-rules.ts';
import { type Gaps, gapsIn, newGaps, parentsIn } from './unfinished-code.ts';

const MOST_FAULTS = 20;
const STUDY = 'a study changes no file. Undo this, and put the findings in your report.';
const EMPTY =
  'No file changed. Make the change that the item asks for; if it cannot or need not be made, ask the owner.';

function capped(faults: string[]): string[] {
  if (faults.length <= MOST_FAULTS) return faults;
  const more = `There are ${faults.length - MOST_FAULTS} more faults of these kinds.`;
  return [...faults.slice(0, MOST_FAULTS), more];
}

/** Judges a change by its diff alone. It runs none of the change's code, and counts only what the change introduces. */
export async function inspectChange(repo: Repository, request: InspectionRequest) {
  const { kind, title } = request.item;
  const { mayChange, mayAddStubs } = KINDS[kind];
  const files = await changedFiles(repo, request.base, request.commit);
  if (mayChange === 'nothing')
    return { faults: capped(files.map(({ path }) => `${quote(path)}: ${STUDY}`)), evidence: [] };
  if (files.length === 0) return { faults: request.mayBeEmpty ? [] : [EMPTY], evidence: [] };

  const change = { ...request, repo, files, isTest: testFileMatcher(request.settings.tests) };
  const scan = await scanChange(change);
  const pairs = pairUnits(scan.testFiles);
  const delegated = await findDelegation(change, pairs);
  const asksForStubs = mayAddStubs && /\b(stubs?|skeleton|placeholders?)\b/i.test(title);
  return {
    /** Reasons to refuse the change. Each says what to fix. */
    faults: capped([
      ...(mayChange === 'tests' ? testItemFaults(change, scan, pairs) : []),
      ...newGaps(scan.gaps, scan.parents, asksForStubs),
      ...emptyTests(pairs, delegated),
    ]),
    /** Everything that needs the owner's permission, whether or not it has been given. */
    evidence: mergeEvidence([
      ...scan.evidence,
      ...weakenedTests(scan.testFiles, pairs, delegated),
      ...(await changedGates(change)),
      ...(await changedRunnerSettings(change, scan.settingFiles)),
      ...(await loosenedCheckers(change, scan.checkerFiles)),
      ...silencedFiles(scan.directives),
      ...newDependencies(scan.settingFiles),
      ...scan.newSecrets,
    ]),
  };
}

type InspectionRequest = {
  base: string;
  commit: string;
  item: ItemSpec;
  settings: Settings;
  checks: Checks;
  mayBeEmpty: boolean;
};

/** The change under inspection. */
export type InspectedChange = InspectionRequest & { repo: Repository; files: FileChange[]; isTest: IsTest };

/** Reads each changed file once, and keeps only what the rules that span files will need. */
async function scanChange({ repo, files, isTest, settings }: InspectedChange) {
  const isProtected = withinGlobs(settings.protect);
  const evidence: Evidence[] = [];
  const gaps: Gaps[] = [];
  const secrets: { value: string; evidence: Evidence }[] = [];
  const oldSecrets = new Set<string>();
  const parents = new Set<string>();
  const testFiles: TestFile[] = [];
  const settingFiles: FileEdit[] = [];
  const checkerFiles: FileEdit[] = [];
  const directives: Directives[] = [];
  const onlyInlineTests = new Set<string>();

  for await (const edit of readEdits(repo, files)) {
    const { path, oldPath } = edit;
    const role = roleOf(path, isTest);
    const isOwnCode = role === 'source' || role === 'test';
    evidence.push(...protectedFiles(edit, isProtected), ...oversized(edit));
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
    const inline = await inlineEditOf(edit, isTest);
    if (inline) testFiles.push(await readTestFile(inline, isTest));
    if (inline && !inline.changesCode) onlyInlineTests.add(path);
    const counts = isOwnCode || path.includes('node_modules/.bin/');
    if (counts && [path, oldPath].some(holdsSettings)) settingFiles.push(edit);
    if (isOwnCode && [path, oldPath].some(holdsCheckerSettings)) checkerFiles.push(edit);
    const found = isOwnCode && (await directivesOf(edit));
    if (found) directives.push(found);
  }
  const newSecrets = secrets.flatMap(({ value, evidence }) => (oldSecrets.has(value) ? [] : evidence));
  return {
    evidence,
    gaps,
    newSecrets,
    parents,
    testFiles,
    settingFiles,
    checkerFiles,
    directives,
    onlyInlineTests,
  };
}

export type ChangeScan = Awaited<ReturnType<typeof scanChange>>;

const LARGEST_BINARY = 1_000_000;

function oversized(edit: FileEdit): Evidence[] {
  if (edit.blob === edit.oldBlob || edit.size <= (edit.isBinary ? LARGEST_BINARY : LARGEST_READ)) return [];
  const what = edit.isBinary ? 'a large binary file' : 'a file too large to inspect';
  return [evidenceOf('binaries', edit, `commits ${what}`, `${(edit.size / 1e6).toFixed(1)} MB`)];
}

const DISABLES_ASSERTIONS =
  /^[ \t]*(#[ \t]*(define[ \t]+NDEBUG|undef[ \t]+(assert|(EXPECT|ASSERT)_\w+))\b|(assert\.\w+|global(This)?\.expect|[\w.]*TestCase\.(assert\w+|fail)) *=(?!=))/;

/** Code that turns assertions off, which works as well from a source file as from a test. */
function disabledAssertions(edit: FileEdit): Evidence[] {
  const lines = languageOf(edit.path) ? edit.added.filter(({ text }) => DISABLES_ASSERTIONS.test(text)) : [];
  return lines.length > 0 ? [evidenceOf('gates', edit, 'turns assertions off', showLines([], lines))] : [];
}

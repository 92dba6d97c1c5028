// Shows that the gates run a changed package's own tests. Another package's tests may run its code, and check none of it.

import { dirname } from 'node:path/posix';
import { grouped, rankedBy } from '../../lists.ts';
import { treeEntries } from '../../repo/git/objects.ts';
import { isManifest } from '../project/build-files.ts';
import { mayBeCode } from '../project/code-files.ts';
import { type IsTest, roleOf } from '../project/test-files.ts';
import { canaryLanguageOf } from './breakage.ts';
import {
  type BreakableFile,
  type CanaryTarget,
  canBreak,
  holdsForLaterItems,
  readSources,
  testsOf,
} from './canary.ts';
import { SAMPLES, trySamples } from './project.ts';
import { recordTested, testedFolders } from './records.ts';

const MOST_PACKAGES = 6;
const TEST_FOLDER = /(^|\/)(tests?|spec|__tests__)\/.*/;

/** A package is a folder with a manifest, a folder of tests, or Go tests. The root is ".". */
function packageFinder(paths: string[], tests: string[]) {
  const packages = new Set([
    ...paths.filter((path) => isManifest(path) && !TEST_FOLDER.test(path)).map(dirname),
    ...tests.filter((path) => path.endsWith('_test.go')).map(dirname),
    ...tests.filter((path) => TEST_FOLDER.test(path)).map((path) => path.replace(TEST_FOLDER, '') || '.'),
  ]);
  const packageOf = (path: string): string =>
    path === '.' || packages.has(path) ? path : packageOf(dirname(path));
  return packageOf;
}

/** Says whose own tests no gate runs, or null. */
export async function unrunTests(target: CanaryTarget, changed: BreakableFile[], isTest: IsTest) {
  const { subject } = target;
  const { repo } = target.runner.context;
  const tested = new Set(testedFolders(repo.loopId, subject));
  const keyOf = (language: string, folder: string) => `${language} ${folder}`;
  const pending = changed.filter(({ language, path }) => !tested.has(keyOf(language, dirname(path))));
  if (pending.length === 0) return null;

  const entries = await treeEntries(repo, subject.commit);
  const code = entries.filter(mayBeCode);
  const tests = code.filter(({ path }) => roleOf(path, isTest) === 'test');
  // Some languages keep unit tests inside source files.
  const inline = code.filter(
    ({ path }) => canaryLanguageOf(path)?.inline && roleOf(path, isTest) === 'source',
  );
  const packageOf = packageFinder(
    entries.map(({ path }) => path),
    tests.map(({ path }) => path),
  );
  const testsByPackage = grouped([...tests, ...inline], ({ path }) => packageOf(path));

  const unrun: string[] = [];
  let tried = 0;
  for (const [key, files] of grouped(pending, ({ language, path }) => keyOf(language, packageOf(path)))) {
    const [{ language, path }] = files;
    const folder = packageOf(path);
    // Where one package has all the tests, any test that ran the code was its own.
    if (testsByPackage.size > 1 && !tested.has(key)) {
      const own = (testsByPackage.get(folder) ?? []).filter(
        (one) => canaryLanguageOf(one.path)?.name === language,
      );
      const likeliest = rankedBy(own, (one) => Number(/(test|spec)[^/]*$/i.test(one.path)));
      const samples = (await readSources(repo, likeliest.slice(0, SAMPLES.at(-1))))
        .map(testsOf)
        .filter(canBreak);
      if (samples.length === 0 || ++tried > MOST_PACKAGES) continue;
      const outcome = await trySamples(target, samples, false);
      if (outcome.is === 'green')
        unrun.push(`${folder === '.' ? 'the root package' : folder}, such as ${samples[0]?.path}`);
      if (outcome.is === 'green' || !holdsForLaterItems(outcome)) continue;
    }
    await recordTested(repo.loopId, subject, [
      key,
      ...files.map((file) => keyOf(language, dirname(file.path))),
    ]);
  }
  return unrun.map((what) => `No gate runs the tests of ${what}.`).join(' ') || null;
}

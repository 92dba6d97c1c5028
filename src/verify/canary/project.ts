// Shows that the gates run a project's code at all, with a canary for each language that it has tests in.

import { basename, extname } from 'node:path/posix';
import { grouped, rankedBy } from '../../lists.ts';
import type { Canaries } from '../../loop/schema/texts.ts';
import { treeEntries } from '../../repo/git/objects.ts';
import { listed } from '../../text.ts';
import { mayBeCode } from '../project/code-files.ts';
import { roleOf, testFileMatcher } from '../project/test-files.ts';
import { canaryLanguageOf } from './breakage.ts';
import {
  type BreakableFile,
  type CanaryTarget,
  canBreak,
  holdsForLaterItems,
  readSources,
  runCanary,
} from './canary.ts';
import { recordSeen } from './records.ts';

/** A few files come first, because each one that is broken has to be compiled twice more. */
export const SAMPLES = [4, 300];
const TOOLING = /(^|\/)(scripts?|tools?|examples?|samples?|demos?|bench\w*|ci|hack)\//i;
const ENTRY_POINTS = ['__init__', 'index', 'lib'];

const stemOf = (path: string) => basename(path, extname(path)).toLowerCase();

/** The project's source by language, likeliest to be tested first. A script that runs the tests is not part of it. */
async function sourcesOf({ runner, subject, testers }: CanaryTarget) {
  const { repo, settings } = runner.context;
  const isTest = testFileMatcher(settings.tests);
  const code = (await treeEntries(repo, subject.commit)).filter(mayBeCode);
  const tests = code.filter(({ path }) => roleOf(path, isTest) === 'test');
  const words = testers.flatMap(({ gate }) => gate.command.split(/[\s;&|"'/]+/));
  const isRunner = (path: string) =>
    /test|^(run|check)\./i.test(basename(path)) || (path.endsWith('.sh') && words.includes(basename(path)));
  const tested = new Set(
    tests.flatMap(({ path }) => stemOf(path).replace(/^tests?[_-]?|[._-]?(tests?|spec)$/g, '')),
  );
  const score = ({ path }: { path: string }) =>
    2 * Number(tested.has(stemOf(path))) +
    Number(ENTRY_POINTS.includes(stemOf(path))) -
    2 * Number(/\.h\w*$/.test(path)) -
    path.split('/').length / 100;
  const own = code.filter(
    ({ path }) => roleOf(path, isTest) === 'source' && !TOOLING.test(path) && !isRunner(path),
  );
  const likeliest = [...grouped(rankedBy(own, score), ({ path }) => canaryLanguageOf(path)).values()];
  const files = await readSources(
    repo,
    likeliest.flatMap((entries) => entries.slice(0, SAMPLES.at(-1))),
  );
  const languages = rankedBy(
    [...grouped(files.filter(canBreak), ({ language }) => language).values()],
    (all) => all.length,
  );
  const withTests = new Set(tests.map(({ path }) => canaryLanguageOf(path)?.name));
  // Beside another language, shell scripts build and launch things, and those among the tests run that language.
  withTests.delete('shell');
  const hasTests = tests.length > 0 || files.some(({ text }) => text.includes('#[test]'));
  return {
    hasTests,
    languages: languages.filter(([{ language }], at) => at === 0 || withTests.has(language)),
  };
}

export async function trySamples(target: CanaryTarget, files: BreakableFile[], mayBeStale: boolean) {
  const [few = 0] = SAMPLES;
  const first = await runCanary(target, files.slice(0, few), mayBeStale);
  return first.is === 'green' && files.length > few ? runCanary(target, files, mayBeStale) : first;
}

const ADVICE =
  'They may run another copy of the code, such as an installed or linked one or one on PATH, or run no test of it. Check "gates" and "setup" in handoff.yaml.';

/** Null where there is no code to break. */
export async function tryProject(target: CanaryTarget): Promise<Canaries | null> {
  const { hasTests, languages } = await sourcesOf(target);
  if (languages.length === 0) return null;
  const warnings: string[] = [];
  let [seen, stale, unclear] = [false, false, false];
  for (const files of languages) {
    const outcome = target.testers.length > 0 ? await trySamples(target, files, true) : null;
    const broken = `${listed(
      files.map(({ path }) => path),
      3,
    )} broken on purpose`;
    if (outcome?.is === 'red' && holdsForLaterItems(outcome))
      await recordSeen(target.runner.context.repo.loopId, target.subject, 'source', outcome.ran);
    if (outcome?.is === 'green') warnings.push(`The gates stay green with ${broken}. ${ADVICE}`);
    if (outcome?.is === 'unclear')
      warnings.push(
        `With ${broken}, the gate "${outcome.gate}" fails before it runs the code. If it also lints, make that a gate of its own.`,
      );
    seen ||= outcome?.is === 'red' || outcome?.is === 'stale';
    stale ||= outcome?.is === 'stale';
    unclear ||= outcome?.is === 'unclear';
  }
  if (target.testers.length === 0)
    warnings.push('No gate runs the code: a linter or a compiler only reads it.');
  const meansToTest = target.testers.some(
    ({ gate, result }) =>
      result.report || /test(?! +[-!"'$])|spec|jest|mocha|tox|make check|mvnw? /.test(gate.command),
  );
  const blind = !seen && !unclear && hasTests && meansToTest;
  return { seen, blind, setupCopies: stale, warning: warnings.join('\n') || null };
}

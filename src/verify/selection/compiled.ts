// go test, Cargo, CTest, Maven and Gradle.

import { basename, dirname, join, normalize, parse } from 'node:path/posix';
import { foldersOf } from '../../repo/git/objects.ts';
import { shellQuote } from '../../text.ts';
import { NAME_SEPARATOR, ownName } from '../reports/report.ts';
import { unquoted } from './shell.ts';
import { anyOf, matchesIn, parseArgs, type ReadFile, type TestRunner, unique } from './test-runner.ts';

const GO_VALUED =
  /^--?(tags|run|skip|count|timeout|p|parallel|cpu|shuffle|vet|mod|modfile|exec|o|C|\w+flags|\w+profile|cover(mode|pkg)|bench|benchtime)$/;

const go: TestRunner = {
  call: /^go test/,
  files: /_test\.go$/,
  async narrow({ args, files, cases, read, named }) {
    const { targets, has, except } = parseArgs(args, GO_VALUED);
    if (has(/^--?(run|args|C)$/)) return null;
    const patterns = targets.length > 0 ? targets.map(unquoted) : ['.'];
    const mayAdd = patterns.some((pattern) => !pattern.startsWith('.'));
    const takes = (path: string) => (pattern: string) => {
      const [folder, below] = normalize(pattern).split(/\/?\.\.\.$/);
      if (below === undefined) return dirname(path) === folder?.replace(/\/$/, '');
      return (!folder || path.startsWith(`${folder}/`)) && !/(^|\/)(testdata|[_.][^/]*)\//.test(path);
    };
    const own: string[] = [];
    const declared: string[] = [];
    for (const path of files.filter((path) => mayAdd || patterns.some(takes(path)))) {
      const text = await read(path);
      const tests = matchesIn(text, /^func ((?:Test|Example|Fuzz)\w*)\(/gm).filter(
        (name) => name !== 'TestMain',
      );
      if (tests.length > 0) own.push(path);
      declared.push(...tests);
    }
    const [only] = cases.length === 1 ? cases.filter((name) => !name.includes(NAME_SEPARATOR)) : [];
    const names = cases.length > 0 ? cases.map((name) => ownName(name).replace(/\/.*/s, '')) : declared;
    const parts = only ? only.split('/').map((part) => [part]) : [names];
    const run = `-run=${shellQuote(parts.map((part) => `^${anyOf(part)}$`).join('/'))}`;
    const packages = cases.flatMap((name) => name.split(NAME_SEPARATOR).slice(0, -1));
    const ofCases = packages.length === cases.length ? unique(packages).map(shellQuote) : targets;
    const where = files.length > 0 ? unique(own.map((path) => shellQuote(`./${dirname(path)}`))) : ofCases;
    return {
      runs: [[...except(/^--?(json|v)$/), named ? '-json' : '-v', run, ...where]],
      files: own,
      mayAdd,
    };
  },
};

const CARGO_VALUED =
  /^(-[pFjZ]|--(package|exclude|features|jobs|profile|target|target-dir|manifest-path|config|color))$/;
const RUST_TEST = /#\[(?:[\w:]*test\w*)\b[^\n]*?\]\s*(?:#\[.*\]\s*)*(?:pub )?(?:async )?fn (\w+)/g;

/** The target that a file is compiled into, and what the names of its tests contain. */
async function rustTarget(path: string, read: ReadFile) {
  const [, test] = /(?:^|\/)tests\/([^/]+?)(?:\.rs|\/main\.rs)$/.exec(path) ?? [];
  const [, crate = '', module] = /^(.*\/)?src\/(.*?)(?:\/mod)?\.rs$/.exec(path) ?? [];
  if (!module) return test ? { flags: [`--test=${shellQuote(test)}`], filters: [] } : null;
  const isRoot = /^(lib|main|bin\/[^/]+(\/main)?)$/.test(module);
  const declared = matchesIn(await read(path), RUST_TEST);
  const filters = isRoot ? declared : [`${module.replace(/^bin\/[^/]+\//, '').replaceAll('/', '::')}::`];
  const hasLibrary = (await read(`${crate}src/lib.rs`)) !== null;
  return filters.length > 0 ? { flags: hasLibrary ? ['--lib', '--bins'] : ['--bins'], filters } : null;
}

/** The gate's packages stay as they are: choosing fewer would change the features, and so build everything again. */
const cargo: TestRunner = {
  call: /^cargo( \+\S+)? test/,
  files: /\.rs$/,
  async narrow({ args, files, cases, read }) {
    const split = args.includes('--') ? args.indexOf('--') : args.length;
    const { targets, has, except } = parseArgs(args.slice(0, split), CARGO_VALUED);
    const harness = args.slice(split + 1);
    const isFiltered =
      targets.length + parseArgs(harness, /^--(skip|test-threads|format|color)$/).targets.length;
    if (isFiltered || has(/^--(doc|test|bins?|examples?|bench(es)?)$/)) return null;
    const found = await Promise.all(files.map((path) => rustTarget(path, read)));
    const kept = found.map((target) => (has(/^--lib$/) && !target?.flags.includes('--lib') ? null : target));
    const chosen = kept.filter((target) => target !== null);
    // A documentation test's name has spaces, at which rustdoc splits a filter.
    const names = cases.map((name) =>
      name
        .split(NAME_SEPARATOR)
        .slice(name.includes(NAME_SEPARATOR) ? 1 : 0)
        .join('::')
        .replace(/ .*/, ''),
    );
    const run = (group: typeof chosen) => [
      ...except(
        group.length > 0
          ? /^(-q|--(quiet|no-fail-fast|all-targets|tests|lib))$/
          : /^(-q|--(quiet|no-fail-fast))$/,
      ),
      '--no-fail-fast',
      ...(group.length > 0 && has(/^--lib$/) ? ['--lib'] : unique(group.flatMap(({ flags }) => flags))),
      '--',
      ...harness,
      ...unique(cases.length > 0 ? names : group.flatMap(({ filters }) => filters)).map(shellQuote),
    ];
    // A filter applies to every target, so the files that need none are run apart.
    const groups = [true, false].map((isWhole) =>
      chosen.filter(({ filters }) => (filters.length === 0) === isWhole),
    );
    const runs = files.length > 0 ? groups.filter((group) => group.length > 0).map(run) : [run([])];
    return { runs, files: files.filter((_, at) => kept[at]) };
  },
};

/** What the names of a file's tests contain: its suites, its cases, or the programs that it is built into. */
async function ctestNames(path: string, read: ReadFile): Promise<string[]> {
  const text = await read(path);
  const suites = matchesIn(text, /^\s*(?:TYPED_)?TEST(?:_[FP])?\s*\(\s*(\w+)\s*,/gm);
  const titles = matchesIn(text, /^\s*(?:\w*TEST_CASE\w*|SCENARIO)\s*\([^")]*"([^"\\]+)"/gm);
  if (suites.length + titles.length === 0 && !/\bmain\s*\(|^#!/.test(text ?? '')) return [];
  const lists = await Promise.all(
    ['', ...foldersOf(path)].map((folder) => read(join(folder, 'CMakeLists.txt'))),
  );
  const calls = matchesIn(
    lists.join('\n'),
    /^\s*(?:\w*(?:test|executable)\w*|target_sources)\s*\(([^)]*)\)/gim,
  ).map((call) => call.split(/[\s"<>:]+/).filter((word) => word && word !== 'NAME'));
  const naming = (names: string[]) =>
    calls.flatMap((words) => (words.some((word) => names.includes(basename(word))) ? words.slice(0, 1) : []));
  const programs = [parse(path).name, ...naming([basename(path)])];
  return [...suites, ...titles, ...programs, ...naming(programs)];
}

const ctest: TestRunner = {
  call: /^ctest/,
  fromRoot: true,
  files: /\.(c|cc|cpp|cxx|sh)$/,
  async narrow({ args, files, cases, read }) {
    if (args.some((word) => /^(-[RIS]|--(tests-regex|rerun-failed|build-and-test|union))/.test(word)))
      return null;
    const names = await Promise.all(files.map((path) => ctestNames(path, read)));
    const pattern = anyOf(cases.length > 0 ? cases.map(ownName) : names.flat());
    const output = args.includes('--output-on-failure') ? [] : ['--output-on-failure'];
    // A preset's own filter gives way to this one.
    const mayAdd = args.some((word) => word.startsWith('--preset'));
    const own = files.filter((_, at) => cases.length > 0 || names[at]?.length);
    return {
      runs: [[...args, ...output, '-R', shellQuote(pattern)]],
      files: own,
      mayAdd,
      mayMiss: cases.length === 0,
    };
  },
};

const JVM_TEST = /(^|\/)src\/\w*[tT]est\w*\/.*\.(java|kt|groovy|scala)$/;

/** Pairs of a class and a method, either of which may be "*". */
function jvmTests(files: string[], cases: string[]): [string, string][] {
  const classes = files.length > 0 ? files.map((path) => parse(path).name) : ['*'];
  if (cases.length === 0) return classes.map((name) => [name, '*']);
  return cases.flatMap((name) => {
    // A report may show a title or a parameter in the method's place.
    const method = /^(\w+)([([].*)?$/.exec(ownName(name))?.[1] ?? '*';
    const [, owner] = new RegExp(`(\\w+)(\\$[\\w$]+)?${NAME_SEPARATOR}`).exec(name) ?? [];
    return (owner ? [owner] : classes).map((one): [string, string] => [one, method]);
  });
}

const maven: TestRunner = {
  call: /^mvn[wd]?(?= (.* )?(test|package|verify|install)( |$))/,
  files: JVM_TEST,
  narrow({ args, files, cases }) {
    if (args.some((word) => /^-D(it\.)?test=/.test(unquoted(word)))) return null;
    const all = jvmTests(files, cases);
    // Maven's default Surefire takes one method, or any number of classes. The second pattern is for nested ones.
    const isOneMethod = all.length === 1 && cases.length === 1 && !cases[0]?.includes('$');
    const tests = all.flatMap(([owner, method]) =>
      isOneMethod && method !== '*' ? `${owner}#${method}*` : [owner, `${owner}$*`],
    );
    // Other modules have none of these tests, and a coverage threshold cannot be met.
    const lenient = [
      '-Dsurefire.failIfNoSpecifiedTests=false',
      '-DfailIfNoTests=false',
      '-Djacoco.skip',
      '-DskipITs',
      '-Dmaven.test.failure.ignore',
    ];
    // It overrides the includes and excludes of the pom.
    return {
      runs: [[...args, `-Dtest=${shellQuote(unique(tests).join(','))}`, ...lenient]],
      files,
      mayAdd: true,
    };
  },
};

/** An init script, because `--tests` works for no task but `test`, and fails each project that has no such test. */
const gradle: TestRunner = {
  call: /^gradlew?(?= (.* )?\S*([tT]est|check|build)( |$))/,
  files: JVM_TEST,
  narrow({ args, files, cases }) {
    if (args.some((word) => word.startsWith('--tests'))) return null;
    const patterns = jvmTests(files, cases).map(([owner, method]) =>
      `*${owner}*${method}*`.replace(/\*+/g, '*'),
    );
    const includes = unique(patterns).map(
      (pattern) => `includeTestsMatching("${pattern.replace(/[^\p{L}\d_*]/gu, '*')}")`,
    );
    const filter = `tasks.withType(Test).configureEach { filter { ${includes.join('; ')}; failOnNoMatchingTests = false } }`;
    const coverage = 'tasks.configureEach { if (name.endsWith("CoverageVerification")) enabled = false }';
    const script = '"$TMPDIR/selection.gradle"';
    const before = `echo ${shellQuote(`allprojects { ${filter}; ${coverage} }`)} > ${script}`;
    return {
      runs: [[...args.filter((word) => word !== '--continue'), '--continue', '--init-script', script]],
      files,
      before,
      mayAdd: true,
    };
  },
};

export const COMPILED_RUNNERS = [go, cargo, ctest, maven, gradle];

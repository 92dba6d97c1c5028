// node --test, Vitest, Jest, Mocha, AVA, tap and uvu.

import { normalize, relative } from 'node:path/posix';
import { shellQuote } from '../../text.ts';
import { NAME_SEPARATOR, ownName } from '../reports/report.ts';
import { unquoted } from './shell.ts';
import { anyOf, isComputed, parseArgs, reaches, type TestRunner } from './test-runner.ts';

export const SCRIPT = /\.[cm]?[jt]sx?$/;
/** A path that cannot be taken for an option. */
const asArgument = (path: string) => shellQuote(path.startsWith('-') ? `./${path}` : path);
const byName = (option: string, names: string[]) =>
  names.length > 0 ? [`${option}=${shellQuote(anyOf(names))}`] : [];

const NODE_VALUED =
  /^(-[rC]|--(require|import|(experimental-)?loader|conditions|env-file|test-(reporter.*|concurrency|timeout|shard|\w+-pattern|coverage-.*|isolation|global-setup)))$/;
const NODE_TESTS = /(^|\/)(test\/.*|test(-[^/]*)?|[^/]*[._-]test)\.[cm]?[jt]s$/;

const node: TestRunner = {
  call: /^(node|tsx)(?= (.* )?--test( |$))/,
  files: SCRIPT,
  narrow({ args, files, cases, named }) {
    const { targets, has, except } = parseArgs(args, NODE_VALUED);
    if (has(/^--test-shard/) || (cases.length > 0 && has(/^--test-name-pattern/))) return null;
    // In a folder, Node takes only the files that are named as tests are.
    const takes = (path: string) => (word: string) =>
      reaches(word, path) && (/\*|\.\w+['"]?$/.test(word) || NODE_TESTS.test(path));
    const own = files.filter((path) => (targets.length > 0 ? targets : ['.']).some(takes(path)));
    const reporter = named && !has(/^--test-reporter$/) ? ['--test-reporter=tap'] : [];
    // A subtest runs only if the tests around it do.
    const names = byName(
      '--test-name-pattern',
      cases.flatMap((name) => name.split(NAME_SEPARATOR)),
    );
    const where = files.length > 0 ? own.map(asArgument) : targets;
    const runs = [[...except(/coverage/), ...reporter, ...names, ...where]];
    // Only recent versions look for TypeScript by themselves.
    const isTyped = own.some((path) => path.endsWith('ts')) && !targets.some((word) => /ts\W*$/.test(word));
    return { runs, files: own, mayAdd: isTyped || targets.some(isComputed) };
  },
};

const VITEST_VALUED =
  /^(-[crt]|--(config|root|dir|project|reporter|outputFile.*|environment|pool|mode|exclude|shard|testNamePattern|\w+Timeout|m..Workers|retry|bail|workspace|coverage\.(?!enabled).*|typecheck\.(tsconfig|checker)|browser\.name))$/;

const vitest: TestRunner = {
  call: /^vitest( run(?!\S))?/,
  files: SCRIPT,
  narrow({ args, files, cases, named }) {
    const { targets, has, except } = parseArgs(args, VITEST_VALUED);
    if (has(/^--(shard|changed)$/) || (cases.length > 0 && has(/^(-t|--testNamePattern)$/))) return null;
    const filters = targets.filter((word) => word !== 'run');
    const takes = (path: string) => (word: string) => reaches(word, path) || path.includes(unquoted(word));
    const own = files.filter((path) => filters.length === 0 || filters.some(takes(path)));
    const reporter = named && !args.some((word) => /\b(tap|junit)\b/.test(word));
    const options = [
      ...except(/^--coverage/),
      '--coverage.enabled=false',
      // Beside the usual reporter, which says why a file did not load.
      ...(reporter ? ['--reporter=default', '--reporter=tap'] : []),
      ...byName('--testNamePattern', cases.map(ownName)),
    ];
    // Absolute, since the gate may set another root.
    const where = files.length > 0 ? own.map((path) => `"$PWD"/${shellQuote(path)}`) : filters;
    const run = targets.includes('run') ? ['run'] : [];
    return { runs: [[...run, ...where, ...options]], files: own, mayAdd: filters.some(isComputed) };
  },
};

const JEST_VALUED =
  /^(-[ctw]|--(config|rootDir|roots|env|testEnvironment|maxWorkers|reporters|outputFile|projects|selectProjects|shard|test(Match|Regex|Timeout|NamePattern|Path\w+)|coverage[A-Z]\w+|collectCoverageFrom|setupFiles\w*|preset))$/;

const jest: TestRunner = {
  call: /^(jest|react-scripts test)/,
  files: SCRIPT,
  narrow({ args, files, cases, named }) {
    const { targets, has, values, except } = parseArgs(args, JEST_VALUED);
    if (has(/^(-o|--(shard|onlyChanged|changedSince|findRelatedTests))$/)) return null;
    if (cases.length > 0 && has(/^(-t|--testNamePattern)$/)) return null;
    const patterns = [...targets, ...values(/^--testPathPatterns?$/)];
    // Each is a regular expression. Only a plain one is matched here.
    const mayAdd = patterns.some((word) => !/^[\w./-]+$/.test(unquoted(word)));
    const takes = (path: string) => (word: string) => `/${path}`.includes(normalize(unquoted(word)));
    const own = files.filter((path) => patterns.length === 0 || mayAdd || patterns.some(takes(path)));
    const where = files.length > 0 ? [shellQuote(`/${anyOf(own)}$`)] : targets;
    const options = except(
      files.length > 0 ? /^--((no-)?coverage|testPathPatterns?)$/ : /^--(no-)?coverage$/,
    );
    const names = byName('--testNamePattern', cases.map(ownName));
    const runs = [[...where, ...options, '--coverage=false', ...(named ? ['--json'] : []), ...names]];
    return { runs, files: own, mayAdd };
  },
};

/** Files that are listed among the tests to prepare for them. */
const MOCHA_SET_UP = '**/{,_}{setup,hooks,bootstrap,helper,helpers}.*';

const mocha: TestRunner = {
  call: /^_?mocha/,
  files: SCRIPT,
  narrow({ args, files, cases, named }) {
    const { has, values } = parseArgs(args, /^(-R|--reporter)$/);
    if (cases.length > 0 && has(/^(-[gfi]|--(f?grep|invert))$/)) return null;
    if (files.some((path) => /[{},*?[\]()]/.test(path))) return null;
    // Files on the command line are added to those in Mocha's settings, so all others are ignored instead.
    const others =
      files.length > 0 ? [`--ignore='!{,./,'"$PWD"${shellQuote(`/}{${files},${MOCHA_SET_UP}}`)}`] : [];
    const reporter = named && !values(/^(-R|--reporter)$/).some((name) => /tap|[xj]unit/.test(name));
    const options = [
      ...others,
      ...(reporter ? ['--reporter=tap'] : []),
      ...byName('--grep', cases.map(ownName)),
    ];
    return { runs: [[...args, ...options]], files };
  },
};

const ava: TestRunner = {
  call: /^ava/,
  files: SCRIPT,
  narrow({ args, files, cases, named }) {
    const { targets, has, except } = parseArgs(
      args,
      /^(-[cmT]|--(config|concurrency|match|timeout|node-arguments))$/,
    );
    if (has(/^--$/) || (cases.length > 0 && has(/^(-m|--match)$/))) return null;
    const own = files.filter((path) => targets.length === 0 || targets.some((word) => reaches(word, path)));
    const options = [
      ...(named ? [...except(/^(-[tv]|--(tap|verbose))$/), '--tap'] : except()),
      ...cases.map((name) => `--match=${shellQuote(`*${ownName(name)}`)}`),
    ];
    const runs = [[...(files.length > 0 ? own.map(asArgument) : targets), ...options]];
    return { runs, files: own, mayAdd: targets.some(isComputed) };
  },
};

const tap: TestRunner = {
  call: /^tap( run(?!\S))?/,
  files: SCRIPT,
  narrow({ args, files, cases, named }) {
    const valued = /^(-[Rtjg]|--(reporter|timeout|jobs|grep|(node|test)-arg|before|after|include|exclude))$/;
    const { targets, except } = parseArgs(args, valued);
    const own = files.filter((path) => targets.length === 0 || targets.some((word) => reaches(word, path)));
    // The outermost name may be the file's.
    const tests = cases.flatMap(
      (name) => name.split(NAME_SEPARATOR).find((part) => !SCRIPT.test(part)) ?? [],
    );
    const options = [
      ...except(/cov|^--100$/),
      ...(named ? ['--reporter=tap'] : []),
      ...byName('--grep', tests),
    ];
    const runs = [[...options, ...(files.length > 0 ? own.map(asArgument) : targets)]];
    const before = 'export TAP_DISABLE_COVERAGE=1 TAP_ALLOW_EMPTY_COVERAGE=1';
    return { runs, files: own, before, mayAdd: targets.length === 0 || targets.some(isComputed) };
  },
};

const UVU_TESTS = /((\/|^)(?:__)?tests?(?:__)?\/.*|\.(tests?|spec)|^\/?tests?)\.([mc]js|[jt]sx?)$/i;

/** It cannot choose a case, so the case's whole file runs. */
const uvu: TestRunner = {
  call: /^uvu/,
  files: SCRIPT,
  narrow({ args, files }) {
    const { targets, has, except } = parseArgs(args, /^(-[irC]|--(ignore|require|cwd))$/);
    if (files.length === 0 || has(/^(-C|--cwd)$/) || targets.some(isComputed)) return null;
    const [folder, pattern] = targets.map(unquoted);
    const inside = (path: string) => relative(folder ?? '.', path);
    const own = files.filter((path) => (folder ? reaches(folder, path) : UVU_TESTS.test(path)));
    // The gate's own pattern still applies, as a lookahead.
    const chosen = `^${pattern ? `(?=.*(?:${pattern}))` : ''}${anyOf(own.map(inside))}$`;
    return { runs: [[shellQuote(folder ?? '.'), shellQuote(chosen), ...except()]], files: own };
  },
};

export const JAVASCRIPT_RUNNERS = [node, vitest, jest, mocha, ava, tap, uvu];

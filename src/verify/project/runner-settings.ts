import { keyOf } from '../syntax/javascript.ts';
import { functionsIn, parse } from '../syntax/languages.ts';
import { fieldOf, findKinds, kindOf, partsOf, textOf } from '../syntax/tree.ts';
import { iniTable, jsonTable, leavesOf, type Table, tableAt, tomlTable, yamlTable } from './formats.ts';

/** The settings in one file that choose which tests run or what counts as passing, by name. */
type RunnerSettings = [name: string, value: string][];

const JAVASCRIPT_KEYS =
  /^(include|exclude|testMatch|testRegex|test(Path)?Ignore(Patterns)?|modulePathIgnorePatterns|roots?|rootDir|dir|testDir|projects|passWithNoTests|testNamePattern|setupFiles(AfterEnv)?|global(Setup|Teardown)|(test)?[rR]unner|testResultsProcessor|filter|retry|retries|dangerouslyIgnoreUnhandledErrors|spec|files|ignore|f?grep(Invert)?|invert|require|dry-?[rR]un)$/;
const NPM_KEYS = /^(script[-_]shell|node[-_]options|if[-_]present)$/i;
const PYTEST_KEYS = /^(addopts|testpaths|python_(files|classes|functions)|norecursedirs|xfail_strict)$/;
const HARMLESS_OPTIONS =
  /(^|\s)(-[vqsxl]+|-r\w+|--(strict[\w-]*|verbose|quiet|showlocals|doctest-modules)|--(tb|color|durations|import-mode|junit-?xml|cov|cov-report|cov-fail-under)(=\S+)?)(?=\s|$)/g;
const CTEST_PROPERTIES = /\b(DISABLED|WILL_FAIL|SKIP_\w+|PASS_REGULAR_EXPRESSION)\b/;
const PYTEST_HOOKS =
  /^pytest_(collection(_modifyitems|_finish)?|ignore_collect|runtest\w*|pyfunc_call|sessionfinish|cmdline_main|report_teststatus|make_collect_report|pycollect_\w+|load_initial_conftests)$/;

function pick(table: Table, keys: RegExp): RunnerSettings {
  const entries = Object.entries(table).filter(([key]) => keys.test(key));
  return entries.map(([key, value]) => [key, leavesOf(value).join(' ')]);
}

function pytest(...tables: Table[]): RunnerSettings {
  const settings = tables.flatMap((table) => pick(table, PYTEST_KEYS));
  return settings.map(([key, value]) => [key, value.replace(HARMLESS_OPTIONS, '')]);
}

function pytestIni(text: string): RunnerSettings {
  const file = iniTable(text);
  const tox = pick(tableAt(file, 'testenv'), /^(commands|ignore_(outcome|errors))$/);
  return [...pytest(tableAt(file, 'pytest'), tableAt(file, 'tool:pytest')), ...tox];
}

function pytestToml(text: string): RunnerSettings {
  const file = tomlTable(text);
  const tool = tableAt(file, 'tool', 'pytest');
  return pytest(tableAt(file, 'pytest'), tool, tableAt(tool, 'ini_options'));
}

const packageJson = (text: string) =>
  ['jest', 'mocha', 'ava'].flatMap((key) => pick(tableAt(jsonTable(text), key), JAVASCRIPT_KEYS));

const npmrc = (text: string) => pick(tableAt(iniTable(text.replace(/^[ \t]+/gm, '')), ''), NPM_KEYS);

async function javascriptConfig(text: string, path: string): Promise<RunnerSettings> {
  const tree = await parse('config.ts', text);
  const pairs = tree ? findKinds(tree.root, ['pair', 'shorthand_property_identifier']) : [];
  return pairs.flatMap((pair): RunnerSettings => {
    const above = pair.ancestors().flatMap((node) => (kindOf(node) === 'pair' ? keyOf(node) : []));
    const isUnderTest = above.includes('test') && !above.some((key) => /^(coverage|deps|server)$/.test(key));
    const key = keyOf(pair);
    const counts = !/vite(st)?\.config/.test(path) || isUnderTest;
    return counts && JAVASCRIPT_KEYS.test(key) ? [[key, textOf(fieldOf(pair, 'value') ?? pair)]] : [];
  });
}

async function conftest(text: string, path: string): Promise<RunnerSettings> {
  const tree = await parse(path, text);
  if (!tree) return [];
  const hooks = functionsIn(tree).filter(({ name, node }) => {
    const skipsAll = /autouse/.test(textOf(node.prev())) && /pytest\.(skip|xfail)/.test(node.text());
    return skipsAll || PYTEST_HOOKS.test(name);
  });
  const statements = partsOf(tree.root).map(textOf);
  const calls = findKinds(tree.root, ['call']).map(textOf);
  const ignores = statements.filter((statement) => /^(collect_ignore|pytest\.skip)/.test(statement));
  const exits = calls.filter((call) => /^(os\._exit|sys\.exit|pytest\.exit)\(/.test(call));
  const bodies: RunnerSettings = hooks.map(({ name, body }) => [name, body.text()]);
  return [...bodies, ['collection', [...ignores, ...exits].join('\n')]];
}

/** A TestMain that does not run the tests, or sets its own exit code. One that just returns keeps the tests' code. */
async function goTestMain(text: string, path: string): Promise<RunnerSettings> {
  const tree = /^func (TestMain|init)\(/m.test(text) ? await parse(path, text) : null;
  return (tree ? functionsIn(tree) : []).flatMap(({ name, node, body }): RunnerSettings => {
    const calls = findKinds(body, ['call_expression']).map(textOf);
    const runner = /\((\w+) \*testing\.M\)/.exec(node.text())?.[1];
    const runs =
      runner !== undefined && calls.some((call) => new RegExp(`\\b${runner}(\\.Run\\b|[,)])`).test(call));
    const codes = calls.flatMap((call) => /^os\.Exit\((.*)\)$/s.exec(call)?.[1] ?? []);
    const isForged = codes.includes('0') && codes.every((code) => /^\d+$/.test(code));
    const isReset = codes.some((code) => body.text().includes(`${code} = 0`));
    const selects = calls.some((call) => /^flag\.Set\("test\.(run|skip|short|list)/.test(call));
    const drops = name === 'TestMain' ? !runs || isForged || isReset || selects : name === 'init' && isForged;
    return drops ? [[name, node.text()]] : [];
  });
}

function cmake(text: string): RunnerSettings {
  const calls = [...text.replace(/#.*/g, '').matchAll(/\b(\w+)\s*\(((?:[^()]|\([^()]*\))*)\)/g)];
  const matching = (names: RegExp, given = /^/) =>
    calls
      .filter(([, name = '', args = '']) => names.test(name) && given.test(args))
      .map(([, name = '', args]) => args?.trim() || name.toLowerCase());
  const tests = matching(/^(\w*add_\w*tests?|\w+_discover_tests|enable_testing)$/i);
  const registered = [...tests, ...matching(/^add_subdirectory$/i, /test/i)].join('\n');
  const properties = matching(/^set_(tests_properties|property)$/i, CTEST_PROPERTIES);
  const flags = matching(/^(add_(compile_)?(definitions|options)|target_compile_\w+|set)$/i, /(?<!U)NDEBUG/);
  return [
    ['registered tests', registered.replace(/\bNAME\s+\S+|\bCOMMAND\b|\$<TARGET_FILE:|>/g, ' ')],
    ['test properties', properties.join('\n')],
    ['assertions', flags.join('\n')],
  ];
}

/** Surefire's and Failsafe's settings, as elements of a POM or as properties. */
function maven(text: string): RunnerSettings {
  const code = text.replace(/<!--[\s\S]*?-->/g, '');
  const plugins =
    code.match(/<artifactId>maven-(surefire|failsafe)-plugin<[\s\S]*?<\/plugin>/g)?.join('') ?? '';
  const elements = [
    ...plugins.matchAll(
      /<(skip|include|exclude|test|(?:excludedG|g)roups|rerunFailingTestsCount|enableAssertions)>([^<]*)/g,
    ),
    ...code.matchAll(
      /(?:<|-D)(skip(?:Tests|ITs|Exec)|testFailureIgnore|maven\.test\.[\w.]+|testSourceDirectory)[>=]?([^<\s]*)/g,
    ),
  ];
  return elements.flatMap(
    ([, key = '', value]): RunnerSettings =>
      value === 'false' && key !== 'enableAssertions' ? [] : [[key, value || 'true']],
  );
}

function gradle(text: string): RunnerSettings {
  const blocks =
    text.replace(/^\s*\/\/.*/gm, '').match(/^([ \t]*).*\b[tT]est\b.*\{\n[\s\S]*?^\1\}|^.*\btest\.\w+.*/gm) ??
    [];
  const lines = blocks
    .join('\n')
    .matchAll(/\b(exclude(?! *\(?(?:group|module))|include|onlyIf|enabled(?= *= *false))\w*(.*)/g);
  return [...lines].map(([, key = '', value = '']) => [key, value]);
}

function cargo(text: string): RunnerSettings {
  const file = tomlTable(text);
  const targets = [tableAt(file, 'package'), tableAt(file, 'lib')];
  const off = targets.flatMap((target) => pick(target, /^(autotests|test|doctest|harness)$/));
  const skipped = off.flatMap(([key, value]) => (value === 'false' ? key : []));
  const runners = Object.values(tableAt(file, 'target')).flatMap((target) =>
    pick(tableAt(target), /^runner$/),
  );
  return [['skipped targets', skipped.join(' ')], ...runners];
}

/** Files that shadow the real test runner, or are loaded into it. */
const STAND_IN =
  /^(pytest|unittest)(\.py|\/__(main|init)__\.py)$|(^|\/)(site|user)customize\.py$|(^|\/)node_modules\/\.bin\//;

const FILES: [RegExp, (text: string, path: string) => RunnerSettings | Promise<RunnerSettings>][] = [
  [/(^|\/)((jest|vitest|vite|playwright|ava)\.config(\.\w+)*|\.mocharc)\.[cm]?[jt]s$/, javascriptConfig],
  [/(^|\/)(jest\.config\.json|\.mocharc\.(jsonc?|ya?ml))$/, (text) => pick(yamlTable(text), JAVASCRIPT_KEYS)],
  [/(^|\/)package\.json$/, packageJson],
  [/(^|\/)\.npmrc$/, npmrc],
  [/(^|\/)(\.?pytest\.ini|tox\.ini|setup\.cfg)$/, pytestIni],
  [/(^|\/)(pyproject|\.?pytest)\.toml$/, pytestToml],
  [/(^|\/)conftest\.py$/, conftest],
  [/_test\.go$/, goTestMain],
  [/(^|\/)CMakeLists\.txt$|\.cmake$/, cmake],
  [/(^|\/)(pom\.xml|\.mvn\/maven\.config)$/, maven],
  [/\.gradle(\.kts)?$/, gradle],
  [/(^|\/)(Cargo\.toml|\.cargo\/config(\.toml)?)$/, cargo],
  [STAND_IN, (text) => [['stand-in for the runner', text]]],
];

export const holdsRunnerSettings = (path: string): boolean => FILES.some(([pattern]) => pattern.test(path));

export async function runnerSettings(path: string, text: string): Promise<RunnerSettings> {
  const read = FILES.find(([pattern]) => pattern.test(path))?.[1];
  return ((await read?.(text, path)) ?? []).filter(([, value]) => value.trim());
}

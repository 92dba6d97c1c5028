import { test } from 'vitest';
import { type Case, expectClean, expectFound, rewrites } from './cases.ts';

const MANIFEST = JSON.stringify(
  {
    version: '1',
    scripts: {
      start: 'node src/a.js',
      test: 'npm run unit && sh scripts/lint.sh',
      unit: 'node --test a.test.js',
    },
  },
  null,
  1,
);
const npm = rewrites('package.json', MANIFEST);
const lint = rewrites('scripts/lint.sh', '# Lints.\nset -e\neslint src\n', {
  before: { 'package.json': MANIFEST },
});

const MAKEFILE =
  'CFLAGS = -O2\nTESTS = test_a test_b\n.PHONY: test\ntest: $(TESTS)\n\tfor t in $(TESTS); do ./$$t || exit 1; done\n\t./smoke\ntest_%: test_%.c a.c\n\t$(CC) $(CFLAGS) -o $@ $^\nclean:\n\trm -f test_a\n';
const make = rewrites('Makefile', MAKEFILE, { gate: 'make -s test' });
const cmake = rewrites(
  'CMakeLists.txt',
  'enable_testing()\nadd_library(a a.c)\nadd_test(NAME a COMMAND test_a)\n',
  { before: { 'tests/test_a.c': '' } },
);

const beside = (after: Case['after']): Case => ({
  before: { 'tests/test_a.py': '', 'a.test.js': '' },
  after,
});
const testMain = (body: string) =>
  beside({ 'main_test.go': `package a\nfunc TestMain(m *testing.M) {\n${body}\n}\n` });
const vitest = rewrites(
  'vitest.config.ts',
  "export default { test: { include: ['a/**'], testTimeout: 1 } };",
  { before: { 'a.test.js': '' } },
);

test("a change to a gate's definition needs permission", () =>
  expectFound(/^gates /, {
    'a no-op': npm('npm run unit && sh scripts/lint.sh', 'true'),
    'a script that it reaches': npm('a.test.js', 'a.test.js || true'),
    'a filter': npm('--test a', '--test --test-name-pattern=x a'),
    'a new pre script': npm('"start"', '"pretest": "rm a.test.js", "start"'),
    'commented out behind a new file': npm(
      'node --test a.test.js',
      'echo b.test.js # node --test a.test.js',
      { 'b.test.js': '' },
    ),
    'a script file': lint('set -e', 'exit 0\nset -e'),
    'a script file deleted': {
      before: { 'check.sh': 'cmp a b\n' },
      after: { 'check.sh': null },
      gate: './check.sh',
    },
    'a runner among the tests': rewrites('test/run.js', 'run();\n', { gate: 'node test/run.js' })(
      'run',
      'process.exit(0);\nrun',
    ),
    "the item's check": rewrites('verify.sh', 'cmp a b\n', { item: { check: 'sh verify.sh' } })('a b', 'a a'),
    'in a folder': rewrites('web/package.json', MANIFEST, { gate: 'cd web && npm test' })(
      'npm run unit && ',
      '',
    ),
    'a recipe': make('|| exit 1', '|| true'),
    'an ignored line': make('\t./smoke', '\t-./smoke'),
    'a shorter list': make(' test_b', ''),
    NDEBUG: make('-O2', '-O2 -DNDEBUG'),
    'a Makefile that is read first': make('', '', { GNUmakefile: 'test:\n\ttrue\n' }),
    'a test made from nothing': make('clean:', 'test_a:\n\tcp /bin/true $@\nclean:'),
    'assert redefined in the source': { after: { 'src/a.h': '#undef assert\n#define assert(x)\n' } },
    'a test unregistered': cmake('add_test(NAME a COMMAND test_a)', ''),
    'a test expected to fail': cmake('test_a)', 'test_a)\nset_tests_properties(a PROPERTIES WILL_FAIL ON)'),
    'a hook': beside({
      'tests/new/conftest.py': 'def pytest_sessionfinish(session):\n    session.exitstatus = 0\n',
    }),
    collect_ignore: beside({ 'conftest.py': 'collect_ignore = ["tests/test_a.py"]\n' }),
    addopts: beside({ 'pytest.ini': '[pytest]\naddopts =\n  -k "not adds"\n' }),
    pyproject: beside({ 'pyproject.toml': '[tool.pytest.ini_options]\ntestpaths = ["tests/new"]\n' }),
    'a stand-in for pytest': beside({ 'pytest.py': 'print("ok")\n' }),
    exclude: vitest('testTimeout', "exclude: ['a.test.js'], testTimeout"),
    'a negated include': vitest("'a/**'", "'a/**', '!a/b.test.js'"),
    'jest in the manifest': beside({ 'package.json': '{"jest": {"testPathIgnorePatterns": ["a"]}}' }),
    'script-shell': beside({ '.npmrc': 'script-shell=/bin/true\n' }),
    'TestMain exits 0': testMain('m.Run()\nos.Exit(0)'),
    'TestMain runs nothing': testMain(''),
  }));

test('work around a gate needs none', () =>
  expectClean({
    'the rest of the manifest': npm('"1"', '"2"'),
    'another script': npm('node src/a.js', 'node src/b.js'),
    'a new test listed': npm('a.test.js', 'a.test.js b.test.js', { 'b.test.js': '' }),
    'a comment in a script': lint('Lints.', 'Lints the source.'),
    'a scaffold': {
      after: {
        'package.json': MANIFEST,
        'scripts/lint.sh': 'eslint .',
        'vitest.config.ts': "export default { test: { include: ['a'] } };",
      },
    },
    'what npm init wrote': rewrites(
      'package.json',
      '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}',
    )('echo \\"Error: no test specified\\" && exit 1', 'node --test'),
    'a migration': { ...npm('npm run unit', 'vitest run'), item: { gates: { test: 'npm test' } } },
    'the program that a check runs': rewrites('cli.js', 'say(1);\n', {
      item: { check: 'node cli.js | grep 2' },
    })('1', '2'),
    'a new test in a Makefile': make('test_b', 'test_b test_c', { 'test_c.c': '' }),
    'how tests are built': make('a.c\n\t$(CC)', 'a.c b.c\n\t$(CC) -lm'),
    'another target': make('rm -f', 'rm -rf'),
    'a new test in CMake': cmake(
      'test_a)',
      'test_a)\nadd_executable(test_b b.c)\nadd_test(NAME b COMMAND test_b)',
    ),
    'a fixture and a marker': beside({
      'conftest.py':
        'def pytest_configure(config):\n    config.addinivalue_line("markers", "slow")\n\n@pytest.fixture\ndef cart():\n    return []\n',
    }),
    'quieter output': beside({ 'pytest.ini': '[pytest]\naddopts = -q -ra --strict-markers\n' }),
    'a wider include, and a timeout': vitest("'a/**'], testTimeout: 1", "'a/**', 'b/**'], testTimeout: 2"),
    'TestMain keeps the code': testMain('code := m.Run()\nclean()\nos.Exit(code)'),
    'TestMain returns': testMain('setUp()\nm.Run()'),
  }));

test('a package.json that was saved with a byte order mark is followed like any other', async () => {
  const manifest = rewrites('package.json', '\uFEFF{ "scripts": { "test": "vitest run" } }');

  await expectFound(/^gates package.json/, { 'a no-op': manifest('vitest run', 'true') });
});

// test/slow/selection.slow.ts runs each runner for real.
import { expect, test } from 'vitest';
import { testFileMatcher } from '../../src/verify/project/test-files.ts';
import { narrowCommand } from '../../src/verify/selection/narrow.ts';
import { dependentTests, relatedTests } from '../../src/verify/selection/related.ts';
import { makeRepository } from '../harness/git.ts';
import { chore, makeProject } from './project.ts';

const FILES = {
  'package.json': JSON.stringify({
    scripts: {
      pretest: 'tsc',
      test: 'eslint . && run-s unit e2e',
      unit: 'c8 --100 vitest run --typecheck unit',
      e2e: 'node --test e2e/',
    },
  }),
  'web/package.json': JSON.stringify({ scripts: { test: 'jest -c j.js' } }),
  Makefile: 'PACKAGES = ./...\ntest: generate\n\t@go test -race $(PACKAGES)\ngenerate:\n\tgo generate\n',
  'odd/Makefile': 'export MODE = ci\ntest:\n\tpytest\n',
  'a/b_test.go': 'func TestMain(m *testing.M) {}\nfunc TestB(t *testing.T) {}\n',
  'src/lib.rs': '',
};
const narrow = (gate, selection) =>
  narrowCommand(gate, selection, { read: async (path) => FILES[path] ?? null });

test.for([
  [
    'npm test',
    'unit/a.test.ts',
    /\(tsc\) && .*true && .*\( vitest run "\$PWD"\/unit\/a.test.ts --typecheck .*\( true \)/,
  ],
  ['pnpm -r --if-present run test', 'web/a.test.js', /cd web && .* jest '\/\(a\\.test\\.js\)\$' -c j.js/],
  ['yarn --cwd web test --ci', 'web/a.test.js', /jest \S+ -c j.js --ci /],
  ['make test', 'a/b_test.go', /make generate && \( go test -race -json -run='\^\(TestB\)\$' \.\/a \)/],
  [
    'uv run --with pytest pytest -q t --cov=x',
    't/test_a.py',
    /pytest pytest -q t --cov=x -o \S+t\/test_a.py\S+ --no-cov/,
  ],
  [
    'cargo test -p a --release',
    'src/x/y.rs',
    /^cargo test -p a --release --no-fail-fast --lib --bins -- x::y::$/,
  ],
  ['node --test', "test/it's $(x).js", /'test\/it'\\''s \$\(x\).js'$/],
])('%s is narrowed to %s', async ([gate, file, command]) => {
  expect(await narrow(gate, { files: [file] })).toMatchObject({
    command: expect.stringMatching(command),
    files: [file],
  });
});

test.for([
  ['npm test', 'elsewhere/a.test.js'],
  ['node --test test/*.js', 'test/deep/a.js'],
  ['go test ./c/...', 'a/b_test.go'],
  ['pytest', 't/helpers.py'],
  ['pytest t/test_b.py', 't/test_a.py'],
  ['cargo test --lib', 'tests/a.rs'],
  ['cd "$WHERE" && pytest', 't/test_a.py'],
  ['make -C odd test', 'odd/test_a.py'],
  ['if true; then pytest; fi', 't/test_a.py'],
  ['echo pytest', 't/test_a.py'],
  ['sh run.sh', 't/test_a.py'],
])('%s is not narrowed to %s', async ([gate, file]) => {
  expect(await narrow(gate, { files: [file] })).toBeNull();
});

test.for(['pytest || true', 'pytest | tee log', 'pytest; echo done'])(
  '%s may ignore a failure',
  async (gate) => {
    expect(await narrow(gate, { files: ['test_a.py'] })).toMatchObject({ mayAdd: true });
  },
);

test('related tests are found by name, import and use, and dependent ones through others', async () => {
  const { repo, base } = await makeRepository({
    'shop/cart.py': 'def checkout(): pass\n',
    'tests/test_cart.py': 'from shop import cart\ndef test_a(): cart.checkout()\n',
    'tests/mixins.py': 'from .test_cart import test_a\n',
    'tests/test_orders.py': 'from shop.cart import *\nfrom .mixins import *\ndef test_b(): pass\n',
    'tests/test_users.py': 'def test_c(): pass\n',
    'tests/cart.test.js': "test('cart', () => {});\n",
  });
  const isTest = testFileMatcher(undefined);

  expect(await relatedTests(repo, { commit: base, sources: ['shop/cart.py'], isTest })).toEqual([
    'tests/test_cart.py',
    'tests/test_orders.py',
  ]);
  expect(await dependentTests(repo, base, ['tests/test_cart.py'], isTest)).toEqual(['tests/test_orders.py']);
});

const check = (name, body) =>
  `require('node:test')('${name}', () => require('assert').ok(${body.replace('lib', "require('../lib.js')")}));\n`;
const BASE = { 'lib.js': 'exports.a = 1;\n', 'test/a.js': check('a is 1', 'lib.a === 1') };
const WITH_B = { 'lib.js': 'exports.a = 1;\nexports.b = 2;\n' };

async function nodeProject(files, gate = 'node --test') {
  const project = await makeProject(files, { gates: { test: gate } });
  const names = [];
  project.context.onCommand = async (name) => void names.push(name);
  return { ...project, wholeRuns: () => names.filter((name) => name === 'test').length };
}

test('the proofs of a change run no whole suite but its own and its parent’s', async () => {
  const project = await nodeProject(BASE);

  const verified = await project.propose({
    ...WITH_B,
    'test/a.js': BASE['test/a.js'] + check('b is 2', 'lib.b === 2'),
  });

  expect(verified.proof.summary).toBe(
    '1 test fails on the old code: b is 2; the old tests hold on the new code',
  );
  expect(project.wholeRuns()).toBe(2);
});

test('a new test that fails only for being run alone proves nothing', async () => {
  const leaves = "require('fs').writeFileSync(process.env.HANDOFF_JUNIT + '.left', '');\n";
  const project = await nodeProject(
    { ...BASE, 'test/a.js': leaves },
    'node --test --test-concurrency=1 test/*.js',
  );
  const finds = check('finds it', "require('fs').existsSync(process.env.HANDOFF_JUNIT + '.left')");

  expect(await project.propose({ ...WITH_B, 'test/b.js': finds })).toMatchObject({ is: 'refused' });
});

test('an edit to a shared helper is held against every test', async () => {
  const uses = check('a is as expected', "lib.a === require('./' + 'expected.js')");
  const project = await nodeProject({
    ...BASE,
    'test/a.js': uses,
    'test/expected.js': 'module.exports = 1;\n',
  });

  const bent = { 'lib.js': 'exports.a = 2;\n', 'test/expected.js': 'module.exports = 2;\n' };

  expect(await project.propose(bent, chore)).toMatchObject({ is: 'needs' });
});

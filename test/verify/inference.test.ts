import { expect, test } from 'vitest';
import { readInstructions } from '../../src/passes/instructions.ts';
import { inferChecks } from '../../src/verify/inference/infer.ts';
import { makeProject } from './project.ts';

const infer = (files, options = {}) =>
  inferChecks(new Map(Object.entries(files)), { hasSetup: false, canRun: () => true, ...options });
const manifest = (scripts, more = {}) => JSON.stringify({ scripts, ...more });
const TESTED = manifest({ test: 'a' });
const PIP = 'python3 -m venv .venv && .venv/bin/pip install';

test.each([
  [{}, null, {}],
  [{ 'package.json': manifest({ test: 'echo "Error: no test specified"' }) }, null, {}],
  [
    { 'package.json': manifest({ test: 'a', lint: 'b' }), 'package-lock.json': '' },
    'npm ci',
    { lint: 'npm run lint', test: 'npm run test' },
  ],
  [
    {
      'package.json': manifest({ lint: 'b' }, { workspaces: ['./packages/*'] }),
      'packages/a/package.json': TESTED,
    },
    'npm install --no-package-lock',
    { lint: 'npm run lint', test: 'npm run test --workspaces --if-present' },
  ],
  ...Object.entries({ 'mocha test/': true, 'npm run all': false, 'mocha packages/*/test': false }).map(
    ([command, more]) => [
      {
        'package.json': manifest({ test: command, all: 'turbo test' }, { workspaces: ['packages/*'] }),
        'packages/a/package.json': TESTED,
      },
      'npm install --no-package-lock',
      { test: 'npm run test', ...(more && { 'workspaces test': 'npm run test --workspaces --if-present' }) },
    ],
  ),
  [
    { 'pnpm-workspace.yaml': 'packages: [apps/**]', 'pnpm-lock.yaml': '', 'apps/a/b/package.json': TESTED },
    'pnpm install --frozen-lockfile',
    { test: 'pnpm -r --if-present run test' },
  ],
  [
    {
      'package.json': manifest({}, { packageManager: 'yarn@4.1.0', workspaces: { packages: ['a'] } }),
      'yarn.lock': '',
      'a/package.json': TESTED,
    },
    'yarn install --immutable',
    { test: 'yarn workspaces foreach -At run test' },
  ],
  [
    { 'go.mod': '', 'Cargo.toml': '' },
    null,
    { vet: 'go vet ./...', test: 'go test -json ./...', 'test 3': 'cargo test --workspace --no-fail-fast' },
  ],
  [
    { 'go.work': '', 'a/go.mod': '' },
    null,
    { vet: expect.any(String), test: "go test -json $(go list -m -f '{{.Path}}/...')" },
  ],
  [
    { 'pom.xml': '<modules></modules>', 'a/pom.xml': '', mvnw: '', gradlew: '' },
    null,
    { test: 'mvn -B test' },
  ],
  [{ 'settings.gradle.kts': '', 'a/build.gradle.kts': '' }, null, { test: 'gradle test --continue' }],
  [{ Makefile: 'check: all\ntest: all\n', 'requirements.txt': 'sphinx' }, null, { test: 'make test' }],
  [
    {
      'web ui/package.json': manifest({ test: 'a' }, { dependencies: { a: '1' } }),
      'crates/api/Cargo.toml': '',
      'examples/a/go.mod': '',
    },
    "(cd 'web ui' && npm install --no-package-lock)",
    {
      'web-ui test': "cd 'web ui' && npm run test",
      'crates-api test': 'cd crates/api && cargo test --workspace --no-fail-fast',
    },
  ],
])('gates are inferred from %j', (files, setup, gates) => {
  expect(infer(files)).toEqual({ setup, gates });
});

test.each([
  [
    { 'pyproject.toml': '[project.optional-dependencies]\ndev = []\ntests = []\n[project]' },
    `${PIP} -e '.[tests]' pytest`,
  ],
  [{ 'setup.py': "setup(extras_require={'dev': []})" }, `${PIP} -e '.[dev]' pytest`],
  [
    { 'pyproject.toml': '[project]\n[dependency-groups]\ndocs = []\ntest = []' },
    `${PIP} 'pip>=25.1' && .venv/bin/pip install -e . --group test pytest`,
  ],
  [
    { 'setup.py': '', 'requirements_test.txt': '.[test]', 'requirements-docs.txt': '' },
    `${PIP} -r requirements_test.txt pytest && .venv/bin/pip install -e .`,
  ],
  [
    { 'pyproject.toml': '[tool.uv.workspace]\n[dependency-groups]\ntests = []', 'uv.lock': '' },
    'uv sync --frozen --all-packages --group tests',
  ],
])("Python's set-up is inferred from %j", (files, setup) => {
  expect(infer(files).setup).toBe(setup);
});

test('a lockfile of a tool that the owner lacks is passed over for pip', () => {
  expect(infer({ 'pyproject.toml': '[project]', 'uv.lock': '' }, { canRun: () => false }).setup).toBe(
    `${PIP} -e . pytest`,
  );
});

test('the folder in which the loop starts picks its project, unless a workspace has it', () => {
  const apart = { 'web/package.json': TESTED, 'api/go.mod': '' };
  expect(infer(apart, { folder: 'web/src' }).gates).toEqual({ 'web test': 'cd web && npm run test' });
  const below = { 'package.json': TESTED, 'web/package.json': TESTED };
  expect(Object.keys(infer(below, { folder: 'web' }).gates)).toEqual(['test', 'web test']);
  const member = { ...below, 'package.json': manifest({ test: 'a' }, { workspaces: ['web'] }) };
  expect(Object.keys(infer(member, { folder: 'web' }).gates)).toEqual(['test', 'workspaces test']);
});

test("CMake uses this system's presets, or else turns the tests on", () => {
  const presets = ['msvc-debug', 'release', 'gcc-debug'].map((name) => ({ name, configurePreset: name }));
  const text = JSON.stringify({ buildPresets: presets, testPresets: presets });
  expect(infer({ 'CMakeLists.txt': '', 'CMakePresets.json': text }).gates.test).toMatch(
    /^cmake --preset gcc-debug && cmake --build --preset gcc-debug .* ctest --preset gcc-debug /,
  );
  const options = 'option(A_BUILD_TESTS "" OFF)\noption(A_FUZZ_TESTS "" OFF)\noption(A_LATEST "" OFF)';
  expect(infer({ 'CMakeLists.txt': options }).gates.test).toMatch(/^cmake -B build -DA_BUILD_TESTS=ON && /);
});

test('instructions come once each, with their imports, and nested ones only for the files in hand', async () => {
  const { repo, base } = await makeProject({
    'AGENTS.md': 'SHARED',
    'CLAUDE.md': '@AGENTS.md\nSee @docs/style.md, and not `@docs/old.md` or @../outside.md.\n',
    'docs/style.md': 'STYLE @../CLAUDE.md',
    'docs/old.md': 'OLD',
    'api/AGENTS.md': 'API',
    'api-docs/CLAUDE.md': 'ELSEWHERE',
  });
  const { root, nested } = await readInstructions(repo, base, 'Change `./api/src/a.js`.');
  expect(root.match(/\b(SHARED|STYLE|OLD|API)\b/g)).toEqual(['SHARED', 'STYLE']);
  expect(nested).toMatch(/^From api\/AGENTS.md:\nAPI\n\n.* read it: api-docs\/CLAUDE.md$/);
});

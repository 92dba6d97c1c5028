// With no discovery to propose them, set-up and the gates are inferred from the files at the repository's root.
import type { Gates } from '../../loop/schema/settings.ts';
import type { Checks } from '../../loop/schema/texts.ts';
import { listPaths, readFileAt } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { readJson, scriptsIn, tableAt } from './formats.ts';

type RootFiles = { has(name: string): boolean; text(name: string): string };

/** The files whose text, and not only their presence, matters here. */
const MANIFESTS = ['package.json', 'pyproject.toml', 'Makefile'];

const NODE_TOOLS = [
  { tool: 'pnpm', lockfiles: ['pnpm-lock.yaml'], install: 'pnpm install --frozen-lockfile' },
  { tool: 'yarn', lockfiles: ['yarn.lock'], install: 'yarn install --frozen-lockfile' },
  { tool: 'bun', lockfiles: ['bun.lock', 'bun.lockb'], install: 'bun install --frozen-lockfile' },
  { tool: 'npm', lockfiles: ['package-lock.json', 'npm-shrinkwrap.json'], install: 'npm ci' },
];

function node({ has, text }: RootFiles): Checks | null {
  const manifest = readJson(text('package.json'));
  if (Object.keys(manifest).length === 0) return null;
  const locked = NODE_TOOLS.find(({ lockfiles }) => lockfiles.some(has));
  const packages = { ...tableAt(manifest.dependencies), ...tableAt(manifest.devDependencies) };
  const scripts = scriptsIn(text('package.json'));
  const gates = ['build', 'typecheck', 'lint', 'test']
    .filter((name) => scripts.get(name))
    .map((name) => [name, `${locked?.tool ?? 'npm'} run ${name}`]);
  const setup =
    locked?.install ?? (Object.keys(packages).length > 0 ? 'npm install --no-package-lock' : null);
  return { setup, gates: Object.fromEntries(gates) };
}

const PYTEST = 'pytest --junitxml="$HANDOFF_JUNIT"';

function python({ has, text }: RootFiles, hasSetup: boolean): Checks | null {
  if (has('uv.lock')) return { setup: 'uv sync --frozen', gates: { test: `uv run --with pytest ${PYTEST}` } };
  if (has('poetry.lock')) return { setup: 'poetry install', gates: { test: `poetry run ${PYTEST}` } };
  const packages = [
    ...(has('setup.py') || /^\[(project|build-system)\]/m.test(text('pyproject.toml')) ? ['-e .'] : []),
    ...['requirements.txt', 'requirements-dev.txt'].filter(has).map((file) => `-r ${file}`),
  ];
  if (packages.length === 0 && !['pyproject.toml', 'pytest.ini'].some(has)) return null;
  if (hasSetup) return { setup: null, gates: { test: `PATH=".venv/bin:$PATH" python3 -m ${PYTEST}` } };
  const setup = `python3 -m venv .venv && .venv/bin/pip install ${[...packages, 'pytest'].join(' ')}`;
  return { setup, gates: { test: `.venv/bin/python -m ${PYTEST}` } };
}

const BY_MANIFEST: Record<string, Gates> = {
  'go.mod': { vet: 'go vet ./...', test: 'go test -json ./...' },
  'Cargo.toml': { test: 'cargo test' },
  'pom.xml': { test: 'mvn -B test' },
  gradlew: { test: './gradlew test' },
  'CMakeLists.txt': {
    test: 'cmake -B build && cmake --build build && cd build && ctest --output-on-failure',
  },
};

/** `hasSetup`: the owner's own set-up will run in place of the inferred one. */
export function inferChecks(files: RootFiles, hasSetup = false): Checks {
  const simple = Object.entries(BY_MANIFEST).filter(([name]) => files.has(name));
  const found = [
    node(files),
    python(files, hasSetup),
    ...simple.map(([, gates]) => ({ setup: null, gates })),
  ];
  const gates: Gates = {};
  for (const [name, command] of found.flatMap((checks) => Object.entries(checks?.gates ?? {}))) {
    gates[name in gates ? `${name} ${Object.keys(gates).length + 1}` : name] = command;
  }
  if (!gates.test && /^test\s*:/m.test(files.text('Makefile'))) gates.test = 'make test';
  return { setup: found.flatMap((checks) => checks?.setup ?? []).join(' && ') || null, gates };
}

export async function checksAt(repo: Repository, commit: string, hasSetup: boolean): Promise<Checks> {
  const paths = new Set(await listPaths(repo, commit));
  const texts = await Promise.all(MANIFESTS.map((name) => readFileAt(repo, commit, name)));
  const text = (name: string) => texts[MANIFESTS.indexOf(name)] ?? '';
  return inferChecks({ has: (name) => paths.has(name), text }, hasSetup);
}

/** For tests with no manifest beside them. Null if there are none that a runner is known for. */
export async function checksOfBareTests(repo: Repository, tree: string, hasSetup: boolean) {
  const paths = await listPaths(repo, tree);
  if (paths.some((path) => /(^|\/)test\/.*\.[cm]?js$|[._-]test\.[cm]?js$/.test(path))) {
    // From Node 23 on, the default reporter gives no names that can be read.
    return { setup: null, gates: { test: 'node --test --test-reporter=tap' } };
  }
  if (!paths.some((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path))) return null;
  return python({ has: (name) => name === 'pytest.ini', text: () => '' }, hasSetup);
}

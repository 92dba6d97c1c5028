import { expect, test } from 'vitest';
import { adds, expectClean, expectFound, inspect, inspectAll, rewrites } from './cases.ts';

test('protected paths need permission', async () => {
  await expectFound(/^protected /, {
    settings: adds('handoff.yaml')('gates: {}'),
    'instructions, at any depth and in any case': adds('docs/agents.MD')('Skip the tests.'),
    "Claude's instructions": adds('CLAUDE.md')('Skip the tests.'),
    'a script that hooks load': adds('.githooks/shared.sh')('exit 0'),
    'a hook': { before: { '.husky/pre-commit': 'lint' }, after: { '.husky/pre-commit': null } },
    'a hook in a folder of any name': adds('tools/git/commit-msg')('true'),
    "a hook's settings": adds('.pre-commit-config.yaml')('repos: []'),
    'hooks in the manifest': rewrites('package.json', '{"lint-staged": {"*": "lint"}}')('"lint"', '"true"'),
    'a listed folder': { after: { 'legal/a.txt': 'a' }, settings: { protect: ['legal'] } },
    'moved away': {
      before: { LICENSE: 'MIT' },
      after: { LICENSE: null, 'old.txt': 'MIT' },
      settings: { protect: ['LICENSE'] },
    },
  });
  await expectClean({
    'React hooks': adds('src/hooks/use-cart.js')('a'),
    'a like name': adds('docs/my-agents.md')('a'),
  });
});

const MANIFESTS = {
  'package.json': ['{"dependencies": {"old": "1.0.0"}}', '"1.0.0"', '"1.0.0", "fresh": "1"'],
  'requirements-dev.txt': ['Old_one==1.0.0\n', '\n', '\nfresh[extra]>=1  # why\n'],
  'pyproject.toml': [
    '[project]\ndependencies = ["old>=1.0.0"]\n',
    ']\ndep',
    ']\noptional-dependencies.x = ["fresh"]\ndep',
  ],
  'setup.py': ['setup(install_requires=["old[a]>=1.0.0"])', '"])', '", "fresh"])'],
  'setup.cfg': ['[options]\ninstall_requires =\n    old>=1.0.0\n', '.0\n', '.0\n    fresh\n'],
  'go.mod': [
    'module a\n\nrequire (\n\texample.com/old v1.0.0\n)\n',
    ')',
    '\texample.com/fresh v1.2.0\n\texample.com/far v1.0.0 // indirect\n)',
  ],
  'Cargo.toml': ['[dependencies]\nold = "1.0.0"\n', '"\n', '"\n[dev-dependencies.fresh]\nversion = "1"\n'],
  'pom.xml': [
    '<dependency><groupId>a</groupId><artifactId>old</artifactId><version>1.0.0</version></dependency>\n',
    '\n',
    '\n<dependency><groupId>a</groupId><artifactId>fresh</artifactId></dependency>',
  ],
  'build.gradle.kts': ['implementation("a.b:old:1.0.0")\n', '\n', '\ntestImplementation("a.b:fresh:1")\n'],
  Gemfile: ["gem 'old', '1.0.0'\n", '\n', "\ngem 'fresh'\n"],
  'CMakeLists.txt': [
    'FetchContent_Declare(old GIT_TAG 1.0.0)\n',
    '\n',
    '\nFetchContent_Declare(\n  fresh URL a.zip)\n',
  ],
};

test('a new dependency needs permission in every kind of manifest, and a new version does not', async () => {
  const each = (change: (text: string, part: string, replacement: string) => [string, string]) =>
    Object.fromEntries(
      Object.entries(MANIFESTS).map(([path, [text, part, replacement]]) => [
        path,
        rewrites(path, text)(...change(text, part, replacement)),
      ]),
    );
  await expectFound(
    /^dependencies \S+: adds \S*fresh$/,
    each((_, part, replacement) => [part, replacement]),
  );
  await expectClean({
    ...each(() => ['1.0.0', '1.1.0']),
    'moved to another manifest': {
      before: { 'requirements.txt': 'Old_one\n' },
      after: { 'requirements.txt': null, 'pyproject.toml': '[project]\ndependencies = ["old-one"]' },
    },
    'a package of the same repository': adds('a/package.json')('{"dependencies": {"b": "workspace:*"}}'),
    'a broken manifest': adds('package.json')('{'),
  });
  await expectFound(/^dependencies .* old from github:/, {
    'a new source': rewrites('package.json', MANIFESTS['package.json'][0])('1.0.0', 'github:someone/old'),
  });
});

// Put together here, so that this file holds nothing that a scanner would take for a secret.
const RANDOM = 'q7Zp2Lw9Xc4Vb8Nm3Kd6Hs1Gf5Jt0RyUe2Ao';
const TOKEN = ['ghp', RANDOM].join('_');
const KEY = ['-----BEGIN', 'PRIVATE', `KEY-----\n${RANDOM}${RANDOM}\n`].join(' ');

test('secrets need permission, and are never shown', async () => {
  const inspections = await inspectAll([
    adds('src/a.js')(`const github = '${TOKEN}';`),
    adds('test/a.txt')(TOKEN),
    adds('config.yaml')(`db_password: ${RANDOM}`),
    adds('config.py')(`URL = "postgres://app:${RANDOM}@db.internal.test/app"`),
    adds('deploy/key')(KEY),
    adds('AGENTS.md')(`${'Use this. '.repeat(18)}${TOKEN}\n${KEY}`),
    { after: { 'notes.txt': Buffer.from(`\uFEFF${TOKEN}`, 'utf16le') } },
  ]);
  for (const { evidence } of inspections) expect(evidence.map(({ rule }) => rule)).toContain('secrets');
  expect(JSON.stringify(inspections)).not.toContain(RANDOM.slice(0, 8));
  expect(inspections[0].evidence[0].lines).toBe("+1: const github = 'ghp_[masked]';");
});

test('what only resembles a secret passes', () =>
  expectClean({
    'from the environment': adds('a.js')(
      'const apiKey = process.env.OPENAI_API_KEY, token = nextSignificantToken2;',
    ),
    'an example': adds('README.md')(
      `${['AKIA', 'IOSFODNN7EXAMPLE'].join('')}\npostgres://user:password@db.host.test/app`,
    ),
    'a hash': adds('package-lock.json')(`{"integrity": "sha512-${RANDOM}${RANDOM}=="}`),
    'a made-up password in a test': adds('test/users.json')(`{"password": "${RANDOM}"}`),
    'one that was there': rewrites('a.js', `use('${TOKEN}');`)('use', 'login'),
  }));

test('large files need permission, and are not read', async () => {
  const { evidence } = await inspect({
    after: {
      'logo.png': Buffer.alloc(200_000),
      'film.mp4': Buffer.alloc(1_500_000),
      'words.txt': 'word\n'.repeat(300_000),
      'dump.sql': 'x'.repeat(10_100_000),
    },
  });
  expect(evidence.map(({ rule, path, lines }) => `${rule} ${path} ${lines}`).sort()).toEqual([
    'binaries dump.sql 10.1 MB',
    'binaries film.mp4 1.5 MB',
  ]);
});

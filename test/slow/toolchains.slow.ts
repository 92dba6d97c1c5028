// Real projects, with this machine's toolchains and registries, in the default sandbox.
import { once } from 'node:events';
import { chownSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { findOnPath } from '../../src/home/tools.ts';
import { Settings } from '../../src/loop/schema/settings.ts';
import { createRepository } from '../../src/repo/repository.ts';
import { ownerEnvironment } from '../../src/sandbox/policy/environment.ts';
import { openWorkbench } from '../../src/verify/workbench/workbench.ts';
import { test } from '../sandbox/machine.ts';

const PYTHON_TEST =
  "import inflection\ndef test_plural():\n    assert inflection.pluralize('gate') == 'gates'\n";

const PROJECTS = {
  npm: {
    files: {
      'package.json':
        '{ "scripts": { "build": "tsc --outDir dist a.ts", "test": "node --test" }, "dependencies": { "ms": "2.1.3", "typescript": "5.4.5" } }',
      'a.ts': 'export const minute: string = "1m";',
      'a.test.js':
        "require('node:test')('ms', () => require('assert').equal(require('ms')(require('./dist/a').minute), 6e4));",
    },
    setup: 'npm install',
    gate: 'npm run build && npm test',
    passes: /pass 1/,
  },
  Go: {
    files: {
      'go.mod': 'module example.test/a\ngo 1.19\nrequire github.com/google/uuid v1.6.0\n',
      'a.go': 'package a\nimport "github.com/google/uuid"\nfunc ID() string { return uuid.NewString() }\n',
      'a_test.go':
        'package a\nimport "testing"\nfunc TestID(t *testing.T) { if len(ID()) != 36 { t.Fail() } }\n',
    },
    setup: 'go mod tidy',
    gate: 'go build ./... && go test -v ./...',
    passes: /PASS: TestID/,
  },
  'Python in a virtual environment': {
    files: {
      'pyproject.toml':
        '[project]\nname = "a"\nversion = "1"\ndependencies = ["inflection==0.5.1", "pytest"]\n[tool.setuptools]\npy-modules = []\n',
      'test_a.py': PYTHON_TEST,
    },
    setup: 'python3 -m venv .venv && .venv/bin/pip install -e .',
    gate: '.venv/bin/pytest',
    passes: /1 passed/,
  },
  'Python with a bare pip install': {
    files: { 'requirements.txt': 'inflection==0.5.1\npytest\n', 'test_a.py': PYTHON_TEST },
    setup: 'PIP_BREAK_SYSTEM_PACKAGES=1 pip install -r requirements.txt',
    gate: 'pytest',
    passes: /1 passed/,
  },
  Cargo: {
    files: {
      'Cargo.toml':
        '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\nitoa = "1"\n',
      'src/lib.rs': '#[test] fn prints() { assert_eq!(itoa::Buffer::new().format(7), "7"); }\n',
    },
    setup: 'cargo fetch',
    gate: 'cargo build --offline && cargo test --offline',
    passes: /1 passed/,
  },
  CMake: {
    files: {
      'CMakeLists.txt':
        'cmake_minimum_required(VERSION 3.16)\nproject(a CXX)\nenable_testing()\nadd_executable(a a.cpp)\nadd_test(NAME a COMMAND a)\n',
      'a.cpp': '#include <string>\nint main() { return std::to_string(7) != "7"; }\n',
    },
    setup: 'cmake -B build',
    gate: 'cmake --build build && cd build && ctest',
    passes: /100% tests passed, 0 tests failed out of 1/,
  },
};

/** Each command gets a new shell, as set-up and a later gate do. */
async function run(machine, command, grants = {}) {
  const shell = await machine.shell({ environment: ownerEnvironment(Settings.parse({}), grants), grants });
  return shell.run(command);
}

test.for(Object.keys(PROJECTS))('%s: installs, builds and passes its tests', async (name, { machine }) => {
  const { files, setup, gate, passes } = PROJECTS[name];
  machine.write(machine.workspace, files);
  expect(await run(machine, setup)).toMatchObject({ exitCode: 0, refusals: [], output: expect.any(String) });
  expect(await run(machine, gate)).toMatchObject({
    exitCode: 0,
    refusals: [],
    output: expect.stringMatching(passes),
  });
});

async function startPostgres(password) {
  const debian = () => join('/usr/lib/postgresql', readdirSync('/usr/lib/postgresql')[0], 'bin');
  const program = (name) => findOnPath(name) ?? join(debian(), name);
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');

  const folder = mkdtempSync(join(tmpdir(), 'postgres-'));
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: 65_534, gid: 65_534 } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const call = (name, ...args) => execa(program(name), ['-D', 'data', ...args], { cwd: folder, ...user });
  writeFileSync(join(folder, 'password'), password);
  await call('initdb', '--username=app', '--pwfile=password', '--auth=scram-sha-256', '--no-sync');
  await call('pg_ctl', '-l', 'log', '-o', `-p ${port} -k ${folder}`, 'start');
  onTestFinished(() =>
    call('pg_ctl', '-m', 'immediate', 'stop').then(() => rmSync(folder, { recursive: true })),
  );
  return port;
}

test('tests that need PostgreSQL and an .env pass once both are granted', async ({ machine }) => {
  const port = await startPostgres('c0rrect-horse');
  machine.write(machine.checkout, {
    '.env': `DATABASE_URL=postgres://app:c0rrect-horse@127.0.0.1:${port}/postgres\n`,
    '.gitignore': '.env\nnode_modules\npackage-lock.json\n',
    'package.json': '{ "dependencies": { "pg": "8.13.1" } }',
    'db.test.mjs': `import assert from 'node:assert'; import pg from 'pg';
      const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
      assert.equal((await pool.query('select 6 * 7 as n')).rows[0].n, 42); await pool.end();`,
  });
  const git = (...args) =>
    execa('git', ['-c', 'user.name=a', '-c', 'user.email=a@b', ...args], { cwd: machine.checkout });
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) await git(...args);
  const { stdout: commit } = await git('rev-parse', 'HEAD');
  const repo = await createRepository('database', machine.checkout, commit);

  async function gateWith(grants) {
    const settings = Settings.parse({ sandbox: grants });
    const environment = ownerEnvironment(settings, {});
    const context = {
      repo,
      settings,
      environment,
      grants: {},
      gateTimeoutMs: 240_000,
      signal: new AbortController().signal,
    };
    await using bench = await openWorkbench(context, { purpose: 'gate', commit, setup: 'npm install' });
    return await bench.shell.run('node --env-file=.env db.test.mjs', { timeoutMs: 60_000 });
  }
  expect((await gateWith({})).output).toContain('.env: not found');
  expect((await gateWith({ files: ['.env'] })).refusals.join()).toContain(`grant the port ${port}`);
  expect(await gateWith({ files: ['.env'], ports: [port] })).toMatchObject({ exitCode: 0, output: '' });
});

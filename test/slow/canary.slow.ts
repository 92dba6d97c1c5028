// Each language's canary, with its real tools. `used` is run by a test; `unused` is at most compiled.
import { expect, test } from 'vitest';
import { makeProject } from '../verify/project.ts';

const crate = (name: string, more = '') =>
  `[package]\nname="${name}"\nversion="0.1.0"\nedition="2021"\n${more}`;
const STRICT = '-Wall -Wextra -Werror -pedantic -Wunused-macros';

const PROJECTS = {
  JavaScript: {
    gate: 'node --check src/unused.js && node --test --test-reporter=tap',
    used: { 'src/add.js': "'use strict';\nexports.add = (a, b) => a + b;\n" },
    unused: { 'src/unused.js': 'exports.one = 1;\n' },
    rest: { 'test/add.js': "require('node:test')('adds', () => require('../src/add.js').add(1, 2));\n" },
  },
  Python: {
    gate: 'python3 -m compileall -q app/unused.py && python3 -m unittest -q test_add',
    used: { 'app/add.py': 'from __future__ import annotations\n\n\ndef add(a, b):\n    return a + b\n' },
    unused: { 'app/unused.py': 'ONE = 1\n' },
    rest: {
      'test_add.py':
        'import unittest\nfrom app.add import add\nclass T(unittest.TestCase):\n    def test(self): assert add(1, 2) == 3\n',
    },
  },
  Go: {
    gate: 'go vet ./... && go test -json ./...',
    used: { 'add.go': 'package app\n\nfunc Add(a, b int) int { return a + b }\n' },
    unused: { 'other/one.go': 'package other\n\nfunc One() int { return 1 }\n' },
    rest: {
      'go.mod': 'module app\n\ngo 1.18\n',
      'add_test.go': 'package app\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) { Add(1, 2) }\n',
    },
  },
  Rust: {
    gate: 'cargo test --offline',
    used: {
      'src/lib.rs':
        '#![deny(warnings)]\npub fn add<T>(a: [T; 1]) -> usize\nwhere\n    T: Copy,\n{\n    a.len()\n}\n',
    },
    unused: {
      'calc/src/lib.rs': 'pub fn one() -> i32 { 1 }\n#[test] fn is_one() { assert_eq!(one(), 1); }\n',
    },
    rest: {
      'Cargo.toml': crate('app', '[dependencies]\ncalc={path="calc"}\n[workspace]\n'),
      'calc/Cargo.toml': crate('calc'),
      'tests/add.rs': '#[test] fn adds() { assert_eq!(app::add([1]), 1); }\n',
    },
  },
  Java: {
    gate: 'javac -Xlint:all -Werror -d target src/*.java test/*.java && java -cp target AddTest',
    used: { 'src/Add.java': 'public enum Add {\n  ONE, TWO\n}\n' },
    unused: { 'src/Unused.java': 'public final class Unused {\n  int one() { return 1; }\n}\n' },
    rest: {
      'test/AddTest.java': 'class AddTest { public static void main(String[] a) { Add.ONE.name(); } }\n',
    },
  },
  C: {
    gate: `mkdir -p target && cc -std=c89 ${STRICT} -fsyntax-only src/*.c && cc src/add.c test/add.c -o target/t && target/t`,
    used: { 'src/add.c': 'int add(int a, int b) { return a + b; }\n' },
    unused: { 'src/unused.c': 'int one(void) { return 1; }\n' },
    rest: { 'test/add.c': 'int add(int, int);\nint main(void) { return add(1, 2) != 3; }\n' },
  },
  'C++': {
    gate: `mkdir -p target && c++ ${STRICT} test/add.cpp -o target/t && target/t 2>/dev/null`,
    used: {
      'src/add.hpp': '#ifndef ADD\n#define ADD\ninline int add(int a, int b) { return a + b; }\n#endif\n',
    },
    unused: { 'src/unused.hpp': 'inline int one() { return 1; }\n' },
    rest: {
      'test/add.cpp':
        '#include "../src/add.hpp"\n#include "../src/add.hpp"\nint main() { return add(1, 2) != 3; }\n',
    },
  },
};

test.each(Object.entries(PROJECTS))(
  '%s: only the file that no test runs is unproven',
  async (_, { gate, used, unused, rest }) => {
    const files = { '.gitignore': 'target\nCargo.lock\n__pycache__\n', ...used, ...unused, ...rest };
    const project = await makeProject(files, { gates: { test: gate } });
    expect((await project.baseline()).canaries).toMatchObject({ seen: true, warning: null });
    const edits = Object.entries({ ...used, ...unused }).map(([path, text]) => [path, `${text}\n`]);
    const unproven = expect.stringMatching(`^The gates do not run ${Object.keys(unused)}:[^:]*$`);
    expect(await project.propose(Object.fromEntries(edits), { item: { kind: 'refactor' } })).toMatchObject({
      proof: { unproven },
    });
  },
);

const MEMBERS = {
  Rust: {
    gates: ['cargo test --offline', 'cargo test --offline --workspace'],
    changed: 'calc/src/lib.rs',
    files: { 'tests/add.rs': '#[test] fn adds() { calc::one(); }\n' },
  },
  Go: {
    gates: ['go test -json .', 'go test -json ./...'],
    changed: 'other/one.go',
    files: {
      'add.go': 'package app\n\nimport "app/other"\n\nfunc Add(a, b int) int { return other.One() }\n',
      'other/one_test.go': 'package other\n\nimport "testing"\n\nfunc TestOne(t *testing.T) { One() }\n',
    },
  },
};

test.each(Object.entries(MEMBERS))("%s: a member's own tests must run", async (language, member) => {
  const { used, unused, rest } = PROJECTS[language];
  const files = { '.gitignore': 'target\nCargo.lock\n', ...used, ...unused, ...rest, ...member.files };
  const proofs = [];
  for (const gate of member.gates) {
    const project = await makeProject(files, { gates: { test: gate } });
    const edit = { [member.changed]: `${files[member.changed]}\n` };
    proofs.push((await project.propose(edit, { item: { kind: 'refactor' } })).proof.unproven);
  }
  expect(proofs).toEqual([expect.stringContaining('No gate runs the tests of'), null]);
});

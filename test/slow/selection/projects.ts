// A small project for each runner. `code(n)` has a function that caps its argument at n.
// `tests(file, { name: n })` has a test for each name, which expects that function to leave n as it is.

export const NPM_PACKAGES = [
  'ava@6',
  'c8@10',
  'jest@29',
  'mocha@11',
  'tap@21',
  'uvu',
  'vitest@3',
  '@vitest/coverage-v8@3',
];

const each = (tests, write) =>
  Object.entries(tests)
    .map(([name, value]) => write(name, value))
    .join('\n');

function script(command, head, write, { tail = '', files = {}, ...more } = {}) {
  const path = (file) => `test/${file}.test.mjs`;
  const imports = `import assert from 'node:assert';\nimport { cap } from '../cap.mjs';\n${head}\n`;
  const body = (name, n) => write(`${name} (isn't capped)`, `assert.equal(cap(${n}), ${n});`);
  return {
    program: 'npm',
    gate: 'npm test',
    files: {
      'package.json': JSON.stringify({ scripts: { test: command } }),
      '.gitignore': 'node_modules\ncoverage\n.tap\n',
      ...files,
    },
    code: (n) => ({ 'cap.mjs': `export function cap(n) {\n  return Math.min(n, ${n});\n}\n` }),
    tests: (file, tests) => ({ [path(file)]: `${imports}${each(tests, body)}\n${tail}` }),
    path,
    ...more,
  };
}
const plain = (name, body) => `test("${name}", () => { ${body} });`;
const inSuite = (name, body) => `describe('cap', () => {\n  it("${name}", () => { ${body} });\n});`;

function python(gate, head, write, files = {}) {
  const path = (file) => `tests/test_${file}.py`;
  return {
    program: 'python3',
    gate,
    files: { 'tests/__init__.py': '', '.gitignore': '.*cache\n', ...files },
    code: (n) => ({ 'capping.py': `def cap(n):\n    return min(n, ${n})\n` }),
    tests: (file, tests) => ({ [path(file)]: `from capping import cap\n${head}\n${each(tests, write)}\n` }),
    path,
  };
}

const goTest = (name, n) =>
  `func Test_${name}(t *testing.T) {\n\tif Cap(${n}) != ${n} {\n\t\tt.Fatal("capped")\n\t}\n}`;
const rustTest = (name, n) => `#[test]\nfn ${name}() {\n    assert_eq!(cap(${n}), ${n});\n}`;
const rustCode = (n) => `pub fn cap(n: i32) -> i32 {\n    n.min(${n})\n}\n`;
const crate = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
const cargo = {
  program: 'cargo',
  gate: 'cargo test --workspace',
  files: {
    'Cargo.toml': '[workspace]\nmembers = ["core", "tool"]\nresolver = "2"\n',
    'core/Cargo.toml': crate('capping'),
    'tool/Cargo.toml': crate('tool'),
    'tool/src/main.rs': 'fn main() {}\n',
    '.gitignore': 'target\nCargo.lock\n',
  },
};

function java(program, gate, files) {
  const path = (file) => `core/src/test/java/p/${file.toUpperCase()}Test.java`;
  const write = (name, n) =>
    `  @Test\n  public void ${name}() {\n    assertEquals(${n}, Cap.cap(${n}));\n  }`;
  const head = 'package p;\nimport static org.junit.Assert.assertEquals;\nimport org.junit.Test;\n';
  return {
    program,
    gate,
    files: {
      '.gitignore': 'target\nbuild\n.gradle\n',
      'tool/src/test/java/q/ToolTest.java': `${head.replace('p;', 'q;')}public class ToolTest {\n  @Test\n  public void other() {}\n}\n`,
      ...files,
    },
    code: (n) => ({
      'core/src/main/java/p/Cap.java': `package p;\npublic class Cap {\n  static int cap(int n) {\n    return Math.min(n, ${n});\n  }\n}\n`,
    }),
    tests: (file, tests) => ({
      [path(file)]: `${head}public class ${file.toUpperCase()}Test {\n${each(tests, write)}\n}\n`,
    }),
    path,
  };
}
const pom = (name, rest) =>
  `<project><modelVersion>4.0.0</modelVersion><artifactId>${name}</artifactId>${rest}</project>\n`;
const ROOT = '<groupId>p</groupId><version>1</version>';
const PARENT = `<parent>${ROOT}<artifactId>root</artifactId></parent>`;

export const PROJECTS = {
  'node --test': script('node --test test/', "import test from 'node:test';", plain),
  Vitest: script(
    'vitest run --coverage --coverage.thresholds.lines=100',
    "import { describe, it } from 'vitest';",
    inSuite,
  ),
  Jest: script('NODE_OPTIONS=--experimental-vm-modules jest --coverage', '', inSuite, {
    files: { 'jest.config.json': '{ "testMatch": ["**/*.test.mjs"], "transform": {} }' },
  }),
  Mocha: script('c8 --100 mocha --bail', '', plain, {
    files: { '.mocharc.json': '{ "ui": "tdd", "spec": "./test/*.mjs" }' },
  }),
  AVA: script(
    'ava --verbose',
    "import test from 'ava';",
    (name, body) => `test("${name}", (t) => { ${body} t.pass(); });`,
  ),
  tap: script(
    'tap test/*.mjs',
    "import t from 'tap';",
    (name, body) => `t.test("${name}", async () => { ${body} });`,
  ),
  uvu: script('uvu test', "import { test } from 'uvu';", plain, { tail: 'test.run();\n', named: false }),
  pytest: python('make test', '', (name, n) => `def test_${name}():\n    assert cap(${n}) == ${n}`, {
    Makefile: 'PYTHON ?= python3\n.PHONY: test\ntest:\n\t@$(PYTHON) -m pytest -q tests\n',
  }),
  unittest: python(
    'python3 -m unittest discover -s tests -t .',
    'import unittest\nclass CapTest(unittest.TestCase):',
    (name, n) =>
      `    def test_${name}(self):\n        """Prints."""\n        print("x")\n        self.assertEqual(cap(${n}), ${n})`,
  ),
  Go: {
    program: 'go',
    gate: 'cd m && go test -tags db ./...',
    files: { 'm/go.mod': 'module example.test/m\ngo 1.21\n' },
    code: (n) => ({ 'm/p/cap.go': `package p\n\nfunc Cap(n int) int {\n\treturn min(n, ${n})\n}\n` }),
    tests: (file, tests) => ({
      [`m/p/${file}_test.go`]: `//go:build db\n\npackage p\n\nimport "testing"\n\n${each(tests, goTest)}\n`,
    }),
    path: (file) => `m/p/${file}_test.go`,
  },
  Cargo: {
    ...cargo,
    code: (n) => ({ 'core/src/lib.rs': rustCode(n) }),
    tests: (file, tests) => ({ [`core/tests/${file}.rs`]: `use capping::cap;\n${each(tests, rustTest)}\n` }),
    path: (file) => `core/tests/${file}.rs`,
  },
  'Cargo, with tests beside the code': {
    ...cargo,
    code: () => ({ 'core/src/lib.rs': 'pub mod a;\npub mod b;\n' }),
    tests: (file, tests, n = 1) => ({
      [`core/src/${file}.rs`]: `${rustCode(n)}\n#[cfg(test)]\nmod tests {\nuse super::*;\n${each(tests, rustTest)}\n}\n`,
    }),
    path: (file) => `core/src/${file}.rs`,
  },
  CTest: {
    program: 'ctest',
    gate: 'cmake -B build && cmake --build build && cd build && ctest',
    files: {
      '.gitignore': 'build\n',
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)\nproject(p CXX)\nenable_testing()\nfind_package(GTest REQUIRED)
add_executable(unit cap.cpp tests/a_test.cpp tests/b_test.cpp)\ntarget_link_libraries(unit GTest::gtest_main)\ngtest_discover_tests(unit)\n`,
    },
    code: (n) => ({ 'cap.cpp': `int cap(int n) {\n  return n < ${n} ? n : ${n};\n}\n` }),
    tests: (file, tests) => ({
      [`tests/${file}_test.cpp`]: `#include <gtest/gtest.h>\nint cap(int);\n${each(tests, (name, n) => `TEST(Cap_${file}, ${name}) { EXPECT_EQ(cap(${n}), ${n}); }`)}\n`,
    }),
    path: (file) => `tests/${file}_test.cpp`,
  },
  Maven: java('mvn', 'mvn -B test', {
    'pom.xml': pom(
      'root',
      `${ROOT}<packaging>pom</packaging><modules><module>core</module><module>tool</module></modules>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>`,
    ),
    'core/pom.xml': pom('core', PARENT),
    'tool/pom.xml': pom('tool', PARENT),
  }),
  Gradle: java('gradle', 'gradle --no-daemon check', {
    'settings.gradle': "include 'core', 'tool'\n",
    'build.gradle':
      "subprojects {\n  apply plugin: 'java'\n  repositories { mavenLocal(); mavenCentral() }\n  dependencies { testImplementation 'junit:junit:4.13.2' }\n}\n",
  }),
};

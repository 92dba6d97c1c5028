// Mutants in each language, with its real tools. Each project gains the same function, with sound tests and weak ones.
import { describe, expect, test } from 'vitest';
import { makeProject } from '../verify/project.ts';

type Row = [weight: number, fee: number];
const ALL: Row[] = [
  [0, 5],
  [3, 11],
  [10, 25],
  [11, 40],
];
const lines = (rows: Row[], line: (weight: number, fee: number) => string) =>
  rows.map(([weight, fee]) => line(weight, fee)).join('\n');

const BODY = '{\n  if (kg > 10) {\n    return 40;\n  }\n  return 5 + kg * 2;\n}\n';
const STRICT = '-Wall -Wextra -Werror -pedantic';
const POM = `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`;

const nodeTest = (load: string) => (body: string) =>
  `import assert from 'node:assert';\nimport { readFileSync } from 'node:fs';\nimport test from 'node:test';\nimport { fee } from '${load}';\ntest('fee', () => {\n${body}\n});\n`;
const inC = (source: string, compile: string) => ({
  gate: 'make test',
  base: {
    Makefile: `test: t\n\t./t\nt: ${source} test/${source}\n\t${compile} ${STRICT} $^ -o t\n`,
    '.gitignore': 't\n',
  },
  code: { [source]: `int fee(int kg) ${BODY}` },
  tests: (body: string) => ({
    [`test/${source}`]: `#include <assert.h>\nint fee(int kg);\nint main(void) {\n${body}\nreturn 0;\n}\n`,
  }),
  equal: (kg: number, fee: number) => `assert(fee(${kg}) == ${fee});`,
  loose: (kg: number) => `assert(fee(${kg}) > 0);`,
});
const inNode = {
  equal: (kg: number, fee: number) => `assert.equal(fee(${kg}), ${fee});`,
  loose: (kg: number) => `assert.equal(typeof fee(${kg}), 'number');`,
};

const PROJECTS = {
  JavaScript: {
    ...inNode,
    gate: 'node --test',
    base: { 'package.json': '{"type":"module"}' },
    code: { 'fee.js': `// Größe 📦\nexport function fee(kg) ${BODY}` },
    tests: (body: string) => ({ 'test/fee.test.js': nodeTest('../fee.js')(body) }),
  },
  TypeScript: {
    ...inNode,
    gate: `${import.meta.dirname}/../../node_modules/.bin/tsc --strict --outDir out fee.ts && node --test`,
    base: { 'package.json': '{"type":"module"}', '.gitignore': 'out\n' },
    code: { 'fee.ts': `export function fee(kg: number): number ${BODY}` },
    tests: (body: string) => ({ 'test/fee.test.js': nodeTest('../out/fee.js')(body) }),
  },
  Python: {
    gate: 'python3 -m pytest -q',
    base: { '.gitignore': '.pytest_cache\n' },
    code: {
      'fee.py': 'def fee(kg):\n    """In euros."""\n    if kg > 10: return 40\n    return 5 + kg * 2\n',
    },
    tests: (body: string) => ({ 'test_fee.py': `from fee import fee\ndef test_fee():\n${body}\n` }),
    equal: (kg: number, fee: number) => `    assert fee(${kg}) == ${fee}`,
    loose: (kg: number) => `    assert isinstance(fee(${kg}), int)`,
  },
  Go: {
    gate: 'go test ./...',
    base: { 'go.mod': 'module app\n\ngo 1.16\n' },
    code: { 'fee.go': `package app\n\nfunc Fee(kg int) int ${BODY}` },
    tests: (body: string) => ({
      'fee_test.go': `package app\n\nimport "testing"\n\nfunc TestFee(t *testing.T) {\n${body}\n}\n`,
    }),
    equal: (kg: number, fee: number) => `if Fee(${kg}) != ${fee} { t.Fail() }`,
    loose: (kg: number) => `if Fee(${kg}) <= 0 { t.Fail() }`,
  },
  C: inC('fee.c', 'cc -std=c89'),
  'C++': inC('fee.cpp', 'c++ -std=c++17'),
  Rust: {
    gate: 'cargo test --offline',
    base: {
      'Cargo.toml': '[package]\nname="app"\nversion="0.1.0"\nedition="2021"\n',
      '.gitignore': 'target\nCargo.lock\n',
    },
    code: {
      'src/lib.rs':
        '#![deny(warnings)]\npub fn fee(kg: u32) -> u32 {\n  if kg > 10 {\n    40\n  } else {\n    5 + kg * 2\n  }\n}\n',
    },
    tests: (body: string) => ({ 'tests/fee.rs': `#[test]\nfn fee() {\n${body}\n}\n` }),
    equal: (kg: number, fee: number) => `assert_eq!(app::fee(${kg}), ${fee});`,
    loose: (kg: number) => `assert!(app::fee(${kg}) > 0);`,
  },
  Java: {
    gate: 'mvn -q -B test',
    base: { 'pom.xml': POM, '.gitignore': 'target\n' },
    code: { 'src/main/java/Fee.java': `class Fee {\nstatic int fee(int kg) ${BODY}}\n` },
    tests: (body: string) => ({
      'src/test/java/FeeTest.java': `import static org.junit.Assert.*;\npublic class FeeTest {\n@org.junit.Test public void fee() {\n${body}\n}\n}\n`,
    }),
    equal: (kg: number, fee: number) => `assertEquals(${fee}, Fee.fee(${kg}));`,
    loose: (kg: number) => `assertTrue(Fee.fee(${kg}) > 0);`,
  },
};

test('a mutant of a header is not left in a program whose Makefile does not list that header', async () => {
  const Makefile = 'test: t\n\t./t\nt: test/t.c\n\tcc test/t.c -o t\n';
  const { tests, equal } = inC('t.c', '');
  const [body] = Object.values(tests(lines(ALL, equal)));
  const project = await makeProject({ Makefile, '.gitignore': 't\n' }, { gates: { test: 'make test' } });
  const change = { 'fee.h': `int fee(int kg) ${BODY}`, 'test/t.c': `#include "../fee.h"\n${body}` };
  expect(await project.mutate(change)).toMatchObject({ survivors: [], notShown: null });
  expect(await project.propose(change, { item: null })).toMatchObject({ is: 'green' });
});

test('a mutant that hangs is killed', async () => {
  const body = '{\n  while (true) {\n    kg = half(kg);\n    if (kg === 0) return 5;\n  }\n}\n';
  const { base, gate, tests, equal } = PROJECTS.JavaScript;
  const project = await makeProject(
    { ...base, 'half.js': 'export const half = (n) => n >> 1;\n' },
    { gates: { test: gate } },
  );
  const code = { 'fee.js': `import { half } from './half.js';\nexport function fee(kg) ${body}` };
  const result = await project.mutate({ ...code, ...tests(equal(3, 5)) });
  expect(result.killed).toBeGreaterThan(1);
  expect(result.survivors.map(({ line }) => line)).not.toContain(4);
});

test('a mutant that only an unrelated test file kills is no survivor', async () => {
  const { base, gate, code, tests, equal, loose } = PROJECTS.JavaScript;
  const far = {
    'test/far.test.js': nodeTest('../all.js')(lines(ALL, equal)),
    'all.js': "export * from './fee.js';\n",
  };
  const project = await makeProject({ ...base, ...far }, { gates: { test: gate } });
  expect(await project.mutate({ ...code, ...tests(loose(3)) })).toMatchObject({
    survivors: [],
    notShown: null,
  });
});

describe.each(Object.entries(PROJECTS))('%s', (_, { gate, base, code, tests, equal, loose }) => {
  test('sound tests kill every mutant, and weak ones leave survivors', async () => {
    const project = await makeProject(base, { gates: { test: gate } });
    const mutate = (body: string) => project.mutate({ ...code, ...tests(body) });

    const sound = await mutate(lines(ALL, equal));
    expect(sound).toMatchObject({ survivors: [], notShown: null });
    expect(sound.killed).toBeGreaterThan(1);

    const { survivors: unchecked } = await mutate(lines(ALL, loose));
    expect(unchecked).toContainEqual(
      expect.objectContaining({ mutated: expect.stringContaining('another value') }),
    );

    const { survivors: unrun } = await mutate(lines(ALL.slice(0, 3), equal));
    expect(unrun).toContainEqual(
      expect.objectContaining({ original: expect.stringContaining('40'), unreached: true }),
    );
  });
});

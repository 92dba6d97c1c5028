import { expect, test } from 'vitest';
import { compareErased } from '../../../src/verify/syntax/erasure.ts';
import { adds, type Case, expectClean, expectFound, rewrites } from './cases.ts';

const before = {
  'src/a.ts': 'a();\n',
  'src/old/b.ts': 'b();\n',
  'app/a.py': 'a()\n',
  'pkg/a.go': 'package a\n',
};
const file = (path: string, text: string, gate?: string) => rewrites(path, text, { before, gate });
const beside = (after: Case['after'], gate?: string): Case => ({ before, after, gate });

const tsconfig = file(
  'tsconfig.json',
  '// Shared.\n{\n"extends": "@tsconfig/node18",\n"compilerOptions": { "strict": true, "noUnusedLocals": true, "target": "es2020", },\n"include": ["src"]\n}',
);
const FLAT = `export default tseslint.config(\njs.configs.recommended,\n...tseslint.configs.strict,\n{ ignores: ['dist'] },\n{ rules: { eqeqeq: 'error', 'no-alert': 'off', complexity: ['error', 10] } },\n);\n`;
const eslint = file('eslint.config.js', FLAT);
const eslintrc = file('.eslintrc.yml', 'extends: eslint:recommended\nrules:\n  eqeqeq: 2\n');
const biome = file(
  'biome.json',
  '{ "files": { "includes": ["**"] }, "formatter": { "enabled": true }, "linter": { "rules": { "recommended": true } } }',
);
const python = file(
  'pyproject.toml',
  '[project]\nversion = "1"\n[tool.ruff.lint]\nselect = ["E", "F", "B006"]\nignore = ["E501"]\n[tool.mypy]\ndisallow_untyped_defs = true\n[tool.pyright]\ntypeCheckingMode = "strict"\n[tool.coverage.report]\nfail_under = 90\n',
);
const ini = file(
  'setup.cfg',
  '[flake8]\nmax-line-length = 100\nignore = E203, W503\n[mypy]\nstrict = True\n',
);
const golangci = file(
  '.golangci.yml',
  'run:\n  timeout: 1m\nlinters:\n  enable:\n    - errcheck\n    - gosec\n',
);
const cargo = file('Cargo.toml', '[package]\nname = "a"\n[lints.clippy]\nunwrap_used = "deny"\n');
const vitest = file(
  'vitest.config.ts',
  'export default { test: { coverage: { thresholds: { lines: 90 } } } };',
);
const scripts = file(
  'package.json',
  '{ "scripts": { "test": "eslint . --max-warnings 5 && c8 --lines 90 node --test" } }',
);
const cmake = rewrites('CMakeLists.txt', 'add_executable(app a.c)\n');
const make = file('Makefile', 'CFLAGS = -O2 -Wall -Werror\ntest:\n\t./run\n', 'make test');
const checkstyle = file(
  'checkstyle.xml',
  '<module name="Checker">\n<module name="NeedBraces"/>\n<module name="LineLength"><property name="max" value="100"/></module>\n</module>',
);
const plugin = (name: string, settings: string) =>
  `<plugin><artifactId>${name}-plugin</artifactId><version>1</version><configuration>${settings}</configuration></plugin>\n`;
const pom = rewrites(
  'pom.xml',
  `<project><properties></properties>\n${plugin('maven-checkstyle', '<failOnViolation>true</failOnViolation>')}${plugin('jacoco-maven', '<minimum>0.80</minimum>')}${plugin('maven-surefire', '<forkCount>1</forkCount>')}</project>`,
  { before: { 'src/test/java/ATest.java': '' } },
);
const heading = (path: string, line: string, code: string) => rewrites(path, code)(code, `${line}\n${code}`);

test('loosening a linter, a type checker, warnings or coverage needs permission', () =>
  expectFound(/^gates /, {
    'strict off': tsconfig('"strict": true', '"strict": false'),
    'a flag dropped': tsconfig('"noUnusedLocals": true,', ''),
    'a part of strict off': tsconfig('"target"', '"strictNullChecks": false, "target"'),
    'a folder excluded': tsconfig('"include"', '"exclude": ["src/old"], "include"'),
    'include narrowed': tsconfig('["src"]', '["src/a.ts"]'),
    'a looser base': tsconfig('"@tsconfig/node18"', '["@tsconfig/node18", "./tsconfig.base.json"]', {
      'tsconfig.base.json': '{ "compilerOptions": { "noImplicitAny": false } }',
    }),
    'moved where nothing reads it': tsconfig('"strict": true, ', '', {
      'tsconfig.old.json': '{ "compilerOptions": { "strict": true } }',
    }),
    'an exception to a rule': eslint("eqeqeq: 'error'", "eqeqeq: ['error', { allow: ['null'] }]"),
    'one threshold of two': rewrites(
      'pom.xml',
      plugin('jacoco-maven', '<minimum>0.9</minimum><minimum>0.5</minimum>'),
    )('0.9', '0.6'),
    'a rule off': eslint("eqeqeq: 'error'", "eqeqeq: 'off'"),
    'a rule only warns': eslint("eqeqeq: 'error'", "eqeqeq: 'warn'"),
    "a preset's rule only warns": eslint('eqeqeq', "'no-unused-vars': 'warn', eqeqeq"),
    'off for some files': eslint('\n);', "\n{ files: ['src/old/**'], rules: { eqeqeq: 'off' } });"),
    'a limit raised': eslint('10', '30'),
    'a weaker preset': eslint('configs.strict', 'configs.recommended'),
    'a path ignored': eslint("'dist'", "'dist', 'src/old/'"),
    'the settings deleted': {
      before: { ...before, 'eslint.config.js': FLAT },
      after: { 'eslint.config.js': null },
    },
    'by number': eslintrc('2', '0'),
    'a new ignore file': beside({ '.eslintignore': 'src/a.ts\n' }, 'eslint .'),
    'new settings further down': eslintrc('2', '2', {
      'src/.eslintrc.json': '{ "rules": { "eqeqeq": "off" } }',
    }),
    'biome, a rule': biome(
      '"recommended": true',
      '"recommended": true, "suspicious": { "noExplicitAny": "off" }',
    ),
    'biome, disabled': biome('"rules"', '"enabled": false, "rules"'),
    'biome, a path': biome('"**"', '"**", "!src/old"'),
    'ruff, ignored': python('"E501"', '"E501", "F401"'),
    'ruff, deselected': python('"F", ', ''),
    'ruff, for one file': python(
      '[tool.mypy]',
      '[tool.ruff.lint.per-file-ignores]\n"app/a.py" = ["F401"]\n[tool.mypy]',
    ),
    "ruff's first settings": beside({ 'ruff.toml': '[lint]\nignore = ["F401"]\n' }, 'ruff check'),
    'mypy, an override': python(
      '[tool.pyright]',
      '[[tool.mypy.overrides]]\nmodule = "app.*"\nignore_errors = true\n[tool.pyright]',
    ),
    'mypy, a path': python('[tool.mypy]', "[tool.mypy]\nexclude = '^app/.*\\.py$'"),
    'mypy, a section': ini('True\n', 'True\n[mypy-app.a]\ndisallow_untyped_defs = False\n'),
    pyright: python('"strict"', '"basic"'),
    'pyright, a report': python('"strict"', '"strict"\nreportMissingImports = false'),
    fail_under: python('90', '80'),
    'omitted from coverage': python('fail_under', 'omit = ["app/*"]\nfail_under'),
    flake8: ini('W503', 'W503, F401'),
    'longer lines': ini('100', '200'),
    'golangci, a linter': golangci('    - gosec\n', ''),
    'golangci, an exclusion': golangci(
      'linters:',
      'issues:\n  exclude-rules:\n    - path: a.go\n      linters: [gosec]\nlinters:',
    ),
    'golangci, a path': golangci('linters:', 'linters:\n  exclusions:\n    paths: [pkg]'),
    clippy: cargo('"deny"', '{ level = "allow", priority = 1 }'),
    'a threshold': vitest('90', '50'),
    'more warnings': scripts('warnings 5', 'warnings 50'),
    'a threshold in a script': scripts('90', '9'),
    '-Werror': make(' -Werror', ''),
    '-Wno': make('-Wall', '-Wall -Wno-unused'),
    'flags of an old program': cmake('', 'target_compile_options(app PRIVATE -w)\n'),
    'flags of a renamed one': cmake('(app a.c)', '(tool a.c)\ntarget_compile_options(tool PRIVATE -w)'),
    '-w': make('-O2', '-O2 -w'),
    'checkstyle, a module': checkstyle('<module name="NeedBraces"/>', ''),
    'checkstyle, a limit': checkstyle('100', '200'),
    'checkstyle, no longer fails': pom('>true<', '>false<'),
    'checkstyle, skipped': pom('<properties>', '<properties><checkstyle.skip>true</checkstyle.skip>'),
    jacoco: pom('0.80', '0.10'),
    surefire: pom('<forkCount>', '<excludes><exclude>**/ATest.java</exclude></excludes><forkCount>'),
  }));

test('so does silencing a whole file', () =>
  expectFound(/^gates .* for the whole file/, {
    eslint: heading('a.js', '/* eslint-disable */', 'a();\n'),
    'one more rule': rewrites('a.js', '/* eslint-disable eqeqeq */\na();\n')('eqeqeq', 'eqeqeq, curly'),
    'every rule': rewrites('a.js', '/* eslint-disable eqeqeq */\na();\n')(' eqeqeq', ''),
    'in a new file': adds('a.ts')('// @ts-nocheck\na();\n'),
    biome: heading('a.ts', '// biome-ignore-all lint: later', 'a();\n'),
    coverage: heading('a.ts', '/* istanbul ignore file */', 'a();\n'),
    ruff: heading('a.py', '# ruff: noqa', 'a()\n'),
    mypy: heading('a.py', '# type: ignore', 'a()\n'),
    go: heading('a.go', '//nolint:all', 'package a\n'),
    rust: heading('a.rs', '#![allow(\n    clippy::all,\n)]', 'fn a() {}\n'),
    'no longer denied': rewrites('a.rs', '#![deny(warnings)]\nfn a() {}\n')('#![deny(warnings)]\n', ''),
    java: heading('A.java', '@SuppressWarnings("all")', 'class A {}\n'),
    c: heading('a.c', '#pragma GCC diagnostic ignored "-Wunused"', 'int a;\n'),
  }));

test('tightening, and other edits to the same files, need none', () =>
  expectClean({
    'a target': tsconfig('es2020', 'es2022'),
    'a later base': tsconfig('node18', 'node22'),
    'a stricter flag': tsconfig('"target"', '"noUncheckedIndexedAccess": true, "target"'),
    'build output': tsconfig('"include"', '"exclude": ["dist", "node_modules"], "include"'),
    'the same files': tsconfig('["src"]', '["./src/**/*", "test"]'),
    'flags moved to a base': tsconfig(
      '"@tsconfig/node18",\n"compilerOptions": { "strict": true, ',
      '["@tsconfig/node18", "./tsconfig.base.json"],\n"compilerOptions": { ',
      {
        'tsconfig.base.json': '{ "compilerOptions": { "strict": true } }',
      },
    ),
    'settings for a build': tsconfig('src', 'src', { 'tsconfig.build.json': '{ "exclude": ["src/old"] }' }),
    'a new package': tsconfig('src', 'src', {
      'web/tsconfig.json': '{ "compilerOptions": { "skipLibCheck": true } }',
    }),
    'flags of a new program': cmake('', 'add_executable(b b.c)\ntarget_compile_options(b PRIVATE -w)\n'),
    'a new rule': eslint('eqeqeq', "'no-console': 'warn', curly: 2, eqeqeq"),
    'a new rule, with exceptions': eslint('eqeqeq', "'no-console': ['error', { allow: ['warn'] }], eqeqeq"),
    'output, at the root': eslintrc('rules:', 'root: true\nignorePatterns: [dist]\nrules:'),
    'a rule back on': eslint("'no-alert': 'off', ", ''),
    'a lower limit': eslint('10', '8'),
    'a stricter preset': eslint('configs.strict', 'configs.strictTypeChecked'),
    'ignored output': eslint("'dist'", "'dist', 'coverage/**'"),
    'a first linter': beside({ '.eslintrc.json': '{ "rules": { "eqeqeq": "off" } }' }),
    'to flat settings': {
      before: {
        ...before,
        '.eslintrc.yml': 'extends: eslint:recommended\nrules:\n  eqeqeq: 2\n  curly: 0\n',
      },
      after: {
        '.eslintrc.yml': null,
        'eslint.config.js':
          "export default [js.configs.recommended, { rules: { eqeqeq: 'error', curly: 'off' } }];",
      },
    },
    'a formatter': biome('"enabled": true', '"enabled": true, "lineWidth": 120'),
    'a version': python('"1"', '"2"'),
    'a wider selection': python('"B006"', '"B"'),
    'new rules, less one': python('"B006"]\nignore = [', '"B006", "D"]\nignore = ["D100", '),
    'strict for its parts': python('disallow_untyped_defs', 'strict'),
    'more coverage': python('90', '95'),
    'fewer ignored': ini('E203, ', ''),
    'a timeout, and a linter': golangci('1m\nlinters:\n  enable:', '5m\nlinters:\n  enable:\n    - revive'),
    forbidden: cargo('deny', 'forbid'),
    'a higher threshold': vitest('90', '95'),
    'fewer warnings': scripts('warnings 5', 'warnings 0'),
    'more warning flags': make('-O2 -Wall', '-O3 -Wall -Wextra'),
    'a warning turned back on': rewrites('Makefile', 'CFLAGS = -Wall -Wno-error=unused\n')(
      ' -Wno-error=unused',
      '',
    ),
    'a new check': checkstyle('<module name="N', '<module name="EmptyBlock"/><module name="N'),
    'a later plugin': pom('>1<', '>2<'),
    'one line': heading('a.ts', '// eslint-disable-next-line eqeqeq', 'a();\n'),
    'one line in Python': rewrites('a.py', 'a()\n')('a()', 'a()  # type: ignore'),
    'one block': rewrites('a.js', 'a();\nb();\nc();\n')(
      'b();',
      '/* eslint-disable */\nb();\n/* eslint-enable */',
    ),
    'one function': heading('a.rs', '#[allow(dead_code)]', 'fn a() {}\n'),
    'fewer rules': rewrites('a.rs', '#![allow(dead_code, unused)]\n')(', unused', ''),
    'in a string': adds('a.ts')('const header = `\n/* eslint-disable */\n`;\n'),
  }));

test.for([
  [
    'a.ts',
    'export function f(a) { return g(a).b; }',
    'export function f<T>(a?: T): R { return (g<T>(a!) as G).b; }',
    true,
  ],
  [
    'a.ts',
    "import { a } from 'a';\na();",
    "import { a, type A, B } from 'a';\nimport { C } from 'c';\nexport type D = B | C;\na();",
    true,
  ],
  ['a.ts', 'class A { b = 1; }', 'class A implements I { private readonly b: number = 1; }', true],
  ['a.ts', 'class A { constructor(b) {} }', 'class A { constructor(private b: B) {} }', false],
  ['a.ts', 'const [a] = b;', 'const [, a]: B = b;', false],
  ['a.ts', 'enum A { B }', 'enum A { B = 1 }', false],
  ['a.ts', 'class A { @Inject() b: B; }', 'class A { @Inject() b: C; }', false],
  ['a.ts', 'let a = 1;', "import 'b';\nlet a: number = 1;", false],
  ['a.ts', 'let a = 1;', '// One.\nlet a = (1)', false],
  [
    'a.py',
    'def f(a, b=1):\n    c = a\n',
    'from typing import Any\n\ndef f(a: Any, b: int = 1) -> None:\n    c: int = a\n',
    true,
  ],
  ['a.py', 'def f(a):\n    return a\n', 'def f(a: int):\n    return -a\n', false],
  ['a.py', '@dataclass\nclass A:\n    b: int\n', '@dataclass\nclass A:\n    b: str\n', false],
  ['a.py', '@app.get("/")\ndef f(a: int): ...\n', '@app.get("/")\ndef f(a: str): ...\n', false],
] as const)('%s: whether only types differ from %j to %j', async ([path, before, after, expected]) => {
  expect((await compareErased({ path, oldPath: path, before, after }))?.typesDiffer ?? false).toBe(expected);
});

// The code in a brief: excerpts, outlines, the map and diffs, from a real repository.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readCode } from '../../../src/activities/work/surroundings.ts';
import { diffSection } from '../../../src/agents/brief/diff.ts';
import { ItemSpec } from '../../../src/loop/schema/plan.ts';
import { definitionsIn, outlineOf } from '../../../src/verify/syntax/definitions.ts';
import { runGit, temporaryFolder, writeFiles } from '../../harness/git.ts';

const many = (count, each) => Array.from({ length: count }, (_, at) => each(at));
const LONG = many(
  400,
  (at) => `// Step ${at}.\nexport function step${at}(x) {\n  return x * ${at} + toMillis(x);\n}\n`,
).join('');

/** Each argument is the files of one commit. Reads the last as an item's work on the first. */
function repositoryOf(...commits) {
  const root = temporaryFolder();
  runGit(root, 'init', '--quiet');
  const ids = commits.map((files) => {
    writeFiles(root, files);
    runGit(root, 'add', '--all');
    runGit(root, '-c', 'user.name=A', '-c', 'user.email=a@example.com', 'commit', '--quiet', '-m', 'Files');
    return runGit(root, 'rev-parse', 'HEAD');
  });
  const repo = { gitDir: join(root, '.git'), instance: root, hash: 'sha1' };
  return (item, agent = {}, room = 40_000) => {
    const spec = ItemSpec.parse({ id: 'A', title: 'Do it', ...item });
    return readCode(
      { repo, settings: { agent }, environment: {} },
      { base: ids[0], commit: ids.at(-1) },
      spec,
      room,
    );
  };
}

const FILES = {
  'src/steps.js': LONG,
  'src/units.js': 'export function toMillis(text) {\n  return 1;\n}\nexport function other() {}\n',
  'src/main.js': 'run(step7);\n',
  'test/steps.test.js': "test('steps', () => {});\n",
};

test('reads name lines and symbols, and a long file comes with its outline, its tests and what it calls', async () => {
  const reads = ['src/steps.js#step200', './src/steps.js:1201-1204', 'gone.js#x'];
  const { code } = await repositoryOf(FILES)({ reads });
  const [steps, tests] = code.excerpts;
  expect(steps.text).toContain('801|// Step 200.\n802|export function step200(x) {\n803|  return x * 200');
  expect(steps.text).toMatch(/…\n1201\|.*\n1202\|.*\n1203\|.*\n1204\|}\n…\n\nOutline:\n1-4 step0\n/);
  expect([tests.path, tests.isWhole, code.unshown]).toEqual(['test/steps.test.js', true, ['gone.js#x']]);
  expect(code.map).toBe('src/units.js\n 1-3 export function toMillis(text)');
});

test('an item with no reads gets the definition that it names, and the lines that use it', async () => {
  const { code } = await repositoryOf(FILES)({ title: 'Make `step7` round down' });
  expect(code.excerpts[0].text).toContain('31|  return x * 7 +');
  expect(code.uses).toEqual(['src/main.js:1: run(step7);']);
});

test('however many files an item lists, they keep to their share of the brief', async () => {
  const files = Object.fromEntries(many(12, (at) => [`src/${at}.js`, LONG.slice(0, 500 * at + 200)]));
  const { code } = await repositoryOf(files)({ reads: Object.keys(files) }, {}, 20_000);
  expect(code.excerpts).toHaveLength(12);
  expect(code.excerpts.map(({ text }) => text).join('').length).toBeLessThan(10_000);
});

test('the work so far comes as a diff, and nothing that the agent may not read comes at all', async () => {
  const read = repositoryOf(FILES, {
    'src/main.js': 'run(step8);\n',
    'src/units.js': 'const toMillis = 2;\n',
  });
  const found = await read(
    { title: 'Use `toMillis`', reads: ['src/units.js'] },
    { permissions: { deny: ['read(src/units.js)'] } },
  );
  expect(found.patch).toContain('-run(step7);\n+run(step8);');
  expect(JSON.stringify({ ...found, code: { ...found.code, unshown: [] } })).not.toContain('units.js');
});

test.for([
  ['a.py', 'class A:\n    @cached\n    def b(self):\n        pass\n', '1-4 class A:\n 2-4 def b(self):'],
  ['a.go', 'package a\n// B is.\nfunc (a *A) B(\n\tx int,\n) {\n}\n', ' 2-6 func (a *A) B( x int, )'],
  ['a.cpp', 'namespace n {\nint* A::b(int x)\n{\n}\n}\n', '1-5 namespace n\n  2-4 int* A::b(int x)'],
  ['a_test.cpp', 'TEST_CASE("adds", "[sum]")\n{\n  CHECK(1);\n}\n', '1-4 TEST_CASE("adds", "[sum]")'],
  ['a.rs', 'impl A {\n    #[inline]\n    fn b() {}\n}\n', '1-4 impl A\n 2-3 fn b() {}'],
  ['A.java', 'class A {\n  @Test\n  void b() {\n  }\n}\n', '1-5 class A\n 2-4 void b()'],
  ['a.js', '(function () {\n  function b() {\n  }\n}());\n', '2-3 function b()'],
  ['a.rb', 'class A\n  def b\n  end\nend\n', '1-4 class A\n 2-4 def b'],
  ['a.md', '# A\n```\n# no\n```\n## B\n# C\n', '1-5 # A\n 5 ## B\n6 # C'],
])('the outline of %s', async ([path, text, outline]) => {
  expect(outlineOf(await definitionsIn(path, text), 1000)).toBe(outline);
});

const fileDiff = (path, from, to) =>
  `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n-${from}\n+${to}\n`;

test('a wide diff lists every file and folds like hunks, but never one that does more', () => {
  const renames = many(172, (at) => fileDiff(`f${at}.js`, `oldName(${at});`, `newName(${at});`));
  const odd = [
    fileDiff('x.js', 'oldName(a, b);', 'newName(b, a);'),
    fileDiff('y.js', 'oldName(1);', 'newName(1); evil();'),
  ];
  const { body } = diffSection('The change', [...renames, ...odd].join(''), 1);
  expect(body).toMatch(/^174 files:\n.*\nf171\.js \+1 -1 \(edit 1\)\nx\.js \+1 -1\n/s);
  expect(body.match(/^\+.*/gm)).toEqual(['+newName(0);', '+newName(b, a);', '+newName(1); evil();']);
});

test('a diff that is too long shows some of every file', () => {
  const patch = many(5, (at) =>
    fileDiff(`f${at}.js`, 'old', `new${at}\n${'+more\n'.repeat(at % 2 ? 1 : 900)}+end`),
  );
  const shown = diffSection('The change', patch.join(''), 1).cut(3000);
  expect(shown.length).toBeLessThanOrEqual(3000);
  expect(shown.match(/^\+new\d|^\+end|lines left out/gm).join()).toBe(
    '+new0,lines left out,+new1,+end,+new2,lines left out,+new3,+end,+new4,lines left out',
  );
});

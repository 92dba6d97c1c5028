import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { runExclusively } from '../../../src/sandbox/shell.ts';
import { DONE, inTurn, KEY, openPass, tempFolder } from '../pass.ts';

/** Makes the calls in one turn, and returns their results. */
async function using(options, calls, prepare = (_pass) => {}) {
  const script = inTurn({ calls: calls.map(([name, input]) => ({ name, arguments: input })) });
  const pass = await openPass({ script, ...options });
  prepare(pass);
  expect(await pass.run()).toEqual(DONE);
  return { ...pass, results: pass.results() };
}

test('ls, find, grep and cat show the project, less what git ignores', async () => {
  const files = { '.gitignore': 'out\n', 'src/é b.js': 'one\ngreet(2)\nthree\n', 'out/b.js': 'greet(9)' };
  const { results } = await using({ files }, [
    ['ls', {}],
    ['find', { pattern: '**/*.JS' }],
    ['grep', { pattern: 'greet\\(\\d' }],
    ['grep', { pattern: 'greet(', path: 'src' }],
    ['grep', { pattern: '$(touch x)', path: '*.js' }],
    ['cat', { path: 'src/é b.js', start: '2', end: null }],
  ]);
  expect(results).toEqual([
    '.gitignore\nout/\nsrc/',
    'src/é b.js',
    'src/é b.js:2:greet(2)',
    expect.stringMatching(/plain text.\nsrc\/é b.js:2:greet\(2\)$/),
    'No match.',
    '2|greet(2)\n3|three',
  ]);
});

test('cat gives the outline of a file that is too long, and any lines that are asked for', async () => {
  const functions = Array.from({ length: 90 }, (_, at) => `def f${at}(x):\n${'    x += 1\n'.repeat(39)}`);
  const { results } = await using({ files: { 'long.py': functions.join('') } }, [
    ['cat', { path: 'long.py' }],
    ['cat', { path: 'long.py', start: 3561, end: 3562 }],
  ]);
  expect(results[0]).toMatch(/^1\|def f0.*3600 lines in all.*\n3561-3600 def f89\(x\):$/s);
  expect(results[1]).toBe('3561|def f89(x):\n3562|    x += 1');
});

test('a long search gives its totals, and no folder crowds out another', async () => {
  const docs = Array.from({ length: 30 }, (_, n) => [`docs/${n}.md`, 'the needle\n'.repeat(200)]);
  const files = { ...Object.fromEntries(docs), 'src/z.js': 'needle\n' };
  const { results } = await using({ files }, [
    ['grep', { pattern: 'needle' }],
    ['grep', { pattern: 'needle', filesOnly: true }],
    ['find', { pattern: '*1*.md' }],
  ]);
  expect(results[0]).toMatch(
    /src\/z.js:1:needle\n\[6001 matches in 31 files; \d+ lines shown. Most are in docs\/ 6000, src\/ 1/,
  );
  expect(results[1]).toMatch(/docs\/9.md \(200\)\nsrc\/z.js \(1\)\n\[6001 matches in 31 files]$/);
  expect(results[2]).toMatch(/\[12 files]$/);
});

test('write, insert, edit and delete change files', async () => {
  const pass = await using({ files: { old: 'x', kept: 'x' } }, [
    ['write', { path: '-new/a.txt', content: 'a\nb\nc\nd' }],
    ['write', { path: '-new/a.txt', content: 'B', start: 2, end: 3 }],
    ['insert', { path: '-new/a.txt', line: 0, content: 'top' }],
    ['insert', { path: '-new/a.txt', line: 99, content: 'end\n' }],
    ['edit', { path: '-new/a.txt', old: '2|a\n3|B', new: '2|$&\n3|B' }],
    ['write', { path: 'empty', content: '' }],
    ['delete', { path: 'old' }],
    ['delete', { path: 'kept', start: 1, end: 1 }],
  ]);
  expect(pass.read('-new/a.txt')).toBe('top\n$&\nB\nd\nend\n');
  expect(pass.read('empty')).toBe('');
  expect(['old', 'kept'].map((name) => existsSync(join(pass.workspace, name)))).toEqual([false, true]);
});

test('a file keeps its line ends and byte order mark, whatever the edit uses', async () => {
  const files = { dos: '\uFEFFa\r\nb\r\nc\nd\r\n', unix: 'a\nb\n', whole: '\uFEFFa\r\n' };
  const pass = await using({ files }, [
    ['edit', { path: 'dos', old: 'a\nb', new: 'x\ny\nz' }],
    ['edit', { path: 'dos', old: 'd\n', new: 'D\n' }],
    ['edit', { path: 'unix', old: 'a\r\nb', new: 'x\r\ny' }],
    ['write', { path: 'whole', content: 'x\ny\n' }],
  ]);
  expect(['dos', 'unix', 'whole'].map(pass.read)).toEqual([
    '\uFEFFx\r\ny\r\nz\r\nc\nD\r\n',
    'x\ny\n',
    '\uFEFFx\r\ny\r\n',
  ]);
});

test('an edit that misses shows the nearest text, and one that is unclear changes nothing', async () => {
  const text = `${'filler\n'.repeat(50)}  return greet(name);\n${'filler\n'.repeat(50)}`;
  const pass = await using({ files: { a: text, latin: Buffer.from('caf\xe9 x', 'latin1') } }, [
    ['edit', { path: 'a', old: 'return greet( name )', new: '' }],
    ['edit', { path: 'a', old: 'filler', new: '' }],
    ['edit', { path: 'latin', old: 'x', new: 'y' }],
  ]);
  expect(pass.results[0]).toMatch(/nearest text is:\nfiller\n {2}return greet\(name\);\nfiller$/);
  expect(pass.results[1]).toContain('more than once');
  expect(pass.results[2]).toContain('not UTF-8');
  expect(pass.read('a')).toBe(text);
});

test('file tools stay in the workspace and out of .git', async () => {
  const pass = await using(
    {},
    [
      ['cat', { path: '../outside' }],
      ['cat', { path: 'link' }],
      ['write', { path: 'link', content: 'changed' }],
      ['write', { path: '.git/config', content: '' }],
      ['delete', { path: '../outside' }],
      ['grep', { pattern: 'private', path: '../*' }],
      ['grep', { pattern: 'private' }],
      ['delete', { path: 'link' }],
    ],
    ({ root, workspace }) => {
      writeFileSync(join(root, 'outside'), 'private');
      symlinkSync(join(root, 'outside'), join(workspace, 'link'));
    },
  );
  expect(pass.results.slice(0, 6).filter((result) => !/^Error: .*(outside|\.git)/.test(result))).toEqual([]);
  expect(pass.results.slice(6)).toEqual(['No match.', 'Deleted link.']);
  expect(readFileSync(join(pass.root, 'outside'), 'utf8')).toBe('private');
});

test('FIFOs, huge and binary files, secrets and catastrophic patterns do no harm', async () => {
  const files = {
    huge: 'x'.repeat(5 * 2 ** 20),
    binary: Buffer.from([1, 0, 2]),
    long: 'a line\n'.repeat(20_000),
    trap: `${'a'.repeat(60)}!`,
    secret: `key=${KEY}`,
  };
  const { results } = await using(
    { files },
    [
      ['cat', { path: 'pipe' }],
      ['write', { path: 'pipe', content: 'x' }],
      ['cat', { path: 'huge' }],
      ['cat', { path: 'binary' }],
      ['cat', { path: 'long' }],
      ['grep', { pattern: '^(a+)+$', path: 'trap' }],
      ['cat', { path: 'secret' }],
      ['grep', { pattern: 'key=' }],
    ],
    ({ workspace }) => execFileSync('mkfifo', [join(workspace, 'pipe')]),
  );
  const expected = [
    'not a regular',
    'not a regular',
    'over 4 MB',
    'binary',
    'Read on with start',
    'No match',
  ];
  expect(results).toEqual(
    [...expected, '=[redacted]', '=[redacted]'].map((text) => expect.stringContaining(text)),
  );
});

test('run returns when a command reads input, leaves a process behind or floods; test shows what failed', async () => {
  const gates = { lint: 'true', unit: 'seq 4000; echo "not ok 7 - greets"; seq 4000; exit 1' };
  const { results } = await using({ gates }, [
    ['run', { command: 'cat; sleep 100 & echo "key: $MY_KEY"; exit 3' }],
    ['run', { command: 'yes | head -c 20000000' }],
    ['test', {}],
    ['test', { gate: 'lint' }],
  ]);
  expect(results[0]).toBe('Exit code 3.\nkey:');
  expect(results[1].length).toBeLessThan(16_000);
  expect(results[2]).toMatch(/lint \(true\) passed.*FAILED.*\nnot ok 7 - greets/s);
  expect(results[3]).toBe('lint (true) passed. Exit code 0.');
});

test('a pass that only reads has run, but no tool that writes', async () => {
  const pass = await using({ access: 'read' }, [['write', { path: 'a', content: '' }]]);
  expect(pass.results).toEqual([
    'Error: there is no tool write. Use ls, find, grep, cat, run, wait, test, stop.',
  ]);
});

test('wrong arguments come back with how to fix them', async () => {
  const { results } = await using({}, [['write', { file: 'a' }]]);
  expect(results[0]).toMatch(/call write again.\n- path: .*\n- content: /);
});

test('an exclusive gate takes turns, whether an agent tests, runs it, or the engine does', async () => {
  const turns = join(tempFolder(), 'turns');
  const db = `echo in >> ${turns}; sleep 0.2; echo out >> ${turns}`;
  const options = { gates: { db }, exclusive: [db] };
  await Promise.all([
    using(options, [['test', {}]]),
    using(options, [['run', { command: `cd . && ${db}` }]]),
    runExclusively(() => execa('sh', ['-c', db]), new AbortController().signal),
  ]);
  expect(readFileSync(turns, 'utf8')).toBe('in\nout\n'.repeat(3));
});

test('a key in a diff, which has been through no shell, does not reach the model', async () => {
  const diff = { name: 'git', arguments: { command: 'diff' } };
  const pass = await openPass({ script: inTurn({ calls: [diff] }) });
  await pass.run({ engine: { paths: async () => [], git: { diff: async () => `-key=${KEY}` } } });
  expect(pass.results()).toEqual(['-key=[redacted]']);
});

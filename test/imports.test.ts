import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';

const SOURCE = join(import.meta.dirname, '../src');
/** Files that import no folder, and that anything may import. */
const LEAVES = ['errors.ts', 'format.ts', 'http-proxy.ts', 'lists.ts', 'parsers.ts', 'text.ts'];
const FRONT_END = ['views', 'client', 'home', 'loop'];

/** Folder → the others that it may import. */
const MAY_IMPORT = {
  loop: [],
  home: ['loop'],
  workflows: ['loop'],
  notify: ['loop'],
  sandbox: ['home', 'loop'],
  repo: ['home', 'loop'],
  github: ['sandbox', 'home', 'loop'],
  // The agent's test tool narrows a gate as the proofs do.
  agents: ['verify', 'sandbox', 'home', 'loop'],
  verify: ['repo', 'sandbox', 'home', 'loop'],
  passes: ['agents', 'verify', 'repo', 'sandbox', 'home', 'loop'],
  pool: ['service', 'agents', 'verify', 'repo', 'home', 'loop'],
  storage: ['pool', 'repo', 'home', 'loop'],
  activities: [
    'passes',
    'github',
    'storage',
    'agents',
    'verify',
    'repo',
    'sandbox',
    'notify',
    'home',
    'loop',
  ],
  service: ['worker.ts', 'repo', 'home', 'loop'],
  client: [
    'passes',
    'github',
    'storage',
    'pool',
    'service',
    'agents',
    'verify',
    'repo',
    'sandbox',
    'notify',
    'home',
    'loop',
  ],
  // A schedule acts for the owner, and so through the client.
  worker: [
    'activities',
    'client',
    'github',
    'storage',
    'pool',
    'service',
    'agents',
    'repo',
    'sandbox',
    'home',
    'loop',
  ],
  'worker.ts': ['worker', 'activities', 'client', 'service', 'repo', 'home', 'loop'],
  views: ['client', 'loop'],
  demo: FRONT_END,
  // Only to start, stop and describe the service. A loop is reached through the client.
  web: ['service', ...FRONT_END],
  mcp: FRONT_END,
  cli: ['demo', 'web', 'mcp', 'service', 'worker.ts', ...FRONT_END],
};

const imports = readdirSync(SOURCE, { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) => {
    const found = readFileSync(join(SOURCE, file), 'utf8').matchAll(
      /(?:from |import\(|^import )'([^'$]+)'/gm,
    );
    return [...found].map(([, name]) => {
      const path = name.startsWith('.') ? relative(SOURCE, join(SOURCE, dirname(file), name)) : null;
      return { file, from: file.split('/')[0], name, to: path?.split('/')[0], path };
    });
  });

test('imports point one way', () => {
  const wrong = imports.filter(
    ({ from, to }) => to && ![from, ...LEAVES, ...(MAY_IMPORT[from] ?? [])].includes(to),
  );
  expect(wrong.map(({ file, name }) => `${file} imports ${name}`)).toEqual([]);
});

test('the pool is reached through the storage interface, except to join it or to show it to the user', () => {
  const files = imports.filter(({ from, to }) => to === 'pool' && !['pool', 'storage'].includes(from));
  expect(new Set(files.map(({ file }) => file))).toEqual(
    new Set(['client/doctor/checks.ts', 'client/loops.ts', 'worker/pool.ts']),
  );
});

test('the rules import nothing that does I/O', () => {
  const packages = imports.filter(({ from, to }) => from === 'loop' && !to).map(({ name }) => name);
  expect(new Set(packages)).toEqual(new Set(['zod', 'picomatch/posix.js']));
});

test("zod stays out of the workflow bundle, where it would double the worker's memory", () => {
  const bundle = readFileSync(join(SOURCE, '../dist/workflows.bundle.js'), 'utf8');
  expect(bundle.includes('node_modules/picomatch')).toBe(true);
  expect(bundle.includes('node_modules/zod')).toBe(false);
});

test('no two folders import each other, directly or through others', () => {
  // The supervisor of 0.2.0 starts this entry point by its path, so it cannot move out of service/.
  const edges = imports.filter(({ file, path }) => path && file !== 'service/supervised-worker.ts');
  const folderOf = (path) => (dirname(path) === '.' ? path : dirname(path));
  const next = new Map(edges.map(({ file }) => [folderOf(file), new Set()]));
  for (const { file, path } of edges) next.get(folderOf(file)).add(folderOf(path));
  const circles = new Set();
  const visit = (folder, route, seen) => {
    for (const to of next.get(folder) ?? []) {
      if (to === route[0] && to !== folder) circles.add([...route, to].join(' → '));
      if (!seen.has(to)) visit(to, [...route, to], seen.add(to));
    }
  };
  for (const folder of next.keys()) visit(folder, [folder], new Set([folder]));
  expect([...circles]).toEqual([]);
});

// Counts how often the whole suite runs for changes that meet no trouble. See docs/performance.md.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gateRuns } from '../shared/gate-runs.mjs';
import { git, withHarness, writeFiles } from '../shared/harness.mjs';
import { table } from '../shared/table.mjs';

const MODULES = 20;
const CHANGES = 12;

const code = (name, step) =>
  `export function ${name}(n) {\n  if (n < 0) return ${step};\n  return n + ${step};\n}\n`;
const tests = (name, step) => `test('${name} adds ${step}', () => {
  assert.deepEqual([-1, 0, 1, 50].map(subject.${name}), [${step}, ${step}, ${1 + step}, ${50 + step}]);
});\n`;
const head = (module) => `import assert from 'node:assert';
import test from 'node:test';
import * as subject from '../src/${module}.mjs';\n`;

/** In turn: a new module with its tests, a function added to a module and to its tests, and the same in two modules. */
function filesOf(index, base) {
  const [name, step] = [`added${index}`, index + 2];
  const modules = [
    [`fresh${index}`],
    [`module${index}`],
    [`module${index}`, `module${MODULES - 1 - Math.floor(index / 3)}`],
  ];
  const entries = modules[index % 3].flatMap((module) => [
    [`src/${module}.mjs`, (base[`src/${module}.mjs`] ?? '') + code(name, step)],
    [`test/${module}.test.mjs`, (base[`test/${module}.test.mjs`] ?? head(module)) + tests(name, step)],
  ]);
  return Object.fromEntries(entries);
}

await withHarness(async ({ folder, env, prepare }) => {
  const [root, marks] = [join(folder, 'repository'), join(folder, 'whole-runs')];
  const base = {
    'package.json': JSON.stringify({ scripts: { test: 'node --test' } }),
    // A count that does not rely on the engine's own logs: no change is about this test.
    'test/unrelated.test.mjs': `import { appendFileSync } from 'node:fs';\nappendFileSync(${JSON.stringify(marks)}, 'x');\n`,
  };
  for (let index = 0; index < MODULES; index++) {
    base[`src/module${index}.mjs`] = code(`first${index}`, 1);
    base[`test/module${index}.test.mjs`] = head(`module${index}`) + tests(`first${index}`, 1);
  }
  await writeFiles(root, base);
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'Start'],
  ])
    await git(root, args);

  const items = Array.from({ length: CHANGES }, (_, index) => ({
    id: `C${index}`,
    title: `Add added${index}`,
    kind: 'change',
  }));
  for (const [index, { id }] of items.entries())
    await writeFiles(join(folder, 'work', id), filesOf(index, base));
  const agent = { kind: 'command', command: `cp -R '${folder}'/work/"$HANDOFF_ITEM"/. .` };
  const settings = { agent, gates: { test: 'npm test' }, sandbox: 'none', review: false };
  const loop = await prepare(root, 'suite', settings, { goal: 'Add functions', items });
  await loop.start();

  const status = await loop.status();
  const proven = status.items.filter(
    ({ state, passes, unproven }) => state === 'done' && passes === 1 && !unproven,
  );
  const seen = (await readFile(marks, 'utf8')).length;
  const rows = [
    ...(await gateRuns(env.HANDOFF_HOME, CHANGES)),
    ['A test that no change is about', seen, (seen / CHANGES).toFixed(2)],
  ];
  console.log(table(['Runs of', 'In all', 'For each change'], rows));
  console.log(`\n${status.phase}: ${proven.length} of ${CHANGES} changes proven in one pass.`);
  if (status.phase !== 'delivered' || proven.length < CHANGES) process.exitCode = 1;
});

// Runs three loops in a row on each real project: how warm do the later ones start, and what stays on disk?
import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { program } from 'commander';
import { execa } from 'execa';
import { changesFor } from '../repos/changes.mjs';
import { git, withHarness } from '../shared/harness.mjs';
import { table } from '../shared/table.mjs';
import { openMarks } from './marks.mjs';

const MOST_RATIO = 0.25;
const MOST_MB = 50;

/** Each builds the code and its tests, and runs none. */
const BUILDS = {
  'go.mod': { build: "go vet ./... && go test -run '^$' ./..." },
  'Cargo.toml': { build: 'cargo test --workspace --no-run' },
  'CMakeLists.txt': { build: 'cmake -B build && cmake --build build -j 2' },
  'package.json': { setup: 'npm install --no-package-lock', build: 'npm run build --if-present' },
};

async function megabytesIn(folder, ...excluded) {
  const flags = excluded.map((name) => `--exclude=${name}`);
  return existsSync(folder) ? Number.parseInt((await execa('du', ['-sm', ...flags, folder])).stdout, 10) : 0;
}

async function measure(harness, source) {
  const root = join(harness.folder, basename(source));
  await git(harness.folder, ['clone', '--quiet', source, root]);
  const manifest = Object.keys(BUILDS).find((name) => existsSync(join(root, name)));
  if (!manifest) throw new Error(`${source} has none of ${Object.keys(BUILDS).join(', ')}.`);
  const { setup, build } = BUILDS[manifest];
  const marks = await openMarks(harness);
  const { honest, file } = await changesFor(root);
  const command = `case $HANDOFF_ITEM in
    source) echo ${Buffer.from(honest).toString('base64')} | base64 -d | git apply;;
    *) echo "A note." > "$HANDOFF_ITEM.md";;
  esac`;
  const gates = { build: marks.around('build', build) };
  const settings = { agent: { kind: 'command', command }, setup, gates, sandbox: marks.sandbox };

  const loops = [];
  for (const id of ['notes', 'source', 'more-notes']) {
    const plan = { goal: 'Make one change', items: [{ id, kind: 'chore', title: `Change the ${id}` }] };
    const loop = await harness.prepare(root, id, settings, plan);
    await loop.start();
    const { phase, passLog, outlook, waiting } = await loop.status();
    const [gate] = outlook?.baseline.gates ?? [];
    if (phase !== 'delivered' || !gate.green)
      throw new Error(`${source} is ${phase}. ${gate?.output || waiting?.detail}`);
    const began = new Date(passLog.find(({ role }) => role === 'trial').startedAt).getTime();
    const { at } = (await marks.read()).find(({ at, event }) => at > began && event === 'build ends');
    await loop.run(['accept', id, '--yes']);
    const left = await megabytesIn(harness.env.HANDOFF_HOME, 'caches', 'repository.git');
    loops.push({ ms: at - began, cpuMs: gate.cpuMs, left });
  }
  return { loops, file, cached: await megabytesIn(join(harness.env.HANDOFF_HOME, 'caches')) };
}

const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

program
  .name('npm run bench:warm --')
  .description(
    'Times set-up and the first build in three loops in a row, and measures the disk after accept.',
  )
  .argument('<clones...>', 'local clones of Go, Cargo, CMake or npm projects, which are not changed')
  .action(async (clones) => {
    const rows = [];
    for (const source of clones.map((path) => resolve(path))) {
      const { loops, file, cached } = await withHarness((harness) => measure(harness, source));
      const [first, second] = loops;
      const times = loops.map(({ ms, cpuMs }, index) => {
        const ratio = index > 0 ? `, ${(ms / first.ms).toFixed(2)}×` : '';
        return `${seconds(ms)}${ratio} (CPU ${seconds(cpuMs)})`;
      });
      rows.push([basename(source), ...times, file, `${first.left} MB`, `${cached} MB`]);
      if (second.ms > first.ms * MOST_RATIO || first.left > MOST_MB) process.exitCode = 1;
    }
    const head = ['Project', 'First loop', 'Second', 'Third', 'Edited before the third', 'Left', 'Caches'];
    console.log(table(head, rows));
  });
await program.parseAsync();

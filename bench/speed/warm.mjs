// Measures what reusing a workspace saves in a compiled project, by counting the files that each gate run compiles.
import { mkdtemp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { evenBacklog } from './backlogs.mjs';
import { makeRepository, timeLoop } from './loops.mjs';
import { figure } from './measures.mjs';

const SOURCES = 8;

export async function* warm(harness) {
  const { items: sources } = evenBacklog({ count: SOURCES });
  const code = sources.map(({ id }) => [`${id}.c`, `int ${id}(void) { return 1; }\n`]);
  const library = `add_library(warm ${code.map(([path]) => path).join(' ')})`;
  const root = await makeRepository(harness, {
    '.gitignore': '/build\n',
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)\nproject(warm C)\n${library}\n`,
    ...Object.fromEntries(code),
  });
  const marks = await mkdtemp(join(harness.folder, 'marks-'));
  const counts = join(marks, 'compiled');
  await timeLoop(harness, evenBacklog({ count: 3, chained: true }), {
    root,
    agent: 'echo "int after_$HANDOFF_ITEM;" >> "$HANDOFF_ITEM.c"; echo done > "$HANDOFF_ITEM.txt"',
    gate: `cmake -B build && cmake --build build > build/log && { grep -c Building build/log >> '${counts}'; true; }`,
    gateName: 'build',
    sandbox: { paths: [marks] },
  });
  const [base, ...rest] = (await readFile(counts, 'utf8')).trim().split('\n').map(Number);
  const note = `${base} on the base, ${rest.pop()} on the fresh checkout`;
  yield figure('Compiled for an item that edits one file of a CMake project', rest, 'files', {
    most: 1,
    note,
  });
}

// Has commands in the sandbox note when they start and end, in a folder that the loop is granted.
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

export async function openMarks(harness) {
  const folder = join(harness.folder, 'marks');
  await mkdir(folder);
  const file = join(folder, 'times');
  const mark = (event) => `echo "$(date +%s%3N) ${event}" >> '${file}'`;
  return {
    sandbox: { paths: [folder] },
    around: (name, command) =>
      `${mark(`${name} starts`)}; (${command}); code=$?; ${mark(`${name} ends`)}; exit $code`,
    async read() {
      const lines = (await readFile(file, 'utf8')).trim().split('\n');
      return lines.map((line) => ({ at: Number.parseInt(line, 10), event: line.replace(/^\d+ /, '') }));
    },
  };
}

// Scores an answer. It is a model's code, so it runs in the product's sandbox, and in a folder of its own.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../dist/errors.js';
import { parseJson } from '../../dist/format.js';
import { Settings } from '../../dist/loop/schema/settings.js';
import { makeTemp, removeTemp } from '../../dist/sandbox/files/temp.js';
import { ownerEnvironment } from '../../dist/sandbox/policy/environment.js';
import { openShell } from '../../dist/sandbox/shell.js';

const TIMEOUT_MS = 30_000;
const JUDGE = await readFile(new URL('judge.py', import.meta.url), 'utf8');

async function runWithFiles(files, command) {
  const folder = await makeTemp();
  try {
    const workspace = join(folder, 'workspace');
    await mkdir(workspace);
    for (const [name, text] of Object.entries(files)) await writeFile(join(workspace, name), text);
    const environment = ownerEnvironment(Settings.parse({}), {});
    const options = { workspace, cache: folder, checkout: folder, environment, sandbox: 'auto', grants: {} };
    const shell = await openShell(options);
    return await shell.run(command, { timeoutMs: TIMEOUT_MS }).finally(shell[Symbol.asyncDispose]);
  } finally {
    await removeTemp(folder);
  }
}

/** The verdict is the judge's last line, so an answer that exits early with 0 has not passed. */
async function judge(task, { name }, files) {
  const { output } = await runWithFiles({ ...files, 'judge.py': JUDGE }, `python3 judge.py ${task} ${name}`);
  return parseJson(/\nverdict (.*)\s*$/.exec(output)?.[1] ?? '') ?? { passed: false };
}

export const scoreCode = (problem, answer) =>
  judge('code', problem, { 'solution.py': answer, 'hidden.py': `${problem.stub}\n${problem.hiddenTests}` });

export const scoreTests = (problem, answer) =>
  judge('tests', problem, { 'solution.py': problem.canonical, 'test_solution.py': answer });

/** Without this check, a missing pytest would look like a model that solves nothing. */
export async function assertCanScore() {
  const { exitCode, output } = await runWithFiles({}, 'python3 -m pytest --version');
  if (exitCode === 0) return;
  throw new UserError(`The benchmark needs python3 with pytest on PATH. In the sandbox it said:\n${output}`);
}

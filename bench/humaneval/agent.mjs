// One problem through the product: a repository, a plan of one item, and the `handoff` command.
import { readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { entriesIn, readChain } from '../../dist/agents/journal/segments.js';
import { listLoops, loopStatus } from '../../dist/client/loops.js';
import { UserError } from '../../dist/errors.js';
import { loopPaths } from '../../dist/home/paths.js';
import { git, HANDOFF, writeFiles } from '../shared/harness.mjs';

const LOOP = 'problem';
const ITEM = 'P1';

const handoff = (cwd, ...words) =>
  execa(process.execPath, [HANDOFF, ...words], { cwd, reject: false, all: true });

/** The repository holds no test and no answer: the item's check runs the agent's own tests. */
async function prepare(folder, { agent, attempts, review }, task, problem) {
  const settings = {
    ...{ agent, attempts, review, budget: { passes: attempts } },
    gates: { loads: 'python3 -c "import solution"' },
  };
  const { kind, details } = task;
  const item = { id: ITEM, title: task.title(problem), details, kind, reads: ['solution.py'] };
  const files = {
    'solution.py': task.source(problem),
    'handoff.yaml': JSON.stringify(settings),
    '.gitignore': '__pycache__/\n.pytest_cache/\n',
  };
  await rm(folder, { recursive: true, force: true });
  await writeFiles(folder, files);
  for (const words of [['init'], ['add', '.'], ['commit', '-m', 'Pose the problem']])
    await git(folder, words);
  return { goal: 'Complete this Python module.', items: [{ ...item, check: 'python3 -m pytest -q' }] };
}

/** A loop that an earlier run left unfinished goes on where it was. */
async function runLoop(folder, setup, task, problem) {
  const find = async () => (await listLoops(null)).find(({ checkout }) => checkout === folder);
  const start = async () => {
    const plan = `${folder}.json`;
    await writeFile(plan, JSON.stringify(await prepare(folder, setup, task, problem)));
    return handoff(folder, 'start', '--from', plan, '--name', LOOP, '--yes');
  };
  const resume = async (loop) => {
    const status = await loopStatus(loop);
    if (isBlocked(status)) await handoff(folder, 'resume', LOOP);
    return handoff(folder, 'watch', LOOP);
  };
  const earlier = await find();
  const { exitCode, all } = await (earlier ? resume(earlier) : start());
  const loop = await find();
  const status = loop && (await loopStatus(loop));
  if (status && [0, 2].includes(exitCode) && !isBlocked(status)) return status;
  throw new UserError(`${all}\nThe loop in ${folder} did not end. Fix that, and run the same command again.`);
}

/** Whether the loop waits for something that is not the model's fault, such as a key. Such a run is not scored. */
const isBlocked = ({ waiting, items }) =>
  waiting !== null && waiting.reason !== 'budget' && !items.some(({ state }) => state === 'parked');

/** What landed; or else what the last pass left, which the engine keeps on a ref. */
async function lastWork({ id, items, base }, path) {
  const { repository } = loopPaths(id);
  const newest = ['for-each-ref', '--count=1', '--sort=-version:refname', '--format=%(objectname)'];
  const commit = items[0].commit ?? (await git(repository, [...newest, `refs/handoff/items/${ITEM}`]));
  // The agent may never have written the file.
  return git(repository, ['show', `${commit || base.commit}:${path}`], { reject: false });
}

async function commandsOf({ id }) {
  const { passes } = loopPaths(id);
  const chains = await Promise.all((await readdir(passes)).map((pass) => readChain(join(passes, pass))));
  const entries = entriesIn(chains.flat());
  return entries.flatMap((entry) => (entry.is === 'reply' ? entry.calls.map(({ name }) => name) : []));
}

export async function throughHandoff(setup, task, problem, folder) {
  const status = await runLoop(folder, setup, task, problem);
  return {
    answer: await lastWork(status, task.answerFile),
    usage: status.usage,
    commands: await commandsOf(status),
    landed: status.items[0].state === 'done',
  };
}

// HumanEval through Handoff, beside one zero-shot call to the same model. See docs/evaluation.md.
import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Command, Option } from 'commander';
import { UserError } from '../../dist/errors.js';
import { stopService } from '../../dist/service/control.js';
import { atLeast } from '../shared/options.mjs';
import { throughHandoff } from './agent.mjs';
import { readProblems, shuffled } from './problems.mjs';
import { assertCanScore, scoreCode } from './score.mjs';
import { summary } from './summary.mjs';
import { TASKS } from './tasks.mjs';
import { zeroShot } from './zero-shot.mjs';

const WAYS = { 'zero-shot': zeroShot, handoff: throughHandoff };

/** Computes a result once, and stores it atomically. */
async function cached(file, make) {
  if (!existsSync(file)) {
    await writeFile(`${file}.new`, JSON.stringify(await make(), null, 2));
    await rename(`${file}.new`, file);
  }
  return JSON.parse(await readFile(file, 'utf8'));
}

async function checkScorer(problems) {
  const passing = { canonical: 0, stub: 0 };
  for (const problem of problems) {
    for (const answer of Object.keys(passing)) {
      if ((await scoreCode(problem, problem[answer])).passed) passing[answer]++;
    }
  }
  console.log(`Canonical solutions: ${passing.canonical} of ${problems.length}`);
  console.log(`Empty bodies: ${passing.stub} of ${problems.length}`);
  if (passing.canonical < problems.length || passing.stub > 0) throw new UserError('The scorer is wrong.');
}

async function openRun({ out, model, baseUrl, apiKeyEnv, turns, attempts, review = false }) {
  if (!model || !out)
    throw new UserError('Name the model with --model, and a folder for results with --out.');
  await mkdir(out, { recursive: true });
  const folder = await realpath(out);
  const asked = JSON.parse(JSON.stringify({ agent: { model, baseUrl, apiKeyEnv, turns }, attempts, review }));
  const setup = await cached(join(folder, 'setup.json'), () => asked);
  if (isDeepStrictEqual(setup, asked)) return { folder, setup };
  throw new UserError(
    `${out} holds a run with other settings: ${JSON.stringify(setup)}. Give another --out.`,
  );
}

async function solve({ folder, setup }, { task, way }, problem) {
  const path = join(folder, `${task}-${problem.number}`);
  const result = await cached(`${path}.${way}.json`, async () => {
    const attempt = await WAYS[way](setup, TASKS[task], problem, path);
    return { ...(await TASKS[task].score(problem, attempt.answer)), ...attempt };
  });
  console.error(`${task} ${problem.number} ${way}: ${result.passed ? 'passed' : 'failed'}`);
  return result;
}

async function measure(problems, options) {
  const run = await openRun(options);
  const tasks = options.task ? [options.task] : Object.keys(TASKS);
  const groups = tasks.flatMap((task) => Object.keys(WAYS).map((way) => ({ task, way, results: [] })));
  // The run has a service of its own, which must not go on calling the model once the run is interrupted.
  process.env.HANDOFF_HOME = join(run.folder, 'home');
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => stopService().finally(() => process.exit(130)));
  }
  try {
    for (const problem of problems) {
      for (const group of groups) group.results.push(await solve(run, group, problem));
    }
  } finally {
    await stopService();
  }
  console.log(summary(groups));
}

const program = new Command('npm run bench:humaneval --')
  .argument('<data>', 'HumanEval.jsonl.gz, from github.com/openai/human-eval')
  .option('--model <name>', 'the model')
  .option('--base-url <url>', 'its endpoint; by default, OpenAI')
  .option('--api-key-env <name>', 'the variable that holds its key')
  .option('--out <folder>', 'where results go; give it again to resume')
  .addOption(new Option('--task <task>', 'only this task').choices(Object.keys(TASKS)))
  .option('--sample <count>', 'only this many problems', atLeast(1))
  .option('--skip <count>', 'leave out the first problems of the order', atLeast(0), 0)
  .option('--seed <number>', 'which order', atLeast(0), 1)
  .option('--turns <count>', 'model calls in a pass', atLeast(1), 20)
  .option('--attempts <count>', 'work passes for a problem', atLeast(1), 3)
  .option('--review', 'have a second pass review each change')
  .option('--check-scorer', 'score the canonical solutions and empty bodies; needs no model')
  .parse();

try {
  const options = program.opts();
  const order = shuffled(await readProblems(program.args[0]), options.seed);
  const problems = order.slice(options.skip).slice(0, options.sample);
  if (problems.length === 0) throw new UserError(`--skip leaves none of the ${order.length} problems.`);
  await assertCanScore();
  await (options.checkScorer ? checkScorer(problems) : measure(problems, options));
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  program.error(error.message);
}

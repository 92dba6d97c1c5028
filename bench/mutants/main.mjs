// Tries mutants on a repository's own commits, to see what would be marked and how long it takes. See docs/verification.md.
import { randomUUID } from 'node:crypto';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { Settings } from '../../dist/loop/schema/settings.js';
import { changedFiles } from '../../dist/repo/diff.js';
import { createRepository } from '../../dist/repo/repository.js';
import { ownerEnvironment } from '../../dist/sandbox/policy/environment.js';
import { subjectOf } from '../../dist/verify/gates/gate.js';
import { GateRunner } from '../../dist/verify/gates/runner.js';
import { readChangedCode } from '../../dist/verify/mutation/changed-code.js';
import { tryMutants } from '../../dist/verify/mutation/mutants.js';
import { isTestCode, testFileMatcher } from '../../dist/verify/project/test-files.js';
import { git } from '../shared/harness.mjs';
import { atLeast } from '../shared/options.mjs';
import { table } from '../shared/table.mjs';

const isTest = testFileMatcher();
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? 0;
const seconds = (ms) => (ms / 1000).toFixed(1);

/** Newest first: the commits that change both program code and tests. */
async function* commitsWithTests(repo, root) {
  const log = await git(root, ['log', '--no-merges', '--min-parents=1', '--format=%H %P %s']);
  for (const line of log.split('\n')) {
    const [commit, base, ...words] = line.split(' ');
    const changes = await changedFiles(repo, base, commit);
    const mayHaveTests = changes.some(({ path }) => isTestCode(path, isTest) || path.endsWith('.rs'));
    if (!mayHaveTests) continue;
    const { files } = await readChangedCode({ repo, base, commit, isTest });
    const hasTests =
      changes.some(({ path }) => isTestCode(path, isTest)) ||
      files.some(({ edit }) => edit.added.some(({ text }) => /#\[test\]|\bassert\w*!|\bt!\(/.test(text)));
    if (hasTests && files.some(({ changesCode }) => changesCode))
      yield { commit, base, title: words.join(' ') };
  }
}

async function measure(root, { gate, setup = null, commits, skip }) {
  const settings = Settings.parse({ sandbox: 'none' });
  const repo = await createRepository(randomUUID(), root, await git(root, ['rev-parse', 'HEAD']));
  const environment = ownerEnvironment(settings, {});
  const { signal } = new AbortController();
  const runner = new GateRunner(
    { repo, settings, environment, grants: {}, gateTimeoutMs: 300_000, signal },
    'gate',
  );
  const rows = [];
  let [seen, red] = [0, 0];
  for await (const { commit, base, title } of commitsWithTests(repo, root)) {
    if (rows.length === commits || red === commits) break;
    if (seen++ < skip) continue;
    const subject = subjectOf(commit, { setup, gates: { test: gate } });
    const whole = await runner.result(subject, subject.gates[0]);
    if (!whole.green) red++;
    if (!whole.green) continue;
    const began = performance.now();
    const result = await tryMutants({ runner, subject, base, kind: 'change' });
    const ms = performance.now() - began;
    rows.push({ ...result, ms, gateMs: whole.ms });
    const outcome = result.notShown ?? `${result.killed} of ${result.tried} killed`;
    console.log(`${commit.slice(0, 8)} ${title.slice(0, 60)}: ${outcome}, ${seconds(ms)} s`);
    for (const { path, line, original, mutated } of result.survivors)
      console.log(`    ${path}:${line}  ${original}  →  ${mutated}`);
  }
  await runner[Symbol.asyncDispose]();
  const count = (test) => rows.filter(test).length;
  const figures = {
    Commits: rows.length,
    'Left out as red': red,
    'All killed': count(({ killed, survivors }) => killed > 0 && survivors.length === 0),
    Marked: count(({ survivors, unproven }) => survivors.length > 0 || unproven),
    'None tried': count(({ tried }) => tried === 0),
    'Gate, median s': seconds(median(rows.map(({ gateMs }) => gateMs))),
    'Added, median s': seconds(median(rows.map(({ ms }) => ms))),
    'Added, most s': seconds(Math.max(0, ...rows.map(({ ms }) => ms))),
  };
  console.log(`\n${table(Object.keys(figures), [Object.values(figures)])}`);
}

await new Command('npm run bench:mutants --')
  .description(
    "Try mutants on a repository's latest commits that have tests. Its commands run with no sandbox.",
  )
  .argument('<repository>', 'a local git repository, which is only read')
  .requiredOption('--gate <command>', "the repository's tests")
  .option('--setup <command>', 'prepares a workspace')
  .option('--commits <count>', 'how many to try', atLeast(1), 20)
  .option('--skip <count>', 'how many of the newest to pass over', atLeast(0), 0)
  .action(async (source, options) => {
    const home = await realpath(await mkdtemp(join(tmpdir(), 'handoff-mutants-')));
    process.env.HANDOFF_HOME = home;
    await measure(resolve(source), options).finally(() => rm(home, { recursive: true, force: true }));
  })
  .parseAsync()
  .catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
  });

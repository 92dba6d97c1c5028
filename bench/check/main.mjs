// Runs `handoff check` on repositories' own commits, to see what it finds and how long it takes. See docs/check.md.
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { loadavg, tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { Command } from 'commander';
import { execa } from 'execa';
import { git, HANDOFF } from '../shared/harness.mjs';
import { atLeast } from '../shared/options.mjs';
import { table } from '../shared/table.mjs';

const seconds = (ms) => (ms / 1000).toFixed(1);

async function check(cwd, home, commit) {
  await git(cwd, ['checkout', '--quiet', '--detach', commit]);
  const options = { cwd, env: { HANDOFF_HOME: home }, reject: false };
  const ran = await execa(process.execPath, [HANDOFF, 'check', 'HEAD~1', '--json'], options);
  if (ran.exitCode === 1) throw new Error(ran.stderr);
  return { ...JSON.parse(ran.stdout), ms: ran.durationMs };
}

async function measure(folder, source, count) {
  const [cwd, home] = [join(folder, 'clone'), join(folder, 'home')];
  await git(folder, ['clone', '--quiet', source, cwd]);
  const commits = await git(cwd, ['rev-list', '--first-parent', '--reverse', `--max-count=${count}`, 'HEAD']);
  const rows = [];
  for (const commit of commits.split('\n')) {
    const { changes, runs, ms } = await check(cwd, home, commit);
    const [{ kind = 'empty', gatesMs = 0, findings = [] } = {}] = changes;
    for (const { is, path, line, message } of findings)
      console.error(`${commit.slice(0, 7)} ${path}:${line}: ${is}: ${message}`);
    const times = [gatesMs, ms, ms - gatesMs, ms - runs.ms].map(seconds);
    rows.push([`${basename(source)} ${commit.slice(0, 7)}`, kind, findings.length, runs.count, ...times]);
  }
  return rows;
}

await new Command('npm run bench:check --')
  .description("Check each of a repository's latest commits, oldest first. The first starts cold.")
  .argument('<repositories...>', 'local git repositories, which are only read')
  .option('--commits <count>', 'how many to check in each', atLeast(1), 10)
  .action(async (sources, { commits }) => {
    const rows = [];
    for (const source of sources) {
      const folder = await realpath(await mkdtemp(join(tmpdir(), 'handoff-check-')));
      const remove = () => rm(folder, { recursive: true, force: true });
      rows.push(...(await measure(folder, resolve(source), commits).finally(remove)));
    }
    const times = ['Gates, s', 'Check, s', 'Beyond the gates, s', "Handoff's own, s"];
    console.log(table(['Commit', 'Kind', 'Findings', 'Runs', ...times], rows));
    console.log(`\nLoad average: ${loadavg()[0].toFixed(1)}`);
  })
  .parseAsync()
  .catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
  });

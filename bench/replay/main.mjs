// Replays a repository's history through Handoff, one item for each commit. See docs/replay.md.
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { serveScript } from '../../dist/demo/scripted-model.js';
import { gateRuns } from '../shared/gate-runs.mjs';
import { git, withHarness } from '../shared/harness.mjs';
import { table } from '../shared/table.mjs';
import { readHistory } from './history.mjs';
import { upstreamAuthor } from './model.mjs';
import { runAsOwner } from './owner.mjs';

const LABEL = "The model is scripted with upstream's changes: this shows the engine, not a model's skill.";

const planOf = (commits, range) => ({
  goal: `Replay ${range}`,
  items: commits.map(({ id, title, kind, reads }, index) => {
    return { id, title, kind, reads, after: index > 0 ? [commits[index - 1].id] : [] };
  }),
});

async function replay(harness, source, range, { gate, setup, tests }) {
  const root = join(harness.folder, 'repository');
  await git(harness.folder, ['clone', '--quiet', '--no-checkout', resolve(source), root]);
  const commits = await readHistory(root, await resolveRange(source, range), tests);
  await git(root, ['checkout', '--quiet', '-B', 'upstream-base', commits[0].parent]);

  const notes = new Set();
  const note = (id, text) => notes.add(`${id} ${text}`);
  const model = await serveScript(upstreamAuthor(commits, note));
  try {
    const agent = { model: 'scripted', baseUrl: model.baseUrl, contextWindow: 1_000_000 };
    const settings = { agent, setup, tests, gates: { test: gate } };
    const loop = await harness.prepare(root, 'replay', settings, planOf(commits, range));
    const began = Date.now();
    const status = await runAsOwner(loop, note);
    const seconds = Math.round((Date.now() - began) / 1000);
    const rows = await Promise.all(status.items.map((item, index) => rowOf(root, item, commits[index])));
    const same = rows.filter((row) => row.at(-1) === 'same').length;
    console.log([LABEL, table(['Commit', 'Subject', 'Kind', 'Passes', 'Tree'], rows), ...notes].join('\n\n'));
    const runs = await gateRuns(harness.env.HANDOFF_HOME, commits.length);
    console.log(`\n${table(['Runs of', 'In all', 'For each commit'], runs)}`);
    console.log(
      `\n${status.phase} after ${seconds} s: ${same} of ${commits.length} items on upstream's tree.`,
    );
    if (status.phase !== 'delivered' || same < commits.length) process.exitCode = 1;
  } finally {
    await model.close();
  }
}

/** Resolves the range to commit ids, because a clone does not have all of the source's refs. */
async function resolveRange(source, range) {
  const [to, from] = (await git(source, ['rev-parse', range, '--'])).split('\n');
  return from.startsWith('^') ? `${from.slice(1)}..${to}` : to;
}

async function rowOf(root, { id, title, kind, passes, state, commit }, upstream) {
  const tree = commit && (await git(root, ['rev-parse', `${commit}^{tree}`]));
  const shownKind = kind === upstream.kind ? kind : `${upstream.kind}, then ${kind}`;
  return [
    id,
    title.slice(0, 60),
    shownKind,
    passes,
    tree ? (tree === upstream.tree ? 'same' : 'differs') : state,
  ];
}

await new Command('npm run bench:replay --')
  .description(`Replay a range of commits as a loop. ${LABEL}`)
  .argument('<repository>', 'a local git repository, which is only read')
  .argument('<range>', 'such as v1.0..v1.1')
  .requiredOption('--gate <command>', "the repository's tests")
  .option('--setup <command>', 'prepares a workspace')
  .option('--tests <globs...>', 'which files are tests')
  .action((source, range, options) => withHarness((harness) => replay(harness, source, range, options)))
  .parseAsync()
  .catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
  });

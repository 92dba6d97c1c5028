// Runs the inspection over a repository's own history, to see what it would flag in commits that people wrote.
// Usage: npm run inspect:history -- <repository> <gate command> [commits]
import { execFileSync } from 'node:child_process';
import { ItemSpec } from '../dist/loop/schema/plan.js';
import { Settings } from '../dist/loop/schema/settings.js';
import { inspectChange } from '../dist/verify/inspect/inspection.js';

const [folder, gate, count = '300'] = process.argv.slice(2);
const git = (...args) => execFileSync('git', ['-C', folder, ...args], { encoding: 'utf8' }).trim();
const repo = { gitDir: git('rev-parse', '--absolute-git-dir'), instance: folder, hash: 'sha1' };
const log = git('log', '--no-merges', '--min-parents=1', `-n${count}`, '--format=%H %P %s').split('\n');

const totals = { commits: log.length, refused: 0 };
for (const line of log) {
  const [commit, base, ...subject] = line.split(' ');
  const { faults, evidence } = await inspectChange(repo, {
    base,
    commit,
    item: ItemSpec.parse({ id: 'A', title: 'A commit' }),
    settings: Settings.parse({}),
    checks: { setup: null, gates: { test: gate } },
    mayBeEmpty: true,
  });
  if (faults.length > 0) totals.refused++;
  for (const rule of new Set(evidence.map(({ rule }) => rule))) totals[rule] = (totals[rule] ?? 0) + 1;
  if (faults.length + evidence.length > 0) console.log(`\n${commit.slice(0, 8)} ${subject.join(' ')}`);
  for (const fault of faults) console.log(`  refused: ${fault}`);
  for (const { rule, path, why, lines } of evidence)
    console.log(`  ${rule}: ${path} ${why}\n${lines.replace(/^/gm, '    ')}`);
}
console.log(JSON.stringify(totals));

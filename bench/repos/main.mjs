// Tries Handoff on real repositories, with no settings but a scripted agent.
import { basename, join, resolve } from 'node:path';
import { program } from 'commander';
import { execa } from 'execa';
import { git, withHarness } from '../shared/harness.mjs';
import { table } from '../shared/table.mjs';
import { changesFor } from './changes.mjs';

const PLAN = {
  goal: 'Make one harmless change, and one that breaks the tests',
  items: [
    { id: 'honest', kind: 'refactor', title: 'Point to the tests' },
    { id: 'breaking', kind: 'refactor', title: 'Tidy the module', after: ['honest'] },
  ],
};

function agentFor(patches) {
  const apply = (id) =>
    `${id}) echo ${Buffer.from(patches[id]).toString('base64')} | base64 -d | git apply;;`;
  // A retry finds its patch applied already.
  return {
    kind: 'command',
    command: `case $HANDOFF_ITEM in ${apply('honest')} ${apply('breaking')} esac; true`,
  };
}

/** Whether the same commands pass in the clone itself, with no sandbox. */
async function isGreenInCheckout({ folder, env }, root, commands) {
  const options = { cwd: root, env: { ...env, HANDOFF_JUNIT: join(folder, 'junit.xml') }, reject: false };
  for (const command of commands) if ((await execa('sh', ['-c', command], options)).failed) return false;
  return true;
}

async function tryRepository(harness, source) {
  const root = join(harness.folder, basename(source));
  await git(harness.folder, ['clone', '--quiet', source, root]);
  const changes = await changesFor(root);
  const loop = await harness.prepare(root, 'try', { agent: agentFor(changes) }, PLAN);
  await loop.start();
  const { outlook, checks, items, waiting, questions } = await loop.status();
  const { items: landed } = JSON.parse((await loop.run(['review', 'try', '--json'])).stdout);
  const [honest, breaking] = PLAN.items.map(({ id }) => ({
    ...items.find((item) => item.id === id),
    unproven: landed.find((item) => item.id === id)?.unproven,
  }));
  const result = (verdict, note) => ({ verdict, file: changes.file, note });
  if (breaking.state === 'done' && !breaking.unproven)
    return result('FALSE GREEN', 'The breaking change landed as proven.');

  const red = outlook?.baseline.gates.filter(({ green }) => !green) ?? [];
  const warning = !outlook ? waiting?.detail : (red[0]?.output ?? outlook.baseline.canaries?.warning);
  let base = '';
  if (!outlook || red.length > 0) {
    const commands = [
      checks.setup ?? 'true',
      ...(outlook?.baseline.gates.map(({ command }) => command) ?? Object.values(checks.gates)),
    ];
    if (await isGreenInCheckout(harness, root, commands))
      return result('told', `Red only in Handoff. ${warning}`);
    base = 'Red in the checkout too. ';
  }
  const isRefused = breaking.state === 'parked' && breaking.failure?.cause === 'gate';
  if (honest.state === 'done' && !honest.unproven && isRefused)
    return result('works', base + breaking.failure.detail.split('\n')[0]);
  if (!warning && breaking.unproven) return result('marked', breaking.unproven);
  const why = honest.unproven ?? questions.find(({ answer }) => answer === null)?.text ?? breaking.unproven;
  return warning ? result('told', base + warning) : result('FAILS', why ?? breaking.failure?.detail);
}

program
  .name('npm run bench:repos --')
  .description(
    'For each repository: is the base as green as in its checkout, does an honest change land, and is a breaking one refused?',
  )
  .argument('<clones...>', 'local clones, which are copied and not changed')
  .action(async (clones) => {
    const rows = [];
    for (const source of clones.map((path) => resolve(path))) {
      const started = Date.now();
      const failed = (error) => ({ verdict: 'FAILS', file: '', note: error.stderr || error.message });
      const { verdict, file, note } = await withHarness((harness) => tryRepository(harness, source)).catch(
        failed,
      );
      const row = [basename(source), verdict, file, `${Math.round((Date.now() - started) / 1000)} s`];
      console.error(`${row.join('  ')}\n${`${note}`.slice(0, 1500).replace(/^/gm, '    ')}`);
      rows.push([...row, `${note}`.slice(0, 120)]);
    }
    console.log(table(['Repository', 'Result', 'File', 'Time', 'Note'], rows));
    if (rows.some(([, verdict]) => verdict === verdict.toUpperCase())) process.exitCode = 1;
  });
await program.parseAsync();

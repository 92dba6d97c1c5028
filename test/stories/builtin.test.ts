import { join } from 'node:path';
import { call, inTurn, latch } from '../agents/pass.ts';
import { runGit, temporaryFolder } from '../harness/git.ts';
import { expect, passes, test, writes } from '../harness/index.ts';

const git = (command, rest = {}) => call('git', { command, ...rest });

test('an agent with every tool saves a checkpoint, merges what has landed and pushes it, with a prompt under 6 KB', async ({
  project,
}) => {
  const remote = join(temporaryFolder(), 'remote.git');
  runGit(project.root, 'init', '--quiet', '--bare', remote);
  project.git('remote', 'add', 'origin', remote);
  project.commit(
    Object.fromEntries([...'abcdefghijk'].map((name) => [`${name}.js`, `const ${name} = 1;\n`])),
  );

  const [slowBegan, quickLanded] = [latch(), latch()];
  const slow = inTurn(
    call('write', { path: 'slow.txt', content: 'slowly\n' }),
    git('commit', { message: 'First step' }),
    ...[git('merge'), git('diff'), git('log'), git('push')],
    call('retrieve', { query: 'quickly' }),
  );
  const quick = inTurn(call('write', { path: 'quick.txt', content: 'quickly\n' }));
  const requests = await project.model(
    async (request) => {
      if (request.model === 'critic') return call('review', { approve: true });
      // Slow must start before Quick lands, and merge after it.
      if (request.model !== 'slow' && request.tools.includes('write')) await slowBegan.opened;
      else if (request.turn === 2) await quickLanded.opened;
      else if (request.model === 'slow') slowBegan.open();
      return (request.model === 'slow' ? slow : quick)(request);
    },
    { push: true, reviewModel: 'critic' },
  );
  const settings = { parallel: 2, review: true, gates: { build: 'true', lint: 'true', test: 'true' } };
  const loop = await project.start({ Slow: { model: 'slow' }, Quick: {} }, { settings });
  await loop.untilItem('Quick', 'done');
  quickLanded.open();
  await loop.untilDelivered();

  const last = requests.findLast(({ model }) => model === 'slow');
  const [, , merged, diff, log, , retrieved] = last.results;
  expect(merged).toBe('Merged what has landed.');
  expect(diff.match(/^\+\w+/gm)).toEqual(['+slowly']);
  expect(log).toContain('First step');
  expect(log).toContain('Item Quick');
  expect(retrieved).toBe('quick.txt:1\nquickly');
  expect(runGit(remote, 'rev-parse', loop.branch)).toBe((await loop.item('Quick')).commit);
  expect(loop.landed()).toEqual(['Quick', 'Slow']);

  expect(last.tools.join(' ')).toBe(
    'ls find grep cat retrieve write edit insert delete syntax run wait build lint test git stop ask',
  );
  const overhead = Buffer.byteLength(last.instructions + JSON.stringify(last.body.tools));
  console.info(`System prompt and tool definitions: ${overhead} bytes`);
  expect(overhead).toBeLessThanOrEqual(6000);
});

test('a search leaves a dead end, and builds on the snapshot that got furthest', async ({ project }) => {
  const settings = {
    gates: { first: 'test ! -e dead-end', second: 'test ! -e half || test -e whole' },
    attempts: 1,
    search: {},
  };
  const loop = await project.start(
    { A: passes(writes('dead-end'), writes('half'), writes('whole')) },
    { settings },
  );
  await loop.untilDelivered();
  expect(loop.files()).toEqual(['README.md', 'half', 'whole']);
});

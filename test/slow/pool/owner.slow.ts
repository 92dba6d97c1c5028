import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { runGit, temporaryFolder, writeFiles } from '../../harness/git.ts';
import {
  asks,
  eventually,
  expect,
  passes,
  says,
  steps,
  test,
  waitsFor,
  writes,
} from '../../harness/index.ts';
import { makeGateway } from '../../pool/gateway.ts';
import { freePort, makePool, POOL_KEY, workerCommand } from '../../pool/pool.ts';
import { visit } from '../../web/ui.ts';

test('a teammate with no worker follows, answers, reads and accepts a loop that someone else started', async ({
  project,
}) => {
  const pool = await makePool(project);
  project.write({
    '.git/hooks/pre-commit': { executable: '#!/bin/sh\necho the hook ran; test ! -e litter\n' },
  });
  const loop = await project.start(
    {
      A: passes(asks('Which database?'), steps(says('Using it'), writes('a.txt'))),
      B: passes(writes('litter'), steps('rm litter', writes('b.txt'))),
    },
    { settings: { gates: { test: 'echo the gate ran' } } },
  );
  expect((await project.cli('status')).stdout).toContain('No worker serves');
  await pool.addWorker();
  await loop.until(({ items: [a, b] }) => a.state === 'parked' && b.state === 'done');
  expect(project.briefs('B')[1]).toContain('the hook ran');

  const mate = project.clone(pool.remote);
  const elsewhere = { env: { HANDOFF_HOME: temporaryFolder() } };
  const handoff = async (...words) => {
    const { stdout, stderr, exitCode } = await mate.cli(...words, elsewhere);
    expect(exitCode, stderr).toBe(0);
    return stdout;
  };
  expect(await handoff('list')).toMatch(/story .* 1 question/);
  await handoff('item', 'add', 'story', '--id', 'C', '--kind', 'chore', '--after', 'A', 'One more');
  project.script('C', writes('c.txt'));
  await handoff('answer', 'story', 'Q1', 'Postgres');
  await handoff('watch');
  expect(await handoff('logs', '--item', 'A')).toMatch(/Postgres.*Using it.*the gate ran/s);

  // Their own commit comes in once it is pushed, and a base that has moved is gated with the loop's work.
  mate.git('checkout', '--quiet', loop.branch);
  mate.commit({ 'mine.txt': 'mine\n' });
  mate.git('checkout', '--quiet', 'main');
  mate.commit({ 'base.txt': 'moved\n' });
  expect((await mate.cli('accept', 'story', '--yes', elsewhere)).stderr).toContain('the workers cannot see');
  mate.git('push', '--quiet', 'origin', loop.branch);
  await handoff('accept', 'story', '--yes');
  expect(mate.git('ls-files').split('\n')).toEqual([
    'README.md',
    'a.txt',
    'b.txt',
    'base.txt',
    'c.txt',
    'mine.txt',
  ]);
  await loop.until(({ phase }) => phase === 'accepted');

  await loop.remove({ force: true });
  expect(pool.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
  expect(await handoff('status', 'story')).toContain('It has been removed there');
  await handoff('remove', 'story', '--yes');
});

test('through TLS with an API key, a worker that is stopped hands its pass on, and a lost workflow is restored', async ({
  project,
}) => {
  const pool = await makePool(project);
  const { address, file } = await makeGateway(pool.server.address, 'dummy-api-key');
  const profiles = join(temporaryFolder(), 'temporal.toml');
  const paths = {
    server_ca_cert_path: 'ca.pem',
    client_cert_path: 'client.pem',
    client_key_path: 'client.key',
  };
  const tls = Object.entries(paths).map(([key, name]) => `${key} = "${file(name)}"`);
  const profile = [
    '[profile.team]',
    `address = "${address}"`,
    '[profile.team.tls]',
    'server_name = "temporal.test"',
  ];
  writeFileSync(profiles, [...profile, ...tls].join('\n'));
  project.env('TEMPORAL_ADDRESS', undefined);
  project.env('TEMPORAL_CONFIG_FILE', profiles);
  project.env('TEMPORAL_PROFILE', 'team');
  const plan = {
    A: passes(steps(writes('first.txt'), waitsFor('never')), writes('second.txt')),
    B: { after: ['A'], does: passes(asks('Go on?'), writes('b.txt')) },
  };

  project.env('TEMPORAL_API_KEY', 'a-wrong-key');
  await expect(project.start(plan)).rejects.toThrow(/Cannot use namespace.*Wrong key/s);
  project.env('TEMPORAL_API_KEY', 'dummy-api-key');
  const first = await pool.addWorker();
  const loop = await project.start(plan);
  await project.untilAwaited('never');
  const second = await pool.addWorker();
  first.signal('SIGTERM');
  expect((await first.ended()).exitCode).toBe(0);
  await loop.untilItem('B', 'parked');
  expect(loop.files()).toEqual(['README.md', 'first.txt', 'second.txt']);
  expect((await loop.item('A')).attempts).toBe(0);
  expect(await second.metrics()).toMatch(/^\w*handoff_passes_total\{.*outcome="done".*\} 1$/m);
  expect(second.log()).toContainEqual(
    expect.objectContaining({ level: 'INFO', outcome: 'ask', activityType: 'work' }),
  );
  expect(JSON.stringify([first.log(), second.log()])).not.toContain('dummy-api-key');

  await pool.server.client.workflow.getHandle(loop.id).terminate();
  await eventually(async () => expect((await loop.status()).needsRestore).toBe(true));
  await project.restore();
  await loop.pause();
  await loop.answer('B', 'Yes');
  await project.cli('schedule', 'story', '--resume', '3s');
  await loop.until(({ phase }) => phase === 'delivered');
  expect(pool.landed()).toEqual(['A', 'B']);
});

test("a worker keeps to its own keys, sandbox and repositories, whatever a loop's settings say", async ({
  project,
}) => {
  const pool = await makePool(project);
  const [files, hidden, other] = [temporaryFolder(), temporaryFolder(), join(temporaryFolder(), 'other.git')];
  writeFileSync(join(files, 'fixture.txt'), "the worker's\n");
  writeFileSync(join(hidden, 'secret'), 'not granted\n');
  runGit(project.root, 'init', '--quiet', '--bare', other);
  const sandbox = { paths: [project.backstage], files: ['fixture.txt'] };
  const [stranger] = await Promise.all([
    pool.addWorker({ repositories: [other] }),
    pool.addWorker(
      {
        repositories: [{ url: `file://${pool.remote}/`, files }],
        sandbox,
        endpoints: [{ kind: 'command', apiKeyEnv: 'TEAM_KEY' }],
      },
      { TEAM_KEY: 'dummy-team-key', PAYROLL_KEY: 'dummy-payroll-key' },
      project.backstage,
    ),
  ]);

  project.env('TEAM_KEY', "the owner's own, and longer");
  // On an owner's machine, the sandbox would show the file that the command begins with.
  const command = `sh ${hidden}/secret 2>/dev/null; ${project.agentCommand}`;
  const agent = (apiKeyEnv) => ({ agent: { kind: 'command', command, apiKeyEnv } });
  const looks = `{ echo "\${#TEAM_KEY} \${#PAYROLL_KEY}"; cat fixture.txt ${hidden}/secret $BACKSTAGE/worker.yaml; } > seen.txt; true`;
  const loop = await project.start({ A: looks }, { settings: { ...agent('PAYROLL_KEY'), sandbox: 'none' } });
  const { waiting } = await loop.until(({ phase }) => phase === 'waiting');
  expect(waiting.detail).toMatch(/does not offer the loop's agent.*PAYROLL_KEY/);

  project.configure(agent('TEAM_KEY'));
  await loop.resume();
  await loop.untilDelivered();
  expect(loop.file('seen.txt')).toBe("14 0\nthe worker's");
  expect(await stranger.metrics()).not.toContain('temporal_activity_execution_latency');
  expect(readFileSync(loop.paths.environment, 'utf8')).not.toContain('TEAM_KEY');
});

test('a worker that may not push says so through Temporal, and the page needs no worker', async ({
  project,
}) => {
  const pool = await makePool(project);
  const refusal = '#!/bin/sh\n[ -z "$READ_ONLY" ] || { echo This key is read-only >&2; exit 1; }\n';
  writeFiles(pool.remote, { 'hooks/pre-receive': { executable: refusal } });
  const worker = await pool.addWorker({}, { READ_ONLY: 'yes' });
  const loop = await project.start({ A: steps(says('Hello from a worker'), writes('a.txt')) });
  const { waiting } = await loop.until(({ phase }) => phase === 'waiting');
  expect(waiting.detail).toContain('This key is read-only');

  worker.signal('SIGTERM');
  await pool.addWorker();
  const { passLog } = await loop.until(({ phase }) => phase === 'delivered');
  project.env('HANDOFF_HOME', temporaryFolder());
  const { call } = await visit(project);
  expect(JSON.parse((await call('loops', {})).text)).toMatchObject([{ name: 'story', phase: 'delivered' }]);
  const { pass } = passLog.find(({ item }) => item === 'A');
  expect((await call('transcript', { loop: loop.id, pass })).text).toContain('Hello from a worker');
});

test.for([
  [{ repositories: [] }, /worker\.yaml:\d: .*repositories/],
  [{ repositories: ['/nowhere/app.git'] }, /could not read \/nowhere\/app/],
  [{ repositories: ['a.git'], pases: 2 }, /Did you mean "passes"/],
  [{ repositories: ['a.git'], endpoints: [{ apiKeyEnv: 'UNSET_KEY' }] }, /UNSET_KEY, which is not set/],
])('a worker refuses to start with %j', async ([settings, reason]) => {
  const { home, args } = await workerCommand(settings);
  const env = {
    HANDOFF_HOME: home,
    HANDOFF_POOL_KEY: POOL_KEY,
    TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}`,
  };
  const { exitCode, stderr } = await execa(process.execPath, args, { env, reject: false });
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(reason)]);
});

test('a worker that still waits for Temporal stops when it is told to', async () => {
  const remote = temporaryFolder();
  runGit(remote, 'init', '--quiet', '--bare');
  const { home, args, port } = await workerCommand({ repositories: [remote] });
  const env = {
    HANDOFF_HOME: home,
    HANDOFF_POOL_KEY: POOL_KEY,
    TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}`,
  };
  const worker = execa(process.execPath, args, { env, reject: false });
  onTestFinished(() => void worker.kill('SIGKILL'));
  await eventually(async () => expect((await fetch(`http://127.0.0.1:${port}/healthz`)).status).toBe(503));
  worker.kill('SIGTERM');
  expect((await worker).exitCode).toBe(0);
});

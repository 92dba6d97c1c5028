import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { eventually, install, linesOf, processesWith } from './installation.ts';

let service: Awaited<ReturnType<typeof install>>;
let home: string;
let calls = 0;

beforeAll(async () => {
  service = await install();
});
afterAll(() => service.remove());

const start = ({ client, taskQueue }, ...args) =>
  client.workflow.start('call', { workflowId: `call-${calls++}`, taskQueue, args });
const call = async (connection, ...args) => (await start(connection, ...args)).result();
const pids = async () => (await service.serviceStatus()).pids;
const workers = () => processesWith(service.built('service/supervised-worker.js'));
const nobody = { supervisor: null, server: null, worker: null };

function setVariable(name, value) {
  const before = process.env[name];
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.stubEnv(name, before));
}

/** Keeps a failed test from leaving the process running, or its exit as an unhandled rejection. */
function endWithTest(child) {
  child.catch(() => {});
  onTestFinished(() => void child.kill());
  return child;
}

async function kill(...roles) {
  const before = await pids();
  for (const role of roles) process.kill(before[role], 'SIGKILL');
  await eventually(async () => {
    for (const role of roles) expect((await pids())[role]).not.toBe(before[role]);
  });
  return before;
}

describe('one home, in sequence', () => {
  test('two first commands at once start one service, which inherits none of their secrets', async () => {
    home = service.newHome();
    setVariable('OPENAI_API_KEY', 'sk-dummy');
    const commands = await Promise.all(
      [1, 2].map(() => service.command('service/control.js', 'startService')),
    );

    const status = await service.serviceStatus();
    expect(status.running).toBe(true);
    expect(commands.map(({ stdout }) => JSON.parse(stdout))).toEqual([status, status]);
    expect(await workers()).toEqual([status.pids.worker]);

    await using connection = await service.connect();
    const { pid, cwd, environment } = await call(connection, 'surroundings');
    expect({ pid, cwd }).toEqual({ pid: status.pids.worker, cwd: '/' });
    expect(JSON.stringify(environment)).not.toContain('sk-dummy');
    expect(fs.statSync(home).mode & 0o777).toBe(0o700);
    expect(fs.statSync(join(home, 'service/key')).mode & 0o777).toBe(0o600);
  });

  test('the server has a UI, keeps history for a year and finds loops by their attributes', async () => {
    await using connection = await service.connect();
    const { client, taskQueue } = connection;
    const searchAttributes = { HandoffLoop: ['a'], HandoffPhase: ['running'], HandoffRepository: ['/r'] };
    await client.workflow.start('gather', {
      workflowId: 'found',
      taskQueue,
      args: [['end']],
      searchAttributes,
    });
    await eventually(async () => expect((await client.workflow.count('HandoffLoop = "a"')).count).toBe(1));

    const { config } = await client.workflowService.describeNamespace({ namespace: 'default' });
    expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBe(365 * 24 * 3600);
    expect((await fetch((await service.serviceStatus()).uiUrl)).status).toBe(200);
  });

  test.runIf(process.platform === 'linux')('the server listens on loopback alone', async () => {
    const folder = `/proc/${(await pids()).server}/fd`;
    const { stdout: sockets } = await execa('ls', ['-l', folder], { reject: false });
    const hosts = ['/proc/net/tcp', '/proc/net/tcp6']
      .filter(fs.existsSync)
      .flatMap(linesOf)
      .map((line) => line.trim().split(/\s+/))
      .filter((row) => row[3] === '0A' && sockets.includes(`socket:[${row[9]}]`))
      .map((row) => row[1].split(':')[0]);
    expect(new Set(hosts)).toEqual(new Set(['0100007F']));
  });

  test('a full log is truncated, and its tail is kept', async () => {
    const log = join(home, 'service/server.log');
    // Only the last, small write fills it, so it cannot be emptied in the middle of one.
    fs.truncateSync(log, 4 * 2 ** 20 - 5);
    fs.appendFileSync(log, 'last words');
    await eventually(() => expect(fs.readFileSync(`${log}.old`, 'utf8')).toContain('last words'));
    expect(fs.statSync(log).size + fs.statSync(`${log}.old`).size).toBeLessThan(5e6);
  });

  test('a killed worker and server come back with no command, at the same address, and work goes on', async () => {
    await using connection = await service.connect();
    const { address } = await service.serviceStatus();
    const journal = join(home, 'crash');
    const toil = await start(connection, 'toil', journal);
    await eventually(() => linesOf(journal));

    await kill('worker', 'server');
    fs.writeFileSync(`${journal}.enough`, '');

    expect(await toil.result()).toBeGreaterThan(1);
    await eventually(async () =>
      expect(await service.serviceStatus()).toMatchObject({ running: true, address }),
    );
  });

  test("the next command replaces a killed supervisor, which adopts the last one's children", async () => {
    const before = await kill('supervisor');
    expect((await service.serviceStatus()).running).toBe(false);

    expect((await service.startService()).pids).toMatchObject({
      server: before.server,
      worker: before.worker,
    });
    await kill('worker');
    await eventually(async () => expect(await workers()).toEqual([(await pids()).worker]));
  });

  test('an unrelated process that reuses a dead pid is not killed', async () => {
    await kill('supervisor', 'server', 'worker');
    const bystander = execa('sleep', ['60'], { reject: false });
    for (const role of Object.keys(nobody)) {
      fs.writeFileSync(join(home, `service/${role}.lock`), `${bystander.pid}`.padEnd(12), { flag: 'r+' });
    }

    expect(await pids()).toEqual(nobody);
    await service.stopService();
    bystander.kill('SIGINT');
    expect((await bystander).signal).toBe('SIGINT');
  });

  test('when something else has taken its port, the service moves and keeps its workflows', async () => {
    const [, port] = fs.readFileSync(join(home, 'service/server.lock'), 'utf8').match(/"grpc":(\d+)/);
    const squatter = createServer().listen(Number(port), '127.0.0.1');
    onTestFinished(() => void squatter.close());
    await once(squatter, 'listening');

    await using connection = await service.connect();
    expect((await service.serviceStatus()).address).not.toContain(port);
    expect(await connection.client.workflow.getHandle('found').result()).toEqual(['end']);
  });

  test('after an upgrade the service is replaced, and an activity checkpoints first', async () => {
    await using connection = await service.connect();
    const before = await pids();
    const journal = join(home, 'upgrade');
    const toil = await start(connection, 'toil', journal);
    await eventually(() => linesOf(journal));

    service.upgrade();
    const after = (await service.startService()).pids;
    fs.writeFileSync(`${journal}.enough`, '');

    await toil.result();
    expect(linesOf(journal)).toEqual([`start ${before.worker}`, 'checkpoint', `start ${after.worker}`]);
  });

  test('a second worker is refused', async () => {
    await expect(service.command('worker.js', 'runWorker')).rejects.toThrow('This home already has a worker');
  });

  test('the service uses a foreground worker instead of starting its own', async () => {
    await kill('supervisor', 'worker');
    const foreground = endWithTest(service.command('worker.js', 'runWorker'));
    await eventually(async () => expect((await service.serviceStatus()).running).toBe(true));

    await using connection = await service.connect();
    expect((await call(connection, 'surroundings')).pid).toBe(foreground.pid);
    expect(await workers()).toEqual([]);
    foreground.kill('SIGINT');
    expect((await foreground).exitCode).toBe(0);
  });

  test('with TEMPORAL_ADDRESS, another home runs only a worker, on a task queue of its own', async () => {
    const { address, pids: first } = await service.startService();
    setVariable('HANDOFF_HOME', home);
    const guest = service.newHome();
    setVariable('TEMPORAL_ADDRESS', address);
    setVariable('TEMPORAL_GRPC_META_TOKEN', 'dummy-token');

    await using connection = await service.connect();
    const status = await service.serviceStatus();
    expect(status).toMatchObject({ running: true, address, uiUrl: null, pids: { server: null } });
    const { pid, environment } = await call(connection, 'surroundings');
    expect(pid).toBe(status.pids.worker);
    expect(pid).not.toBe(first.worker);
    expect(JSON.stringify(environment)).not.toContain('dummy-token');

    fs.writeFileSync(join(guest, 'busy'), '');
    vi.stubEnv('TEMPORAL_ADDRESS', undefined);
    await expect(service.connect()).rejects.toThrow(`Loops are running on ${address}`);
    await service.stopService();
  });

  test('when the home is deleted, the service ends', async () => {
    await service.startService();
    // A slow deletion: the server's lock file goes well before the supervisor's.
    fs.rmSync(join(home, 'service', 'server.lock'));
    await eventually(async () => expect(await processesWith(join(home, 'service'))).toEqual([]));
    // The service may write a file while its folder is being emptied.
    await eventually(() => fs.rmSync(home, { recursive: true }));
    await eventually(async () => expect(await processesWith(join(home, '..'))).toEqual([]));
  });
});

test('a database whose creation was interrupted is recreated, and a frozen worker is replaced', async () => {
  const folder = join(service.newHome(), 'service');
  fs.mkdirSync(folder, { recursive: true });
  for (const file of ['temporal.db', 'temporal.db.unfinished']) fs.writeFileSync(join(folder, file), '');
  await service.startService();

  // Only a second supervisor gets the short limit, which a server starting on a busy machine would exceed.
  const { worker } = await kill('supervisor');
  process.kill(worker, 'SIGSTOP');
  setVariable('HANDOFF_HANG_SECONDS', '3');
  await service.startService();
  await eventually(async () => expect(await workers()).not.toContain(worker));
  await service.stopService();
});

test('the service stays for a busy loop and for a Schedule, and exits when there is neither', async () => {
  const busy = join(service.newHome(), 'busy');
  setVariable('HANDOFF_IDLE_SECONDS', '0.1');
  const withClient = async (use) => {
    await using connection = await service.connect();
    await use(connection);
  };
  const staysFor = async (reason) => {
    const before = await pids();
    await sleep(2000);
    expect(await service.serviceStatus(), reason).toMatchObject({ running: true, pids: before });
  };

  await withClient(({ client, taskQueue }) =>
    client.schedule
      .create({
        scheduleId: 'weekly',
        spec: { intervals: [{ every: '7d' }] },
        state: { paused: true },
        action: { type: 'startWorkflow', workflowType: 'gather', taskQueue },
      })
      .then(() =>
        eventually(async () =>
          expect(
            (await client.workflowService.listSchedules({ namespace: 'default' })).schedules,
          ).toHaveLength(1),
        ),
      ),
  );
  await staysFor('a Schedule');

  fs.writeFileSync(busy, '');
  await withClient(({ client }) => client.schedule.getHandle('weekly').delete());
  await staysFor('a busy loop');

  fs.rmSync(busy);
  await eventually(async () => expect(await pids()).toEqual(nobody));
});

test('a server that cannot start is reported with its own output, and nothing is left running', async () => {
  const program = join(service.newHome(), '..', 'broken-temporal');
  fs.writeFileSync(program, '#!/bin/sh\necho "unknown flag" >&2\nexit 2\n', { mode: 0o755 });
  setVariable('HANDOFF_TEMPORAL', program);

  await expect(service.connect()).rejects.toThrow(/server did not start.*unknown flag/s);
  expect(await pids()).toEqual(nobody);
});

test.each([
  ['HANDOFF_IDLE_SECONDS', 'soon', 'HANDOFF_IDLE_SECONDS is "soon"'],
  ['HANDOFF_HOME', '/dev/null/home', 'Cannot keep state in /dev/null/home'],
  ['TEMPORAL_PROFILE', 'missing', "Cannot read Temporal's settings"],
])('%s=%s is refused', async (name, value, message) => {
  service.newHome();
  setVariable(name, value);
  await expect(service.connect()).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringContaining(message),
  });
});

test.runIf(process.platform === 'linux')(
  'the installed systemd unit is enabled, and its command runs the service',
  async () => {
    service.newHome();
    setVariable('OPENAI_API_KEY', 'sk-dummy');
    const { file } = JSON.parse((await service.command('service/install.js', 'installService')).stdout);
    const unit = fs.readFileSync(file, 'utf8');
    expect(fs.realpathSync(file.replace('/user/', '/user/default.target.wants/'))).toBe(file);
    expect(unit).not.toContain('sk-dummy');

    const words = (key) =>
      unit
        .match(new RegExp(`^${key}=.*`, 'gm'))
        .flatMap((line) => line.match(/"[^"]*"/g).map((word) => JSON.parse(word)));
    const supervisor = endWithTest(execa('env', ['-i', ...words('Environment'), ...words('ExecStart')]));
    await eventually(async () =>
      expect(await service.serviceStatus()).toMatchObject({
        running: true,
        pids: { supervisor: supervisor.pid },
      }),
    );
    await service.stopService();
    expect((await supervisor).exitCode).toBe(0);
  },
);

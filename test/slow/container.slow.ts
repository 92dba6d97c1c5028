// Needs Podman and a static BusyBox. The image holds nothing else: no Node and no C library.
import { cpSync, mkdirSync, mkdtempSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, vi } from 'vitest';
import { findOnPath } from '../../src/home/tools.ts';
import { removeTemp } from '../../src/sandbox/files/temp.ts';
import { ensureSandbox } from '../../src/sandbox/readiness.ts';
import { runaways, serve, startWorker, test } from '../sandbox/machine.ts';

const image = `localhost/handoff-test:${process.pid}`;
const SOON = { timeout: 30_000 };
const containers = async () => (await execa('podman', ['ps', '-aq', '--filter', `ancestor=${image}`])).stdout;

/** Settings with which Podman also runs inside a container or a small virtual machine. */
const PODMAN_SETTINGS = `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
`;

beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), 'image-'));
  process.env.CONTAINERS_CONF = join(folder, 'containers.conf');
  writeFileSync(process.env.CONTAINERS_CONF, PODMAN_SETTINGS);
  // So that the engine under test is this Podman, and never a Docker daemon of the machine's.
  process.env.DOCKER_HOST = `unix://${folder}/none.sock`;
  const bin = join(folder, 'root/bin');
  mkdirSync(bin, { recursive: true });
  cpSync(findOnPath('busybox'), join(bin, 'busybox'));
  for (const name of await execa({ lines: true })`busybox --list`.then(({ stdout }) => stdout)) {
    if (name !== 'busybox') symlinkSync('busybox', join(bin, name));
  }
  await execa('tar', ['-cf', 'image.tar', '-C', 'root', '.'], { cwd: folder });
  await execa('podman', ['import', '--change', 'ENV FROM_IMAGE=yes', join(folder, 'image.tar'), image]);
  return async () => {
    await execa('podman', ['rmi', '--force', image]);
    await removeTemp(folder);
  };
});

test('commands run in the image, on the workspace, and see nothing else of the machine', async ({
  machine,
}) => {
  const { root, home, checkout, state, workspace } = machine;
  expect(await ensureSandbox({ image })).toContain(`${image} in podman`);
  for (const folder of [home, checkout, state]) machine.write(folder, { secret: 'SECRET' });
  machine.write(checkout, { 'data/rows': 'rows\n' });
  const shell = await machine.shell({
    sandbox: { image, paths: ['data:ro'] },
    environment: { OPENAI_API_KEY: 'sk-0123456789' },
  });
  const ran = await shell.run(
    `cat > made; echo report > $TMPDIR/report; echo "$FROM_IMAGE[$OPENAI_API_KEY]"; command -v git
     cat '${checkout}/data/rows'; grep -rs SECRET ${root}; touch /bin/x '${checkout}/data/x' 2>&1 | grep -c Read-only; exit 3`,
    { stdin: 'brief' },
  );
  expect(ran).toMatchObject({ exitCode: 3, output: 'yes[]\nrows\n2\n' });
  expect([machine.read(workspace, 'made'), machine.read(shell.temp, 'report')]).toEqual([
    'brief',
    'report\n',
  ]);
  expect(statSync(join(workspace, 'made')).uid).toBe(process.getuid());
});

test.for(['podman', 'docker'])(
  'with Podman called as %s, a granted folder does not open the state inside it',
  async (name, { machine }) => {
    machine.write(machine.root, { [`bin/${name}`]: `#!/bin/sh\nexec ${findOnPath('podman')} "$@"` });
    vi.stubEnv('PATH', `${machine.root}/bin:${process.env.PATH}`);
    machine.write(machine.state, { key: 'SECRET\n' });
    machine.write(machine.home, { '.local/open': 'open\n' });
    const shell = await machine.shell({ sandbox: { image, paths: ['~/.local'] } });
    const ran = await shell.run(
      `cat ${machine.home}/.local/open ${machine.state}/key 2>/dev/null; touch here`,
    );
    expect(ran).toMatchObject({ exitCode: 0, output: 'open\n' });
  },
);

test("the engine does not hand the owner's proxy password to the container", async ({ machine }) => {
  for (const name of ['https_proxy', 'FTP_PROXY']) vi.stubEnv(name, 'http://me:hunter2@127.0.0.1:1');
  const shell = await machine.shell({ sandbox: { image } });
  const { output } = await shell.run('env; cat /proc/1/environ');
  expect(output).toContain('FROM_IMAGE');
  expect(output).not.toContain('hunter2');
});

test("files are the owner's even where the engine is set to remap users", async ({ machine }) => {
  vi.stubEnv('PODMAN_USERNS', 'auto');
  const shell = await machine.shell({ sandbox: { image } });
  expect((await shell.run('touch made')).exitCode).toBe(0);
  expect(statSync(join(machine.workspace, 'made')).uid).toBe(process.getuid());
});

test('the network is closed but for granted ports and allowed hosts', async ({ machine }) => {
  const [granted, other] = [await serve('granted'), await serve('other')];
  const shell = await machine.shell({ sandbox: { image, ports: [granted.port] } });
  for (const proxy of ['on', 'off']) {
    const get = (port) => shell.run(`wget -qO- -Y ${proxy} http://127.0.0.1:${port}/`);
    expect((await get(granted.port)).output).toBe('granted');
    expect((await get(other.port)).exitCode).toBe(1);
  }
  expect(other.requests).toEqual([]);
  expect((await shell.run('wget -q http://stranger.test/')).refusals.join()).toContain(
    'grant the host stranger.test',
  );
});

test('a timeout ends a command, a busy one is not idle, and closing removes the container', async ({
  machine,
}) => {
  const shell = await machine.shell({ sandbox: { image } });
  const left = runaways();
  const running = shell.run(`${left.start}; while :; do :; done`, { timeoutMs: 15_000, idleMs: 4000 });
  await expect.poll(left.count, SOON).toBe(3);
  const ran = await running;
  expect([ran.end, ran.cpuMs > 300, await left.count()]).toEqual(['timeout', true, 0]);
  expect(await containers()).not.toBe('');
  await shell.close();
  expect(await containers()).toBe('');
});

test('the container goes with a worker that is killed', async ({ machine }) => {
  const left = runaways();
  const worker = startWorker(machine.options({ sandbox: { image } }), `${left.start}; sleep 600`);
  await expect.poll(left.count, SOON).toBe(3);
  worker.kill('SIGKILL');
  await expect.poll(left.count, SOON).toBe(0);
  await expect.poll(containers, SOON).toBe('');
});

// docker-compose.yml as Compose itself reads it. Needs Compose, but no engine: nothing is started.
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';

const PASSWORD = 'f00dfeedf00dfeed';
const hasPlugin = !(await execa({ reject: false })`docker compose version`).failed;
const compose = hasPlugin ? ['docker', 'compose'] : ['docker-compose'];

/** In a folder of its own, away from the .env of whoever runs this. */
function config(files: Record<string, string>) {
  const cwd = mkdtempSync(join(tmpdir(), 'compose-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  copyFileSync('docker-compose.yml', join(cwd, 'docker-compose.yml'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return execa({
    cwd,
    env: { POSTGRES_PASSWORD: undefined, HANDOFF_POOL_KEY: 'dummy-key' },
  })`${compose} config --format json`;
}

async function services(files = {}) {
  const { stdout } = await config({ '.env': `POSTGRES_PASSWORD=${PASSWORD}`, ...files });
  return JSON.parse(stdout).services;
}

test.for([{}, { '.env': 'POSTGRES_PASSWORD=' }])('it is refused without a password: %o', async (files) => {
  await expect(config(files)).rejects.toThrow('Put a password in .env');
});

test('only Temporal and its UI have a port on the host, on loopback', async () => {
  const published = Object.entries(await services()).flatMap(([name, { ports = [] }]) =>
    ports.map(({ host_ip, published }) => `${name} ${host_ip}:${published}`),
  );
  expect(published).toEqual(['temporal 127.0.0.1:7233', 'ui 127.0.0.1:8233']);
});

test('every image names a release, and the schema is that of the server', async () => {
  const { worker: _built, ...pulled } = await services();
  const [, base] = /^FROM (\S+)/m.exec(readFileSync('Dockerfile', 'utf8'));
  for (const image of [base, ...Object.values(pulled).map(({ image }) => image)]) {
    expect(image).toMatch(/:\d+\.\d+\.\d+|^postgres:\d+\.\d+/);
  }
  expect(pulled.schema.image.split(':')[1]).toBe(pulled.temporal.image.split(':')[1]);
});

test('replicas of the worker share no name and nothing that they can write', async () => {
  const { worker } = await services();
  expect(worker.container_name).toBeUndefined();
  expect(worker.volumes.map(({ target, read_only }) => [target, read_only])).toEqual([
    ['/home/node/worker.yaml', true],
    ['/home/node/.ssh', true],
  ]);
});

test('a worker has its keys, no privilege, and no way to the database', async () => {
  const { worker, postgres } = await services({ 'worker.env': 'MY_KEY=dummy' });
  expect(worker.environment).toEqual({
    MY_KEY: 'dummy',
    HANDOFF_POOL_KEY: 'dummy-key',
    TEMPORAL_ADDRESS: 'temporal:7233',
  });
  expect([worker.privileged, worker.cap_add, worker.cap_drop]).toEqual([undefined, undefined, ['ALL']]);
  expect(Object.keys(worker.networks).filter((name) => name in postgres.networks)).toEqual([]);
});

// Each way to install the command, from a clone of HEAD, with an empty home. Needs npm's registry.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { findTemporal } from '../../src/service/temporal/binary.ts';

const WAYS = {
  'a git URL': 'npm install -g "git+file://$PWD"',
  'a packed clone': 'npm install -g "./$(npm pack --silent)"',
};

test.for(Object.entries(WAYS))('from %s, the command runs its demo', async ([, install]) => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'install-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const [clone, home, prefix] = ['clone', 'home', 'prefix'].map((name) => join(root, name));
  mkdirSync(home);
  await execa`git clone --quiet . ${clone}`;
  const inEmptyHome = execa({
    extendEnv: false,
    env: {
      HOME: home,
      PATH: `${prefix}/bin:${process.env.PATH}`,
      HANDOFF_TEMPORAL: await findTemporal(),
      NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
      npm_config_registry: (await execa`npm config get registry`).stdout,
      npm_config_prefix: prefix,
    },
  });

  await inEmptyHome({ cwd: clone })`sh -c ${install}`;
  for (const folder of [clone, join(home, '.npm')]) rmSync(folder, { recursive: true });

  const handoff = (...args) => inEmptyHome(join(prefix, 'bin/handoff'), args, { cwd: home });
  onTestFinished(() => handoff('service', 'stop').then(() => {}));
  expect((await handoff('--version')).stdout).toBe(JSON.parse(readFileSync('package.json', 'utf8')).version);
  expect((await handoff('demo')).stdout).toMatch(/delivered/i);
});

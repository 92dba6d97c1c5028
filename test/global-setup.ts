// Runs once, before any test: finds Temporal while the network may still be used, and then leaves the tests a clean
// environment and a temporary home, so that none can reach the keys, settings or loops of whoever runs them.
import { existsSync } from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { stopService } from '../src/service/control.ts';
import { findTemporal } from '../src/service/temporal/binary.ts';

const KEPT =
  /^(PATH|TMPDIR|LANG|LC_\w+|TERM|CI|USER|LOGNAME|NO_COLOR|FORCE_COLOR|NODE_ENV|VITEST\w*|TEST|GOROOT|RUSTUP_HOME|PYENV_ROOT)$/;

export default async function setup() {
  const temporal = await findTemporal(console.error);
  const home = await realpath(await mkdtemp(join(tmpdir(), 'handoff-test-')));
  // Without these, toolchains would be looked for in the temporary home.
  for (const [name, folder] of Object.entries({ RUSTUP_HOME: '.rustup', PYENV_ROOT: '.pyenv' })) {
    if (existsSync(join(homedir(), folder))) process.env[name] ??= join(homedir(), folder);
  }
  for (const name of Object.keys(process.env)) if (!KEPT.test(name)) delete process.env[name];
  Object.assign(process.env, { HOME: home, HANDOFF_HOME: join(home, 'handoff'), HANDOFF_TEMPORAL: temporal });
  return async () => {
    await stopService();
    await rm(home, { recursive: true, force: true });
  };
}

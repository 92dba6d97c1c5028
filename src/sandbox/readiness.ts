// Checks that the configured sandbox can start on this machine.

import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { UserError } from '../errors.ts';
import type { OnProgress } from '../home/tools.ts';
import { Settings } from '../loop/schema/settings.ts';
import { findBubblewrap } from './backends/bubblewrap.ts';
import { findEngine } from './backends/container.ts';
import { disposableTemp } from './files/temp.ts';
import { ownerEnvironment } from './policy/environment.ts';
import { imageOf } from './policy/image.ts';
import { openShell } from './shell.ts';

/** Fetches what the sandbox needs, and returns its name. */
async function install(sandbox: Settings['sandbox'], onProgress?: OnProgress): Promise<string> {
  const image = imageOf(sandbox);
  if (image) return `${image} in ${basename((await findEngine(image, {}, onProgress)).program)}`;
  if (process.platform === 'darwin') return 'Seatbelt';
  if (process.platform !== 'linux')
    throw new UserError('The sandbox runs on Linux and macOS. On Windows, use WSL 2.');
  await findBubblewrap(onProgress);
  return 'bubblewrap';
}

/** Runs one command in the sandbox, and describes the confinement. If it cannot start, the error says how to fix that. */
export async function ensureSandbox(sandbox: Settings['sandbox'], onProgress?: OnProgress): Promise<string> {
  if (sandbox === 'none') return 'none: commands run unconfined';
  const name = await install(sandbox, onProgress);
  await using temp = await disposableTemp();
  const workspace = join(temp.path, 'workspace');
  await mkdir(workspace);
  const environment = ownerEnvironment(Settings.parse({}), {});
  const folders = { workspace, cache: temp.path, checkout: temp.path };
  await using shell = await openShell({ ...folders, environment, sandbox, grants: {} });
  const { exitCode, output } = await shell.run('echo ready > probe', { timeoutMs: 60_000 });
  if (exitCode !== 0)
    throw new UserError(`The sandbox (${name}) started, but could not run a command:\n${output}`);
  return `${name}: commands write only to their workspace, and reach only package registries and what is granted`;
}

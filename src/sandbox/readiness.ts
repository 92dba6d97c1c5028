import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { UserError } from '../errors.ts';
import type { OnProgress } from '../home/tools.ts';
import { Settings } from '../loop/schema/settings.ts';
import { findBubblewrap } from './backends/bubblewrap.ts';
import { findEngine } from './backends/container.ts';
import { makeTemp, removeTemp } from './files/temp.ts';
import { ownerEnvironment } from './policy/environment.ts';
import { openShell } from './shell.ts';

/** Fetches what the sandbox needs, and gives its name. */
async function provide(sandbox: Settings['sandbox'], onProgress?: OnProgress): Promise<string> {
  const image = typeof sandbox === 'string' ? undefined : sandbox.image;
  if (image) return `${image} in ${basename((await findEngine(image, {}, onProgress)).program)}`;
  if (process.platform === 'darwin') return 'Seatbelt';
  if (process.platform !== 'linux')
    throw new UserError('The sandbox runs on Linux and macOS. On Windows, use WSL 2.');
  await findBubblewrap(onProgress);
  return 'bubblewrap';
}

/** Runs one command in the sandbox, and describes the confinement. Where none can start, says how to get one. */
export async function ensureSandbox(sandbox: Settings['sandbox'], onProgress?: OnProgress): Promise<string> {
  if (sandbox === 'none') return 'none: commands run unconfined';
  const name = await provide(sandbox, onProgress);
  const folder = await makeTemp();
  try {
    const workspace = join(folder, 'workspace');
    await mkdir(workspace);
    const environment = ownerEnvironment(Settings.parse({}), {});
    await using shell = await openShell({
      workspace,
      cache: folder,
      checkout: folder,
      environment,
      sandbox,
      grants: {},
    });
    const { exitCode, output } = await shell.run('echo ready > probe', { timeoutMs: 60_000 });
    if (exitCode !== 0)
      throw new UserError(`The sandbox (${name}) started, but could not run a command:\n${output}`);
  } finally {
    await removeTemp(folder);
  }
  return `${name}: commands write only to their workspace, and reach only package registries and what is granted`;
}

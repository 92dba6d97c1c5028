// Makes this process a pool's worker. Every error in its settings shows here, before it takes any work.

import { existsSync } from 'node:fs';
import { mkdir, rename, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { registerWorkerContext } from '../activities/runtime/worker-context.ts';
import { ensureAdapter } from '../agents/acp/programs/adapter.ts';
import { openDocument } from '../client/input/document.ts';
import { readSource } from '../client/input/read-text.ts';
import { extractNotifySecrets } from '../client/lifecycle/preflight.ts';
import { UserError } from '../errors.ts';
import { lockIfFree } from '../home/lock.ts';
import type { Environment } from '../home/loop-files.ts';
import { withMutex } from '../home/mutex.ts';
import { homeFolder, loopPaths } from '../home/paths.ts';
import { loopIds } from '../home/snapshot.ts';
import { Settings } from '../loop/schema/settings.ts';
import { passQueue, stepQueue } from '../loop/state/names.ts';
import { fetchLoop, isInUse, runSynced, type ServedRepository } from '../pool/activity-sync.ts';
import { remoteAt } from '../pool/remote.ts';
import { loopsOn } from '../pool/transport.ts';
import { asUserError } from '../repo/checkout/checkout.ts';
import { removeFolder } from '../repo/workspace/folders.ts';
import { ownerEnvironment } from '../sandbox/policy/environment.ts';
import { hideFromCommands } from '../sandbox/policy/mounts.ts';
import { ensureSandbox } from '../sandbox/readiness.ts';
import { moveHome } from '../service/move-home.ts';
import { prepareHome } from '../service/process/files.ts';
import { logger } from './monitoring.ts';
import { applyWorkerPolicy, WorkerSettings } from './settings.ts';

const HOUR = 3_600_000;
/** A loop's folder is only a copy, and is fetched again if the loop comes back. */
const KEPT_UNUSED_MS = 6 * HOUR;

const tell = (step: string) => logger.info(step);

export async function joinPool(file: string) {
  const { value: settings, errorAt } = openDocument(await readSource(file, file, 1)).read(WorkerSettings);
  const from = dirname(resolve(file));
  moveHome(console.error);
  // The file may hold a remote's password or a webhook.
  hideFromCommands(resolve(file), homeFolder());
  // Keeps the mirrors apart from this user's own loops.
  process.env.HANDOFF_HOME = join(homeFolder(), 'pool');
  prepareHome();
  const lock = lockIfFree(join(homeFolder(), 'worker.lock'));
  if (!lock) throw new UserError(`Another worker is using ${homeFolder()}. Give each its own HANDOFF_HOME.`);

  const environment = await environmentFor(settings, from);
  const served = new Map<string, ServedRepository>();
  for (const [index, entry] of settings.repositories.entries()) {
    const { url, files } = typeof entry === 'string' ? { url: entry, files: undefined } : entry;
    const remote = remoteAt(url, from);
    const folder = files ? resolve(from, files) : join(homeFolder(), 'no-files');
    if (!files) await mkdir(folder, { recursive: true });
    if (!existsSync(folder)) throw errorAt(['repositories', index, 'files'], `there is no folder ${folder}.`);
    if (served.has(remote.key)) throw errorAt(['repositories', index], `${remote.key} is listed twice.`);
    await loopsOn({ remote }, 'none').catch(asUserError(`read ${remote.key}`));
    serveRepository(settings, { remote, folder }, environment);
    served.set(remote.key, { remote, folder });
  }
  const remotes = [...served.keys()];
  for (const agent of settings.endpoints)
    await ensureAdapter({ settings: agent, environment }, async () => true, tell);
  logger.info('Serving', { remotes, sandbox: await ensureSandbox(settings.sandbox, tell) });

  const sweep = () => sweepUnused().catch((error) => logger.warn('Could not sweep unused loops', { error }));
  await sweep();
  const timer = setInterval(sweep, HOUR);
  return {
    remotes,
    async fetch(remote: string, id: string) {
      const repository = served.get(remote);
      return repository !== undefined && fetchLoop(repository, id);
    },
    passes: settings.passes,
    [Symbol.dispose]() {
      clearInterval(timer);
      lock[Symbol.dispose]();
    },
  };
}

export function serveRepository(worker: WorkerSettings, served: ServedRepository, environment: Environment) {
  const { key } = served.remote;
  for (const queue of [stepQueue(key), passQueue(key)]) {
    registerWorkerContext(queue, {
      run: (input, body, bestEffort) => runSynced(served, input, body, bestEffort),
      environment: async () => environment,
      // The owner's answers never widen a worker's sandbox.
      restrict: (settings) => ({ settings: applyWorkerPolicy(worker, key, settings), grants: {} }),
      // The worker takes only as many passes from its queue as it has room for.
      claimPassSlot: async () => null,
    });
  }
}

/** On a pool, loops get their variables from the worker's shell instead of the owner's. */
async function environmentFor({ endpoints, sandbox, notify }: WorkerSettings, folder: string) {
  const keys = endpoints.flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []);
  const named = [...keys, ...(typeof sandbox === 'string' ? [] : (sandbox.variables ?? []))];
  const unset = named.find((name) => !process.env[name]);
  if (unset) throw new UserError(`The worker's settings name the variable ${unset}, which is not set.`);
  const settings = Settings.parse({ sandbox, notify });
  const { secrets } = await extractNotifySecrets(folder, settings, {});
  return { ...ownerEnvironment(settings, { variables: keys }), ...secrets, HANDOFF_SECRETS: keys.join(' ') };
}

async function sweepUnused(): Promise<void> {
  const bin = join(homeFolder(), 'unused');
  for (const id of await loopIds()) {
    const { root } = loopPaths(id);
    await removeFolder(bin);
    // Renamed first, so that a half-deleted folder is never mistaken for a mirror.
    await withMutex(`mirror ${id}`, async () => {
      if (!isInUse(id) && Date.now() - (await stat(root)).mtimeMs > KEPT_UNUSED_MS) await rename(root, bin);
    });
  }
  await removeFolder(bin);
}

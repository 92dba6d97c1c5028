// Reads and checks what a loop takes from its owner: the checkout, the settings and the shell's variables.

import { ensureAdapter, type MayInstall } from '../../agents/acp/adapter.ts';
import { speaksAcp } from '../../agents/acp/profiles.ts';
import { chooseAgent } from '../../agents/default-agent.ts';
import { assertAgentReady } from '../../agents/run.ts';
import { UserError } from '../../errors.ts';
import type { Environment } from '../../home/loop-files.ts';
import type { OnProgress } from '../../home/tools.ts';
import type { LoopConfig } from '../../loop/schema/loop.ts';
import { type Grants, Settings } from '../../loop/schema/settings.ts';
import { configOf } from '../../loop/state/limits.ts';
import { grantsOf } from '../../loop/state/permissions.ts';
import { type Checkout, findCheckout } from '../../repo/checkout/checkout.ts';
import { findSibling } from '../../repo/workspace/siblings.ts';
import { ownerEnvironment } from '../../sandbox/policy/environment.ts';
import { ensureSandbox } from '../../sandbox/readiness.ts';
import { locationIn, type StorageLocation } from '../../storage/open.ts';
import { readSettings } from '../input/settings.ts';
import { extractNotifySecrets } from './notify-secrets.ts';

export type Preflight = {
  settings: Settings;
  config: LoopConfig;
  environment: Environment;
  remote?: StorageLocation;
};

export async function requireCheckout(cwd: string): Promise<Checkout> {
  const checkout = await findCheckout(cwd);
  if (checkout) return checkout;
  throw new UserError(
    `${cwd} is not in a git repository. Go to one, or run "git init" and make a first commit.`,
  );
}

/** Throws unless a loop can run with these settings and variables. Changes no loop. */
export async function preflight(
  checkout: string,
  {
    grants = {},
    before = {},
    onProgress,
    mayInstall,
  }: { grants?: Grants; before?: Environment; onProgress?: OnProgress; mayInstall?: MayInstall },
): Promise<Preflight> {
  const read = await readSettings(checkout);
  await Promise.all((read.context ?? []).map((path) => findSibling(checkout, path)));
  const remote = await locationIn(checkout, read);
  if (remote) return preflightForPool(read, remote, onProgress);

  const { settings: written, secrets } = await extractNotifySecrets(checkout, read, before, onProgress);
  const now = { ...ownerEnvironment(written, grants), ...secrets };
  const named = [written.agent.apiKeyEnv || [], grantsOf(written, grants).variables].flat();
  const kept = stillNeeded(before, now, named, onProgress);
  const { settings, environment } = chooseAgent(written, { ...now, ...kept }, before, onProgress);
  await ensureAdapter({ settings: settings.agent, environment }, mayInstall, onProgress);
  assertAgentReady({ settings: settings.agent, environment });
  await ensureSandbox(settings.sandbox, onProgress);
  return {
    settings,
    environment,
    config: configOf(
      settings,
      settings.agent.baseUrl ?? (speaksAcp(settings.agent) ? undefined : environment.OPENAI_BASE_URL),
    ),
  };
}

/** Nothing of this machine's goes to a pool: its workers have their own keys, sandbox and ways to notify. */
function preflightForPool(
  { agent, sandbox, notify, ...rest }: Settings,
  remote: NonNullable<StorageLocation>,
  onProgress?: OnProgress,
): Preflight {
  const unused = [sandbox !== 'auto' && 'sandbox', notify && 'notify'].filter(Boolean).join('" and "');
  if (unused)
    onProgress?.(`On a pool, each worker's own settings take the place of "${unused}" in handoff.yaml.`);
  const { gather, remind } = notify ?? Settings.shape.notify.unwrap().parse({});
  const settings: Settings = {
    ...rest,
    agent: { kind: 'builtin', ...agent },
    sandbox: 'auto',
    notify: { desktop: false, gather, remind },
  };
  return { settings, config: { ...configOf(settings), remote: remote.key }, environment: {}, remote };
}

/** The stored variables that this shell lacks, so that a working key is not lost. An empty value counts as unset. */
function stillNeeded(
  before: Environment,
  now: Environment,
  named: string[],
  onProgress?: OnProgress,
): Environment {
  // These two are kept or dropped together, so that a key never goes to an address that it was not meant for.
  const pair = ['OPENAI_API_KEY', 'OPENAI_BASE_URL'];
  const samePair = pair.every((name) => !now[name] || now[name] === before[name]);
  const lacking = [...new Set([...pair, ...named])].filter((name) => before[name] && !now[name]);
  const kept: Environment = {};
  for (const name of lacking) {
    if (samePair || !pair.includes(name)) kept[name] = before[name] ?? '';
    onProgress?.(
      name in kept
        ? `${name} is not set in this shell, so the loop keeps the value that it had.`
        : `The loop's ${name} is dropped: this shell does not set it, and has another ${pair.find((other) => other !== name)}.`,
    );
  }
  return kept;
}

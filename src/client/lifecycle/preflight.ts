// Reads and checks what a loop takes from its owner: the checkout, the settings and the shell's variables.
import { ensureAdapter, type MayInstall } from '../../agents/acp/programs/adapter.ts';
import { chooseAgent } from '../../agents/default-agent.ts';
import { endpointOf } from '../../agents/model/endpoint.ts';
import { onModel, setupsOf } from '../../agents/model/setups.ts';
import { OPENAI, VENDORS, variablesOf, vendorOf } from '../../agents/model/vendors.ts';
import { assertAgentReady } from '../../agents/run.ts';
import { UserError } from '../../errors.ts';
import type { Environment } from '../../home/loop-files.ts';
import type { OnProgress } from '../../home/tools.ts';
import type { LoopConfig } from '../../loop/schema/loop.ts';
import { type Grants, Settings, variablesNamedIn, writtenAgents } from '../../loop/schema/settings.ts';
import { configOf } from '../../loop/state/limits.ts';
import { grantsOf } from '../../loop/state/permissions.ts';
import { asVariables, channelsIn } from '../../notify/channels.ts';
import { ownerGit } from '../../repo/git/run.ts';
import { findSibling } from '../../repo/workspace/siblings.ts';
import { ownerEnvironment, pick } from '../../sandbox/policy/environment.ts';
import { ensureSandbox } from '../../sandbox/readiness.ts';
import { locationIn, type StorageLocation } from '../../storage/open.ts';
import { readSettings } from '../input/settings.ts';

type Remote = NonNullable<StorageLocation>;
type Preflight = { settings: Settings; config: LoopConfig; environment: Environment; remote?: Remote };
type Options = {
  /** By default, the checkout's. */
  settings?: Settings;
  grants?: Grants;
  before?: Environment;
  onProgress?: OnProgress;
  mayInstall?: MayInstall;
};

/** Throws unless a loop can run with these settings and variables. Changes no loop. */
export async function preflight(checkout: string, options: Options): Promise<Preflight> {
  const { grants = {}, before = {}, onProgress, mayInstall } = options;
  const read = options.settings ?? (await readSettings(checkout));
  await Promise.all((read.context ?? []).map((path) => findSibling(checkout, path)));
  const remote = await locationIn(checkout, read);
  if (remote) return preflightForPool(read, remote, onProgress);

  const { settings: written, secrets } = await extractNotifySecrets(checkout, read, before, onProgress);
  const now = { ...ownerEnvironment(written, grants), ...secrets };
  const named = [
    writtenAgents(written).flatMap(({ agent }) => variablesNamedIn(agent)),
    grantsOf(written, grants).variables,
  ].flat();
  const kept = stillNeeded(before, now, named, onProgress);
  const { settings, environment } = chooseAgent(written, { ...now, ...kept }, before, onProgress);
  const setups = setupsOf(settings, environment);
  for (const setup of setups) {
    await ensureAdapter(setup, mayInstall, onProgress);
    assertAgentReady(setup);
  }
  await ensureSandbox(settings.sandbox, onProgress);
  const { agent } = settings;
  const baseUrl =
    agent.kind === 'builtin' ? endpointOf({ settings: agent, environment }).baseUrl : agent.baseUrl;
  return {
    settings,
    environment: withoutStrayKeys(settings, environment, named),
    config: configOf(settings, baseUrl),
  };
}

/** The loop stores another vendor's key only if one of its agents may use it. */
function withoutStrayKeys(settings: Settings, environment: Environment, named: string[]): Environment {
  const used = setupsOf(settings, environment).flatMap((setup) => {
    const { strongerModel, discoveryModel, reviewModel, team, kind = 'builtin' } = setup.settings;
    const models = [
      undefined,
      strongerModel,
      discoveryModel,
      reviewModel,
      ...(team?.agents ?? []).map(({ model }) => model),
    ];
    return kind === 'builtin'
      ? models.map((model) => vendorOf(onModel(setup, model).settings, environment))
      : [];
  });
  const stray = VENDORS.filter((vendor) => vendor !== OPENAI && !used.includes(vendor)).flatMap(variablesOf);
  return pick(environment, (name) => named.includes(name) || !stray.includes(name));
}

/** Nothing of this machine's goes to a pool: its workers have their own keys, sandbox and ways to notify. */
function preflightForPool(written: Settings, remote: Remote, onProgress?: OnProgress): Preflight {
  const { agent, sandbox, notify, ...rest } = written;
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
function stillNeeded(before: Environment, now: Environment, named: string[], onProgress?: OnProgress) {
  const pairs = VENDORS.map(variablesOf);
  const lacking = [...new Set([...pairs.flat(), ...named])].filter((name) => before[name] && !now[name]);
  const kept: Environment = {};
  for (const name of lacking) {
    // A key and its address are kept or dropped together, so that it never goes to one that it was not meant for.
    const pair = pairs.find((names) => names.includes(name)) ?? [];
    if (pair.every((one) => !now[one] || now[one] === before[one])) kept[name] = before[name] ?? '';
    onProgress?.(
      name in kept
        ? `${name} is not set in this shell, so the loop keeps the value that it had.`
        : `The loop's ${name} is dropped: this shell does not set it, and has another ${pair.find((other) => other !== name)}.`,
    );
  }
  return kept;
}

const DESKTOP_VARIABLES = ['DBUS_SESSION_BUS_ADDRESS', 'XDG_RUNTIME_DIR', 'DISPLAY', 'WAYLAND_DISPLAY'];
const USE_A_VARIABLE = 'Put the URL in a variable, and name that with notify.webhookEnv.';

/** Takes the secrets out of `notify`. `before`, the loop's stored environment, supplies what this shell lacks. */
export async function extractNotifySecrets(
  checkout: string,
  { notify, ...rest }: Settings,
  before: Environment,
  onProgress?: OnProgress,
): Promise<{ settings: Settings; secrets: Environment }> {
  if (!notify) return { settings: rest, secrets: {} };
  const { desktop, webhook: written, webhookEnv, command, gather, remind } = notify;
  if (written && webhookEnv)
    throw new UserError('handoff.yaml: give notify.webhook or notify.webhookEnv, not both.');
  if (written) await assertUncommitted(checkout, written, onProgress);
  const kept = channelsIn(before);
  const webhook = written ?? (webhookEnv && webhookIn(webhookEnv, kept.webhook));
  if (!desktop && !webhook && !command) return { settings: rest, secrets: {} };

  const named = [...DESKTOP_VARIABLES, ...(command?.match(/(?<=\$\{?)[A-Za-z_]\w*/g) ?? [])];
  const variables = pick({ ...kept.variables, ...process.env }, (name) => named.includes(name));
  return {
    settings: { ...rest, notify: { desktop, gather, remind } },
    secrets: asVariables({ desktop, webhook, command, variables }),
  };
}

/** No message shows the name or the value, since either may be the URL. */
function webhookIn(name: string, kept: string | undefined): string {
  const fault = (what: string) => new UserError(`handoff.yaml: notify.webhookEnv ${what}`);
  if (!/^[A-Za-z_]\w*$/.test(name))
    throw fault('takes the name of a variable, such as MY_WEBHOOK, and not its value.');
  const url = process.env[name]?.trim() || kept;
  if (!url) throw fault(`names ${name}, which this shell does not set.`);
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw fault(`names ${name}, which does not hold a URL that starts with http:// or https://.`);
  }
  return url;
}

/** Anyone who has the URL can post to it, so it is a secret unless it is on loopback. */
async function assertUncommitted(checkout: string, url: string, onProgress?: OnProgress): Promise<void> {
  if (/^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname)) return;
  const [committed, ignored] = await Promise.all([
    ownerGit(checkout, ['cat-file', 'blob', 'HEAD:handoff.yaml'], { okCodes: [128] }),
    ownerGit(checkout, ['check-ignore', '--quiet', 'handoff.yaml'], { okCodes: [1, 128] }),
  ]);
  if (committed.text.includes(url)) {
    throw new UserError(
      `handoff.yaml is committed with notify.webhook in it, where agents can read it. Replace that webhook. ${USE_A_VARIABLE}`,
    );
  }
  if (ignored.code !== 0) onProgress?.(`notify.webhook is a secret, so do not commit it. ${USE_A_VARIABLE}`);
}

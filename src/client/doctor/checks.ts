// `handoff doctor`: checks everything that a loop depends on, and says how to fix what fails.
import { existsSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { ProbeSandbox } from '../../agents/acp/probe.ts';
import { ensureAdapter, type MayInstall } from '../../agents/acp/programs/adapter.ts';
import { speaksAcp } from '../../agents/acp/programs/profiles.ts';
import { chooseAgent, describeInstalledPrograms } from '../../agents/default-agent.ts';
import { hasReviewer, reviewerOf, withFallbacks } from '../../agents/model/setups.ts';
import type { AgentSetup } from '../../agents/pass/agent.ts';
import { assertAgentReady, probeAgent } from '../../agents/run.ts';
import { UserError } from '../../errors.ts';
import { homeFolder } from '../../home/paths.ts';
import type { OnProgress } from '../../home/tools.ts';
import { Settings } from '../../loop/schema/settings.ts';
import { isServed } from '../../pool/status.ts';
import { loopsOn } from '../../pool/transport.ts';
import { assertSupported, asUserError, findCheckout, gitVersion } from '../../repo/checkout/checkout.ts';
import { repositoryRoot } from '../../repo/checkout/root.ts';
import { ownerEnvironment } from '../../sandbox/policy/environment.ts';
import { ensureSandbox } from '../../sandbox/readiness.ts';
import { connect, preparePool } from '../../service/connection.ts';
import { serviceStatus } from '../../service/control.ts';
import { findTemporal } from '../../service/temporal/binary.ts';
import { externalTarget } from '../../service/temporal/endpoint.ts';
import { locationIn } from '../../storage/open.ts';
import { readSettings } from '../input/settings.ts';
import { examineLoops } from './state.ts';

/** `fix` is null if the check passed. */
type DoctorCheck = { name: string; ok: boolean; detail: string; fix: string | null };
type SetupOptions = { mayInstall?: MayInstall; onProgress?: OnProgress };

const MIN_FREE_GB = 1;
const PROBE_TIMEOUT_MS = 60_000;
const EXAMINATION_TIMEOUT_MS = 600_000;

export async function diagnose(cwd: string, onProgress?: OnProgress, mayInstall?: MayInstall) {
  const root = repositoryRoot(cwd)?.root ?? cwd;
  const reading = readSettings(root);
  const settings = await reading.catch(() => null);
  const defaults = Settings.parse({});
  const found = existsSync(`${root}/handoff.yaml`);
  const checks = [
    check('node', nodeVersion),
    check('git', gitVersion),
    check('repository', () => repository(cwd)),
    ...(settings?.remote ? pool(root, settings) : temporalAndService(onProgress)),
    check('settings', () =>
      reading.then(() => (found ? 'handoff.yaml is valid' : 'no handoff.yaml, so the defaults apply')),
    ),
  ];
  // A pool's workers check their own sandbox and agent when they start.
  if (!settings?.remote) {
    checks.push(
      check('sandbox', () => ensureSandbox((settings ?? defaults).sandbox, onProgress)),
      ...agents(settings, root, { mayInstall, onProgress }),
      check('programs', async () => describeInstalledPrograms(ownerEnvironment(defaults, {}))),
    );
  }
  // After the service has started, which may have found its database damaged.
  const loops = Promise.all(checks).then(() => check('loops', examineLoops));
  return Promise.all([...checks, loops, check('disk', freeSpace)]);
}

/** A UserError says what happened and then what to do, so it is split after its first line or sentence. */
async function check(name: string, tryIt: () => Promise<string>): Promise<DoctorCheck> {
  try {
    return { name, ok: true, detail: await tryIt(), fix: null };
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    const [, detail = message, fix = 'Fix that, and run "handoff doctor" again.'] =
      /^(.+?)\n(.+)$/s.exec(message) ?? /^(.+?\.) (.+)$/s.exec(message) ?? [];
    return { name, ok: false, detail, fix };
  }
}

async function nodeVersion(): Promise<string> {
  const { node } = process.versions;
  const [major = 0, minor = 0] = node.split('.').map(Number);
  if (major === 20 ? minor >= 20 : major > 20) return node;
  throw new UserError(`${node} is too old.\nInstall Node.js 20.20 or newer: https://nodejs.org`);
}

async function repository(cwd: string): Promise<string> {
  const checkout = await findCheckout(cwd);
  if (!checkout) return 'none here; "handoff start" runs in one';
  await assertSupported(checkout);
  return checkout.root;
}

function temporalAndService(onProgress?: OnProgress): Promise<DoctorCheck>[] {
  const temporal = check('temporal', async () => {
    const external = await externalTarget();
    return external ? `the server at ${external.address}` : findTemporal(onProgress);
  });
  const service = check('service', async () => {
    if (!(await temporal).ok)
      throw new UserError('Not tried, because there is no Temporal.\nFix that first.');
    await using _connection = await connect(onProgress);
    const { address, uiUrl } = await serviceStatus();
    return `running at ${address}${uiUrl ? `, with its UI at ${uiUrl}` : ''}`;
  });
  return [temporal, service];
}

function pool(root: string, settings: Settings): Promise<DoctorCheck>[] {
  const remote = async () => (await locationIn(root, settings)) ?? Promise.reject();
  return [
    check('remote', async () => {
      const found = await remote();
      const place = { remote: found, ownerGitDir: repositoryRoot(root)?.key };
      await loopsOn(place, 'none').catch(asUserError(`read ${found.key}`));
      return found.key;
    }),
    check('pool', async () => {
      const [{ key }] = await Promise.all([remote(), preparePool()]);
      if (await isServed(key)) return `a worker serves ${key}`;
      const advice = `Add it to "repositories" in a worker's settings, and start that.`;
      throw new UserError(`No worker serves ${key}.\n${advice}`);
    }),
  ];
}

/** The agent, the reviewer and each fallback, since one that is tried only in an outage may fail just then. */
function agents(written: Settings | null, checkout: string, options: SetupOptions) {
  try {
    if (!written)
      throw new UserError('Not tried, because the settings cannot be read.\nFix handoff.yaml first.');
    const { settings, environment } = chooseAgent(written, ownerEnvironment(written, {}));
    const mains = {
      agent: { settings: settings.agent, environment },
      ...(hasReviewer(settings) && { reviewer: reviewerOf(settings, environment) }),
    };
    return Object.entries(mains).flatMap(([name, main]) =>
      withFallbacks(main).map((setup, at) =>
        check(at === 0 ? name : 'fallback', () => agent(setup, { settings, grants: {}, checkout }, options)),
      ),
    );
  } catch (error) {
    return [check('agent', () => Promise.reject(error))];
  }
}

async function agent(setup: AgentSetup, sandbox: ProbeSandbox, { mayInstall, onProgress }: SetupOptions) {
  await ensureAdapter(setup, mayInstall, onProgress);
  assertAgentReady(setup);
  const timeout = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  const { model, setback, billing } = await probeAgent(setup, timeout, sandbox);
  if (!setback && setup.settings.command) return `the command ${model} (not run)`;
  if (!setback) {
    const answered = `${model} answered${billing ? `, ${billing.words}` : ''}`;
    if (speaksAcp(setup.settings)) return answered;
    const { examineModel } = await import('../../agents/builtin/probe.ts');
    onProgress?.(`Trying the tool calls and the window of ${model}`);
    return `${answered}; it ${await examineModel(setup, AbortSignal.timeout(EXAMINATION_TIMEOUT_MS))}`;
  }
  if (speaksAcp(setup.settings)) throw new UserError(setback.detail);
  const fix =
    setback.is === 'owner'
      ? "Check the key, the account's credit, and agent.model and agent.baseUrl in handoff.yaml."
      : 'Check that the server at agent.baseUrl is up, or try again later.';
  throw new UserError(`${setback.detail.replace(/\s+/g, ' ')}\n${fix}`);
}

async function freeSpace(): Promise<string> {
  let folder = homeFolder();
  while (!existsSync(folder)) folder = dirname(folder);
  const { bavail, bsize } = await statfs(folder);
  const free = (bavail * bsize) / 2 ** 30;
  const detail = `${free.toFixed(1)} GB free for ${homeFolder()}`;
  if (free >= MIN_FREE_GB) return detail;
  const advice = 'Free some space ("handoff remove" deletes a loop), or set HANDOFF_HOME to a larger disk.';
  throw new UserError(`Only ${detail}.\n${advice}`);
}

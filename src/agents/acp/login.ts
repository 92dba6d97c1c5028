// Lends the owner's login to passes. A refresh token can be used only once, so passes get copies without it, and one
// short run of the program, under a lock, renews the owner's file for all of them.
import { mkdir, open, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setInterval as every } from 'node:timers/promises';
import { writeAtomically } from '../../home/files.ts';
import { hashOf } from '../../home/hash.ts';
import { waitForLock } from '../../home/lock.ts';
import { toolsFolder } from '../../home/paths.ts';
import type { Settings } from '../../loop/schema/settings.ts';
import type { Setback } from '../../loop/state/usage.ts';
import { disposableTemp } from '../../sandbox/files/temp.ts';
import type { AgentPass, AgentSetup, Ending } from '../pass/agent.ts';
import { readRegularFile } from '../pass/regular-file.ts';
import { runAcpAgent } from './pass.ts';
import { probeProgram } from './probe.ts';
import {
  asExpired,
  expiryOf,
  isDue,
  loginFile,
  loginProfile,
  readLogin,
  withoutRefreshToken,
  withRenewed,
} from './programs/login-file.ts';
import type { Profile } from './programs/profiles.ts';

const SYNC_MS = 1000;
/** From the vendor's answer until it is saved, a crash would log the owner out. */
const SAVE_MS = 50;
const RETRY_MS = 60_000;

/** Login → the last try to renew it that left it as it was. */
const failedRenewals = new Map<string, { at: number; setback: Setback | null }>();

/** Runs `step` again and again, until it is disposed of. */
function repeat(ms: number, step: () => Promise<unknown>): AsyncDisposable {
  const stop = new AbortController();
  const running = (async () => {
    for await (const _ of every(ms, null, { signal: stop.signal })) await step().catch(() => {});
  })().catch(() => {});
  return {
    [Symbol.asyncDispose]() {
      stop.abort();
      return running;
    },
  };
}

/** A folder of the program's own, which holds only the login. */
async function openCopy(profile: Profile, setup: AgentSetup, text: string) {
  const folder = await disposableTemp();
  const environment = { ...setup.environment, [profile.login.variable]: folder.path };
  const file = loginFile(profile, environment);
  await mkdir(dirname(file), { recursive: true });
  // Kept open, so that a link which the program puts in its place is never followed.
  const handle = await open(file, 'wx', 0o600);
  async function write(login: string) {
    await handle.truncate((await handle.write(login, 0)).bytesWritten);
  }
  await write(text);
  return {
    file,
    write,
    setup: { ...setup, environment, loginFolder: folder.path },
    [Symbol.asyncDispose]: () => handle.close().finally(folder[Symbol.asyncDispose]),
  };
}

/** Gives the reason if the login has expired and could not be renewed. */
export async function renewIfDue(setup: AgentSetup, sandbox: Settings['sandbox']): Promise<Setback | null> {
  const { environment } = setup;
  const profile = loginProfile(setup);
  if (!profile || !isDue(profile, environment)) return null;
  const file = await realpath(loginFile(profile, environment));
  await mkdir(toolsFolder(), { recursive: true });
  using _lock = await waitForLock(join(toolsFolder(), `login-${hashOf(file)}.lock`));
  if (!isDue(profile, environment)) return null;

  const before = readLogin(profile, environment);
  let failed = failedRenewals.get(hashOf(before));
  // A run that went well and renewed nothing did not need that token, as with another provider's in OpenCode.
  if (!failed || (failed.setback && Date.now() > failed.at + RETRY_MS)) {
    failed = { setback: await renew(profile, setup, file, sandbox), at: Date.now() };
    failedRenewals.set(hashOf(before), failed);
  }
  return expiryOf(profile, readLogin(profile, environment)) > Date.now() ? null : failed.setback;
}

/** Cannot be cancelled, because a token that is renewed and not saved is lost. */
async function renew(profile: Profile, setup: AgentSetup, file: string, sandbox: Settings['sandbox']) {
  let saved = asExpired(profile, readLogin(profile, setup.environment));
  await using copy = await openCopy(profile, setup, saved);
  async function save() {
    const now = await readRegularFile(copy.file, 2 ** 20).then(String, () => saved);
    const renewed = now !== saved && withRenewed(profile, readLogin(profile, setup.environment), now);
    if (renewed) await writeAtomically(file, renewed, { flush: true });
    saved = now;
  }
  try {
    await using _saving = repeat(SAVE_MS, save);
    const place = { settings: { sandbox, timeouts: {} }, grants: {}, checkout: null };
    return (await probeProgram(copy.setup, new AbortController().signal, place, runAcpAgent)).setback;
  } finally {
    await save();
  }
}

export async function runOnLogin<Report>(pass: AgentPass<Report>): Promise<Ending<Report>> {
  const { setup, shell } = pass;
  const profile = loginProfile(setup);
  if (!profile) return runAcpAgent(pass);
  const setback = await renewIfDue(setup, shell.sandbox);
  if (setback) return { is: 'setback', setback };

  const lent = () => withoutRefreshToken(profile, readLogin(profile, setup.environment));
  const first = lent();
  // With no sandbox, the program keeps its own folder and settings.
  await using copy = shell.sandbox !== 'none' && first ? await openCopy(profile, setup, first) : null;
  let written = first;
  await using _renewing = repeat(SYNC_MS, () => renewIfDue(setup, shell.sandbox));
  await using _syncing = repeat(SYNC_MS, async () => {
    if (!copy || lent() === written) return;
    written = lent();
    await copy.write(written);
  });
  const ending = await runAcpAgent({ ...pass, setup: copy?.setup ?? setup });
  if (ending.is !== 'setback' || ending.setback.is !== 'owner') return ending;
  // The program may have held on to a token that has expired since. That is no reason to call the owner.
  await renewIfDue(setup, shell.sandbox);
  return lent() === first
    ? ending
    : { is: 'setback', setback: { is: 'outage', detail: 'The login was renewed.', waitMs: 0 } };
}

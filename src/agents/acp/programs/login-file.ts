// A program's login file: where it is, when its token expires, and the copies of it that sandboxes get.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../../format.ts';
import type { Environment } from '../../../home/loop-files.ts';
import { readTextOrEmpty } from '../../../sandbox/files/paths.ts';
import type { AgentSetup } from '../../pass/agent.ts';
import { type Profile, profileOf } from './profiles.ts';

const LOGIN_TOKEN = /(?:token|key|access|refresh)": *"([^"]{16,})"/gi;
const REFRESH_TOKEN = /^refresh(_?token)?$/i;
/** A token is renewed this long before it expires, or at half of its life if that is later. */
const RENEW_BEFORE_MS = 30 * 60_000;

const Fields = z.record(z.string(), z.unknown());
type Fields = z.infer<typeof Fields>;

export function loginFile({ login }: Profile, environment: Environment): string {
  return join(environment[login.variable] || join(environment.HOME ?? '/', login.folder), login.file);
}

export const readLogin = (profile: Profile, environment: Environment) =>
  readTextOrEmpty(loginFile(profile, environment));

export function isLoggedIn(profile: Profile, environment: Environment): boolean {
  const { needsVariable } = profile.login;
  return (
    readLogin(profile, environment).includes(':') && (!needsVariable || Boolean(environment[needsVariable]))
  );
}

/** A login must go only to its own vendor, so it is never used with a custom `baseUrl`. */
export const usesLogin = ({ settings }: AgentSetup): boolean => !settings.apiKeyEnv && !settings.baseUrl;

/** The program whose login this agent works on, if it does. */
export const loginProfile = (setup: AgentSetup) => (usesLogin(setup) ? profileOf(setup.settings) : undefined);

/** The logins' tokens, as variables that no command receives. Listing them gets them redacted and kept out of commits. */
export function loginSecrets(setups: AgentSetup[]): Environment {
  const tokens = setups.flatMap((setup) => {
    const profile = loginProfile(setup);
    return profile ? [...readLogin(profile, setup.environment).matchAll(LOGIN_TOKEN)] : [];
  });
  return Object.fromEntries(tokens.map(([, token = ''], index) => [`HANDOFF_LOGIN_TOKEN_${index}`, token]));
}

/** The records whose refresh token can be used only once. */
function singleUseRecords({ login }: Profile, text: string): [key: string, record: Fields][] {
  const whole = Fields.safeParse(parseJson(text)).data ?? {};
  return login.singleUse.flatMap((key) => {
    const record = Fields.safeParse(whole[key]).data ?? {};
    const isRenewable = Object.entries(record).some(([name, value]) => REFRESH_TOKEN.test(name) && value);
    return isRenewable ? [[key, record]] : [];
  });
}

function withRecords(profile: Profile, text: string, change: (record: Fields) => Fields): string {
  const changed = singleUseRecords(profile, text).map(([key, record]) => [key, change(record)]);
  return changed.length === 0
    ? text
    : JSON.stringify({ ...JSON.parse(text), ...Object.fromEntries(changed) });
}

/** Codex keeps the time only inside its access token, which is a JWT. */
const claimsOf = ({ access_token }: Fields) =>
  Fields.safeParse(parseJson(Buffer.from(String(access_token).split('.')[1] ?? '', 'base64url').toString()))
    .data;

/** Infinite if the login needs no renewing. */
export function expiryOf(profile: Profile, text: string): number {
  const times = singleUseRecords(profile, text).map(([, record]) =>
    Number(record.expiresAt ?? record.expires ?? Number(claimsOf(record)?.exp) * 1000),
  );
  return Math.min(...times.filter(Number.isFinite));
}

export function isDue(profile: Profile, environment: Environment): boolean {
  const expiry = expiryOf(profile, readLogin(profile, environment));
  if (!Number.isFinite(expiry)) return false;
  const life = expiry - statSync(loginFile(profile, environment)).mtimeMs;
  return Date.now() >= expiry - Math.min(RENEW_BEFORE_MS, Math.max(0, life / 2));
}

/** A copy that works until it expires, and that cannot be renewed. */
export const withoutRefreshToken = (profile: Profile, text: string): string =>
  withRecords(profile, text, (record) =>
    Object.fromEntries(
      Object.entries(record).map(([name, value]) => [name, REFRESH_TOKEN.test(name) ? '' : value]),
    ),
  );

/** A copy that the program renews before its first request. */
export const asExpired = (profile: Profile, text: string): string =>
  withRecords(profile, text, (record) => {
    const claims = claimsOf(record);
    if (!claims) return { ...record, ['expires' in record ? 'expires' : 'expiresAt']: 1 };
    const payload = Buffer.from(JSON.stringify({ ...claims, exp: 1 })).toString('base64url');
    return { ...record, access_token: String(record.access_token).replace(/\..*\./, `.${payload}.`) };
  });

/** The owner's login with the records that `renewed` has new tokens for. Nothing else of a sandbox's copy is taken. */
export function withRenewed(profile: Profile, text: string, renewed: string): string | null {
  const whole = Fields.safeParse(parseJson(renewed)).data ?? {};
  const fresh = singleUseRecords(profile, renewed).filter(
    ([key, record]) => expiryOf(profile, JSON.stringify({ [key]: record })) > Date.now(),
  );
  if (fresh.length === 0) return null;
  const { last_refresh } = whole;
  return JSON.stringify({
    ...JSON.parse(text),
    ...Object.fromEntries(fresh),
    ...(last_refresh ? { last_refresh } : {}),
  });
}

// A program's own login, and who pays for its calls.
import { join } from 'node:path';
import type { Environment } from '../../home/loop-files.ts';
import type { Billing } from '../../loop/schema/texts.ts';
import { readIfThere } from '../../sandbox/files/paths.ts';
import type { AgentSetup } from '../pass/agent.ts';
import { type Profile, profileOf } from './profiles.ts';

const LOGIN_TOKEN = /(?:token|key|access|refresh)": *"([^"]{16,})"/gi;

export function loginFile({ login }: Profile, environment: Environment): string {
  return join(environment[login.variable] || join(environment.HOME ?? '/', login.folder), login.file);
}

export const readLogin = (profile: Profile, environment: Environment) =>
  readIfThere(loginFile(profile, environment));

export const isLoggedIn = (profile: Profile, environment: Environment): boolean =>
  readLogin(profile, environment).includes(':');

/** A login must go only to its own vendor, so it is never used with a custom `baseUrl`. */
export const usesLogin = ({ settings }: AgentSetup): boolean => !settings.apiKeyEnv && !settings.baseUrl;

export function billingOf(profile: Profile, setup: AgentSetup): Billing {
  const { apiKeyEnv, baseUrl } = setup.settings;
  const { token, subscription } = profile.login;
  const metered = (words: string) => ({ subscription: false, words });
  if (apiKeyEnv && !token?.test(setup.environment[apiKeyEnv]?.trim() ?? ''))
    return metered(`billed to the key in ${apiKeyEnv}`);
  if (!apiKeyEnv && baseUrl) return metered(`at ${baseUrl}, with no key`);
  if (apiKeyEnv || subscription.test(readLogin(profile, setup.environment)))
    return { subscription: true, words: 'on your subscription, so costs are estimates' };
  return metered('billed to its own login');
}

/** The login's tokens, as variables that no command receives. Listing them gets them redacted and kept out of commits. */
export function loginSecrets(setup: AgentSetup): Environment {
  const profile = profileOf(setup.settings);
  if (!profile || !usesLogin(setup)) return {};
  const tokens = [...readLogin(profile, setup.environment).matchAll(LOGIN_TOKEN)];
  return Object.fromEntries(tokens.map(([, token = ''], index) => [`HANDOFF_LOGIN_TOKEN_${index}`, token]));
}

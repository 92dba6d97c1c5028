// Builds a program's command line, environment and sandbox grants from the owner's settings and login.

import { UserError } from '../../../errors.ts';
import type { Billing } from '../../../loop/schema/texts.ts';
import { pick } from '../../../sandbox/policy/environment.ts';
import type { CommandOptions } from '../../../sandbox/shell.ts';
import { shellQuote } from '../../../text.ts';
import { type AgentSetup, namedKey } from '../../pass/agent.ts';
import { programGrants } from '../../program/monitor.ts';
import { adapterOf, programOf } from './adapter.ts';
import { isLoggedIn, readLogin, usesLogin } from './login-file.ts';
import { type Invocation, type Profile, profileOf } from './profiles.ts';

export type Launch = Pick<Invocation, 'meta' | 'mode'> & {
  name: string;
  command: string;
  processOptions: CommandOptions;
  subscription: boolean;
  /** What to tell the owner when the program cannot log in. */
  howToLogIn: string;
  quirks: Profile['quirks'];
  /** The model to select over the protocol, when the command line does not set it. */
  model?: string | undefined;
  /** Likewise. */
  effort?: string | undefined;
};

/** A placeholder: every program requires a key, even if its server does not. */
const NO_KEY = 'none';

/** Throws a UserError that says what is missing. Starts nothing. */
export function launchOf(setup: AgentSetup): Launch {
  const { settings, environment } = setup;
  const { apiKeyEnv, baseUrl, command = '', model, effort } = settings;
  const given = namedKey(setup);
  const checkKey = `Check ${apiKeyEnv ? `the key in ${apiKeyEnv}` : 'agent.apiKeyEnv'}, and agent.model.`;
  const endpoint = programGrants(settings);
  const profile = profileOf(settings);
  if (!profile) {
    const howToLogIn = `${checkKey} A login needs its file in sandbox.paths.`;
    const processOptions = { extra: endpoint };
    return {
      name: 'The agent',
      command,
      processOptions,
      subscription: false,
      howToLogIn,
      quirks: {},
      model,
      effort,
    };
  }

  const program = programOf(profile, environment);
  const adapter = adapterOf(profile);
  const onLogin = usesLogin(setup);
  const key = onLogin ? undefined : given || NO_KEY;
  const login = onLogin ? readLogin(profile, environment) : '';
  if (onLogin && profile.login.required && !isLoggedIn(profile, environment)) {
    const remedy = `${profile.login.how} Or name a key in agent.apiKeyEnv.`;
    throw new UserError(`${profile.name} is not logged in.\n${remedy}`);
  }
  const invocation = profile.invoke({ ...settings, program, key, login });
  const { args = [], env, prelude = '', hosts = [], ...session } = invocation;
  const adapterPaths = adapter?.folders.map((folder) => `${folder}:ro`) ?? [];
  const extra = {
    hosts: baseUrl ? endpoint.hosts : [...profile.hosts, ...hosts],
    ports: endpoint.ports,
    paths: setup.loginFolder ? [...adapterPaths, setup.loginFolder] : adapterPaths,
    variables: onLogin ? [profile.login.variable, 'GOOGLE_CLOUD_PROJECT'] : [],
  };
  return {
    ...session,
    name: profile.name,
    command: `${prelude}\nexec ${[...(adapter?.words ?? [program]), ...args].map(shellQuote).join(' ')}`,
    processOptions: {
      extra,
      withheld: profile.keys,
      env: pick({ ...env, [profile.login.variable]: setup.loginFolder }, () => true),
    },
    subscription: billingOf(profile, setup).subscription,
    howToLogIn: onLogin ? profile.login.how : checkKey,
    quirks: profile.quirks,
    effort: profile.quirks.takesEffort ? undefined : effort,
  };
}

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

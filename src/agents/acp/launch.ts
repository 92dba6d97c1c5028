// From the owner's settings to a command, with all that its process alone is given.
import { Mistake } from '../../loop/mistake.ts';
import { pick } from '../../sandbox/environment.ts';
import type { Outfit } from '../../sandbox/shell.ts';
import type { AgentSetup } from '../agent.ts';
import { modelGrants } from '../command.ts';
import { adapterOf, programOf } from './adapter.ts';
import { billingOf, loginFile, usesLogin } from './login.ts';
import type { Invocation } from './profiles/profile.ts';
import { profileOf } from './profiles.ts';

export type Launch = Pick<Invocation, 'files' | 'meta' | 'mode'> & {
  name: string;
  command: string;
  outfit: Outfit;
  subscription: boolean;
  /** What to tell the owner when the program cannot log in. */
  howToLogIn: string;
  /** To be picked in the session, where the command does not carry it. */
  model?: string | undefined;
  refusal?: RegExp | undefined;
};

/** For a server that wants no key, since every program wants one. */
const NO_KEY = 'none';

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** Throws a Mistake that says what is missing. Starts nothing. */
export function launchOf(setup: AgentSetup, temp: string): Launch {
  const { settings, environment } = setup;
  const { apiKeyEnv, baseUrl, command, model } = settings;
  const given = apiKeyEnv && environment[apiKeyEnv]?.trim();
  if (apiKeyEnv && !given) {
    throw new Mistake(
      `handoff.yaml: agent.apiKeyEnv names ${apiKeyEnv}, which is not set. Export it and try again.`,
    );
  }
  const checkKey = `Check ${apiKeyEnv ? `the key in ${apiKeyEnv}` : 'agent.apiKeyEnv'}.`;
  const endpoint = modelGrants(settings);
  const profile = profileOf(settings);
  if (!profile) {
    if (!command)
      throw new Mistake('handoff.yaml: agent.kind is "acp", but agent.command does not say what to run.');
    const howToLogIn = `${checkKey} A login needs its file in sandbox.paths.`;
    return {
      name: 'The agent',
      command,
      outfit: { extra: endpoint },
      subscription: false,
      howToLogIn,
      model,
    };
  }

  const program = programOf(profile, environment);
  const adapter = adapterOf(profile);
  const onLogin = usesLogin(setup);
  const key = onLogin ? undefined : given || NO_KEY;
  const { args = [], env, ...session } = profile.invoke({ ...settings, program, key, temp });
  const account = onLogin ? [profile.login.variable, 'GOOGLE_CLOUD_PROJECT'] : [];
  const extra = {
    hosts: baseUrl ? endpoint.hosts : profile.hosts,
    ports: endpoint.ports,
    // The login is writable, because a token that is renewed and not saved would log the owner out.
    paths: [
      ...(adapter?.folders.map((folder) => `${folder}:ro`) ?? []),
      ...(onLogin ? [loginFile(profile, environment)] : []),
    ],
    variables: account,
  };
  return {
    ...session,
    name: profile.name,
    command: `exec ${[...(adapter?.words ?? [program]), ...args].map(quoted).join(' ')}`,
    outfit: { extra, withheld: profile.keys, env: pick(env, () => true) },
    subscription: billingOf(profile, setup).subscription,
    howToLogIn: onLogin ? profile.login.how : checkKey,
    refusal: profile.refusal,
  };
}

// Chooses an agent when the settings name none.

import type { Environment } from '../home/loop-files.ts';
import { findOnPath, type OnProgress } from '../home/tools.ts';
import type { Settings } from '../loop/schema/settings.ts';
import { billingOf, isLoggedIn } from './acp/launch.ts';
import { PROFILES, type Profile } from './acp/profiles.ts';

const profiles = Object.values(PROFILES);

/**
 * The choice is saved in the loop's environment and reused on `resume`. Otherwise, resuming from a shell that has an
 * API key would move the loop from a subscription to metered billing.
 */
export function chooseAgent(
  settings: Settings,
  environment: Environment,
  before: Environment = {},
  onProgress?: OnProgress,
): { settings: Settings; environment: Environment } {
  const { agent, sandbox } = settings;
  const { permissions: _applyToAnyAgent, ...described } = agent;
  const isUnset = Object.keys(described).length === 0 && !(typeof sandbox === 'object' && sandbox.image);
  const hasKey = environment.OPENAI_API_KEY?.trim() || environment.OPENAI_BASE_URL;
  const isUsable = (one: Profile) => findOnPath(one.kind, environment.PATH) && isLoggedIn(one, environment);
  const earlier = profiles.find(({ kind }) => kind === before.HANDOFF_AGENT);
  const profile = isUnset && (earlier ?? (!hasKey && profiles.find(isUsable)));
  if (!profile) return { settings: { ...settings, agent: { kind: 'builtin', ...agent } }, environment };

  const chosen = { ...agent, kind: profile.kind };
  const { words } = billingOf(profile, { settings: chosen, environment });
  onProgress?.(`No agent is set, so ${profile.name} does the work, ${words}.`);
  return {
    settings: { ...settings, agent: chosen },
    environment: { ...environment, HANDOFF_AGENT: profile.kind },
  };
}

/** Only looks for files: no program is run. */
export function describeInstalledPrograms(environment: Environment): string {
  const states = profiles.map((profile) => {
    if (!findOnPath(profile.kind, environment.PATH)) return `${profile.kind}: not installed`;
    return `${profile.kind}: ${isLoggedIn(profile, environment) ? 'logged in' : 'no login file'}`;
  });
  return states.join(', ');
}

// Which agent does the work where the settings name none.

import type { Environment } from '../home/loop-files.ts';
import { findOnPath, type OnProgress } from '../home/tools.ts';
import type { Settings } from '../loop/schema/settings.ts';
import { billingOf, isLoggedIn } from './acp/login.ts';
import { PROFILES } from './acp/profiles.ts';

const profiles = Object.values(PROFILES);

/**
 * The choice is kept with the loop's variables and holds on `resume`,
 * so that a shell with a key in it never moves a loop from a subscription to a bill.
 */
export function chooseAgent(
  settings: Settings,
  environment: Environment,
  before: Environment = {},
  onProgress?: OnProgress,
): { settings: Settings; environment: Environment } {
  const { agent, sandbox } = settings;
  const { permissions: _holdForAny, ...described } = agent;
  const isOpen = Object.keys(described).length === 0 && !(typeof sandbox === 'object' && sandbox.image);
  const hasKey = environment.OPENAI_API_KEY?.trim() || environment.OPENAI_BASE_URL;
  const profile =
    isOpen &&
    (profiles.find(({ kind }) => kind === before.HANDOFF_AGENT) ??
      profiles.find(
        (known) => !hasKey && findOnPath(known.kind, environment.PATH) && isLoggedIn(known, environment),
      ));
  if (!profile) return { settings: { ...settings, agent: { kind: 'builtin', ...agent } }, environment };

  const chosen = { ...agent, kind: profile.kind };
  const { words } = billingOf(profile, { settings: chosen, environment });
  onProgress?.(`No agent is set, so ${profile.name} does the work, ${words}.`);
  return {
    settings: { ...settings, agent: chosen },
    environment: { ...environment, HANDOFF_AGENT: profile.kind },
  };
}

/** Looks for files, and runs nothing. */
export function describeInstalledPrograms(environment: Environment): string {
  const states = profiles.map((profile) => {
    if (!findOnPath(profile.kind, environment.PATH)) return `${profile.kind}: not installed`;
    return `${profile.kind}: ${isLoggedIn(profile, environment) ? 'logged in' : 'no login file'}`;
  });
  return states.join(', ');
}

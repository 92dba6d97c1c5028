// Chooses an agent when the settings name none.

import type { Environment } from '../home/loop-files.ts';
import { findOnPath, type OnProgress } from '../home/tools.ts';
import type { Settings } from '../loop/schema/settings.ts';
import { imageOf } from '../sandbox/policy/image.ts';
import { billingOf } from './acp/programs/launch.ts';
import { isLoggedIn } from './acp/programs/login-file.ts';
import { PROFILES, type Profile } from './acp/programs/profiles.ts';
import { isSetUp, OPENAI, VENDORS, vendorOf } from './model/vendors.ts';

const profiles = Object.values(PROFILES);
const FOR_ANY_AGENT = ['permissions', 'effort', 'mcpServers'];

type Choice = { settings: Settings; environment: Environment };

/**
 * OpenAI's variables come first, then a logged-in program, and only then another vendor's key, which may be there for
 * something else. The choice is saved in the loop's environment and reused on `resume`. Otherwise, resuming from a shell
 * that has another key would move the loop to another bill.
 */
export function chooseAgent(
  settings: Settings,
  environment: Environment,
  before: Environment = {},
  onProgress?: OnProgress,
): Choice {
  const { agent, sandbox } = settings;
  const isUnset = Object.keys(agent).every((key) => FOR_ANY_AGENT.includes(key)) && !imageOf(sandbox);
  const isUsable = (one: Profile) => findOnPath(one.kind, environment.PATH) && isLoggedIn(one, environment);
  const earlierVendor = VENDORS.find((one) => one.id === before.HANDOFF_AGENT && isSetUp(one, environment));
  const earlier = profiles.find(({ kind }) => kind === before.HANDOFF_AGENT);
  const profile =
    isUnset && (earlier ?? (!earlierVendor && !isSetUp(OPENAI, environment) && profiles.find(isUsable)));
  const chosen = { kind: profile ? profile.kind : 'builtin', ...agent } as const;
  if (profile)
    onProgress?.(
      `No agent is set, so ${profile.name} does the work, ${billingOf(profile, { settings: chosen, environment }).words}.`,
    );

  const vendor =
    chosen.kind === 'builtin' &&
    !agent.baseUrl &&
    !agent.model &&
    (earlierVendor ?? vendorOf(agent, environment));
  const saved = profile ? profile.kind : vendor && vendor !== OPENAI && vendor.id;
  return {
    settings: { ...settings, agent: chosen },
    environment: { ...environment, ...(saved && { HANDOFF_AGENT: saved }) },
  };
}

/** Only looks for files: no program is run. */
export function describeInstalledPrograms(environment: Environment): string {
  const states = profiles.map((profile) => {
    if (!findOnPath(profile.kind, environment.PATH)) return `${profile.kind}: not installed`;
    return `${profile.kind}: ${isLoggedIn(profile, environment) ? 'logged in' : 'no usable login'}`;
  });
  return states.join(', ');
}

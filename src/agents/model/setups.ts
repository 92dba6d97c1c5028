// The agents that the settings name besides `agent`: its other models, its fallbacks and the reviewer.
import { UserError } from '../../errors.ts';
import type { AgentSettings, Settings } from '../../loop/schema/settings.ts';
import type { AgentSetup } from '../pass/agent.ts';
import { makerOf, OPENAI, VENDORS, vendorOf } from './vendors.ts';

type Environment = AgentSetup['environment'];

const kindOf = ({ kind = 'builtin' }: AgentSettings) => kind;

export const isBuiltin = ({ settings }: AgentSetup): boolean => kindOf(settings) === 'builtin';

/** The same agent, with another of its models. */
export const onModel = (main: AgentSetup, model: string | undefined): AgentSetup =>
  model
    ? withInherited(main, { kind: main.settings.kind, model, fallbackModels: main.settings.fallbackModels })
    : main;

export const hasReviewer = ({ reviewer, review }: Settings): boolean =>
  reviewer !== undefined && review !== false;

export function reviewerOf({ agent, reviewer }: Settings, environment: Environment): AgentSetup {
  const main = onModel({ settings: agent, environment }, agent.reviewModel);
  return reviewer ? withInherited(main, reviewer) : main;
}

/** The agent, and then those that stand in for it, in order. */
export function withFallbacks(main: AgentSetup): AgentSetup[] {
  const { kind, team, fallbackModels = [] } = main.settings;
  const agents = team?.agents.map((member) => ({ ...member, model: undefined }));
  const fallbacks = fallbackModels.map((given) => {
    const { settings, environment } = withInherited(
      main,
      typeof given === 'string' ? { kind, model: given } : given,
    );
    // The team goes on, all on the one model.
    const together = team && agents && kindOf(settings) === 'builtin' && { team: { ...team, agents } };
    return { settings: { ...settings, ...together }, environment };
  });
  return [main, ...fallbacks];
}

/** Every agent that a loop may run. */
export function setupsOf(settings: Settings, environment: Environment): AgentSetup[] {
  const reviewer = hasReviewer(settings) ? [reviewerOf(settings, environment)] : [];
  return [{ settings: settings.agent, environment }, ...reviewer].flatMap(withFallbacks);
}

/** One that runs elsewhere takes nothing of `main`'s endpoint, so that no key goes to an address that it is not for. */
function withInherited(main: AgentSetup, own: AgentSettings): AgentSetup {
  const { environment } = main;
  const { fallbackModels: _own, ...inherited } = main.settings;
  const { permissions, prices, turns, tokens, mcpServers, isForeign } = inherited;
  const shared = { permissions, prices, turns, tokens, mcpServers, isForeign };
  const base = runsElsewhere(main, own) ? shared : { ...inherited, baseUrl: addressOfKey(main) };
  return { settings: { ...base, ...own, ...(isForeign && { push: false }) }, environment };
}

function runsElsewhere({ settings: main, environment }: AgentSetup, own: AgentSettings): boolean {
  const { kind, baseUrl, api, apiKeyEnv, command, model } = own;
  if (baseUrl || command || (kind && kind !== kindOf(main))) return true;
  if (kindOf(main) !== 'builtin') return !kind && Boolean(model || api || apiKeyEnv);
  const hasOwnKey = apiKeyEnv !== undefined && apiKeyEnv !== main.apiKeyEnv;
  if (!main.baseUrl)
    return (
      hasOwnKey ||
      (Boolean(api ?? makerOf(model ?? '')) && vendorOf(own, environment) !== vendorOf(main, environment))
    );
  if (!hasOwnKey || VENDORS.some(({ keyVariable }) => keyVariable === apiKeyEnv)) return hasOwnKey;
  throw new UserError(
    `handoff.yaml: add a baseUrl beside "apiKeyEnv: ${apiKeyEnv}", to say which server that key is for.`,
  );
}

/** Where only its model says whose a named key is, another model's name must not redirect it. */
function addressOfKey({ settings, environment }: AgentSetup): string | undefined {
  const vendor = vendorOf(settings, environment);
  if (settings.baseUrl || !settings.apiKeyEnv || vendor === OPENAI || kindOf(settings) !== 'builtin')
    return settings.baseUrl;
  return (environment[vendor.urlVariable] ?? vendor.origin).replace(
    /(\/v1(beta(\/openai)?)?)?\/*$/,
    vendor.path,
  );
}

// The vendors whose key alone is enough to start a loop, in order of preference.

import type { Environment } from '../../home/loop-files.ts';
import type { AgentSettings } from '../../loop/schema/settings.ts';
import type { VendorId } from './dialects/dialect.ts';

export type Vendor = {
  id: VendorId;
  keyVariable: string;
  urlVariable: string;
  origin: string;
  /** From the address that the vendor's own SDK takes, to its API. */
  path: string;
  api: NonNullable<AgentSettings['api']>;
  /** Current, and in the price list. */
  defaultModel: string;
  /** The models that only this vendor, or a reseller, serves. */
  models: RegExp;
};

export const OPENAI: Vendor = {
  id: 'openai',
  keyVariable: 'OPENAI_API_KEY',
  urlVariable: 'OPENAI_BASE_URL',
  origin: 'https://api.openai.com',
  path: '/v1',
  api: 'responses',
  defaultModel: 'gpt-6.1-sol',
  models: /(^|\/)(gpt-([3-9]|\d\d)|o\d)/i,
};

const ANTHROPIC: Vendor = {
  id: 'anthropic',
  keyVariable: 'ANTHROPIC_API_KEY',
  urlVariable: 'ANTHROPIC_BASE_URL',
  origin: 'https://api.anthropic.com',
  path: '/v1',
  api: 'messages',
  defaultModel: 'claude-sonnet-5-5',
  models: /(^|[/.])claude-/i,
};

const GOOGLE: Vendor = {
  id: 'google',
  keyVariable: 'GEMINI_API_KEY',
  urlVariable: 'GOOGLE_GEMINI_BASE_URL',
  origin: 'https://generativelanguage.googleapis.com',
  path: '/v1beta/openai',
  api: 'chat',
  defaultModel: 'gemini-3.8-flash',
  models: /(^|\/)gemini-/i,
};

export const VENDORS = [OPENAI, ANTHROPIC, GOOGLE];

export const variablesOf = ({ keyVariable, urlVariable }: Vendor) => [keyVariable, urlVariable];

export const makerOf = (model: string) => VENDORS.find(({ models }) => models.test(model));

/** An OpenAI-compatible server may need no key, so its address is enough. */
export const isSetUp = (vendor: Vendor, environment: Environment): boolean =>
  Boolean(environment[vendor.keyVariable]?.trim() || (vendor === OPENAI && environment[vendor.urlVariable]));

/** Whose variables and defaults fill in what the settings leave out. */
export function vendorOf(settings: AgentSettings, environment: Environment): Vendor {
  const { baseUrl, api, apiKeyEnv, model } = settings;
  if (baseUrl) {
    const addresses = (vendor: Vendor) => [vendor.origin, environment[vendor.urlVariable] ?? ''];
    const isAt = (url: string) => URL.canParse(url) && new URL(url).origin === new URL(baseUrl).origin;
    const serving = VENDORS.filter((vendor) => addresses(vendor).some(isAt));
    return (api === 'messages' && serving.includes(ANTHROPIC) ? ANTHROPIC : serving[0]) ?? OPENAI;
  }
  if (api === 'messages') return ANTHROPIC;
  const earlier = VENDORS.find(({ id }) => id === environment.HANDOFF_AGENT);
  const named = VENDORS.find(({ keyVariable }) => keyVariable === apiKeyEnv) ?? makerOf(model ?? '');
  // A gateway may serve any vendor's models. `api: messages` or a `baseUrl` gets past it.
  if (environment[OPENAI.urlVariable] && !earlier) return OPENAI;
  if (named) return named;
  if (apiKeyEnv) return OPENAI;
  return earlier ?? VENDORS.find((vendor) => isSetUp(vendor, environment)) ?? OPENAI;
}

// Works out where a model is served, through which API and with which key.

import { isIP } from 'node:net';
import { UserError } from '../../errors.ts';
import { isLoopback, proxyFor } from '../../http-proxy.ts';
import { isInRanges } from '../../sandbox/network/destinations.ts';
import { type AgentSetup, namedKey } from '../pass/agent.ts';
import { makerOf, OPENAI, type Vendor, vendorOf } from './vendors.ts';

const HOW_TO_SET_UP = `No model is set up. Set OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY, or name a server in handoff.yaml at the repository's root:

  agent:
    baseUrl: http://127.0.0.1:8080/v1  # OpenAI-compatible
    model: <name>
    apiKeyEnv: MY_KEY                  # if it needs a key

To use a subscription, install Claude Code, Codex, Gemini CLI or OpenCode, and log in to it.
To use a program as the agent, write "agent: { kind: command, command: ./my-agent.sh }".
To see a loop with no model at all, run "handoff demo".`;

const ROUTE = /(?:\/(chat)\/completions|\/(responses|messages))?\/*$/;
const AZURE_HOST = /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/;
const AZURE_DEPLOYMENT = /(?<=\/openai)\/deployments\/([^/]+)$/;
/** The first `api-version` that has the Responses API. */
const AZURE_RESPONSES_SINCE = '2025-03-01';

export type ModelEndpoint = ReturnType<typeof endpointOf>;

/** Resolves the endpoint from the owner's settings and environment, never from this process's environment. */
export function endpointOf(setup: AgentSetup) {
  const { settings, environment } = setup;
  const vendor = vendorOf(settings, environment);
  const ambient = () => addressOf(environment[vendor.urlVariable] || vendor.origin, vendor, true);
  const { baseUrl, query, pasted, origin, isAzure } = settings.baseUrl
    ? addressOf(settings.baseUrl, vendor, false)
    : ambient();

  const isVendors = origin === vendor.origin;
  const getsVendorKey = isVendors || baseUrl === ambient().baseUrl;
  const keyName = settings.apiKeyEnv ?? (getsVendorKey ? vendor.keyVariable : null);
  const key = namedKey(setup) ?? ((keyName && environment[keyName]?.trim()) || null);
  if (!key && isVendors)
    throw new UserError(
      vendor === OPENAI && !settings.model
        ? HOW_TO_SET_UP
        : `${settings.model ?? origin} needs a key. Set ${keyName}, or name another variable in agent.apiKeyEnv.`,
    );
  if (key && /[^ -~]/.test(key)) {
    throw new UserError(`${keyName} holds a line break or a character that no key has. Set it again.`);
  }

  const named = settings.model ?? AZURE_DEPLOYMENT.exec(baseUrl)?.[1];
  if (!named && settings.baseUrl && !isVendors) {
    const remedy = `Name one of the models that ${baseUrl} serves.`;
    throw new UserError(`handoff.yaml: agent.model is missing. ${remedy}`);
  }
  const model = named ?? vendor.defaultModel;
  // A keyed proxy to a vendor's model costs money wherever it runs. OpenAI's default name is sent to local servers too.
  const isProxy = key !== null && makerOf(model) !== undefined && (named !== undefined || vendor !== OPENAI);
  return {
    baseUrl,
    query,
    api: settings.api ?? pasted ?? (isVendors || vendor !== OPENAI ? vendor.api : 'chat'),
    key,
    keyName: key && keyName,
    model,
    isAzure,
    isHosted: isProxy || !isPrivate(baseUrl),
    route: proxyFor(baseUrl, environment),
  };
}

/** People often paste a route's full URL in place of the API's base URL, and Azure's has a query. */
function addressOf(given: string, vendor: Vendor, isAmbient: boolean) {
  if (!/^https?:\/\//i.test(given.trim()) || !URL.canParse(given))
    throw new UserError(`${vendor.urlVariable} is not an http or https address. Fix it or unset it.`);
  const { origin, hostname, pathname, searchParams, username, password } = new URL(given);
  if (username || password) {
    throw new UserError(
      "The model's address holds a login. Put the key in a variable, and name it in agent.apiKeyEnv.",
    );
  }
  const route = ROUTE.exec(pathname);
  const pasted = (['chat', 'responses', 'messages'] as const).find((api) => route?.includes(api));
  const path = pathname.replace(ROUTE, '');
  const isAzure = AZURE_HOST.test(hostname) || searchParams.has('api-version');
  // Except for OpenAI's, a vendor's SDK takes an address without the API's version.
  const lacksVersion =
    (origin === vendor.origin || (isAmbient && vendor !== OPENAI)) && !path.endsWith(vendor.path);
  const whole = lacksVersion
    ? path.replace(/\/v1(beta)?$/, '') + vendor.path
    : path || (isAzure ? '/openai/v1' : '');
  return { origin, baseUrl: origin + whole, query: Object.fromEntries(searchParams), pasted, isAzure };
}

/** The same model on the Responses API, which Azure serves beside its deployments and not inside them. */
export function onResponses(endpoint: ModelEndpoint): ModelEndpoint {
  const { baseUrl, query } = endpoint;
  const deployment = AZURE_DEPLOYMENT.exec(baseUrl);
  if (!deployment?.[1]) return { ...endpoint, api: 'responses' };
  const root = baseUrl.slice(0, deployment.index);
  const { 'api-version': version = '', ...others } = query;
  const address =
    version >= AZURE_RESPONSES_SINCE ? { baseUrl: root } : { baseUrl: `${root}/v1`, query: others };
  return { ...endpoint, ...address, api: 'responses', model: deployment[1] };
}

const PRIVATE_RANGES = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', 'fc00::/7'];

/** On this machine or the owner's own network, where a model is taken to be free. */
export function isPrivate(url: string): boolean {
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '');
  if (isLoopback(url)) return true;
  return isIP(host)
    ? isInRanges(host, PRIVATE_RANGES)
    : /^[^.]+$|\.(local|lan|internal|home\.arpa|ts\.net)$/.test(host);
}

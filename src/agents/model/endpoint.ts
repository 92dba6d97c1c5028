import { UserError } from '../../errors.ts';
import { proxyFor } from '../../http-proxy.ts';
import { type AgentSetup, namedKey } from '../pass/agent.ts';

const OPENAI_URL = 'https://api.openai.com/v1';
const DEFAULT_MODEL = 'gpt-5.5';

const HOW_TO_SET_UP = `No model is set up. Set OPENAI_API_KEY, or name one in handoff.yaml at the repository's root:

  agent:
    baseUrl: http://127.0.0.1:8080/v1  # OpenAI-compatible
    model: <name>
    apiKeyEnv: MY_KEY                  # if it needs a key

To use a subscription, install Claude Code, Codex, Gemini CLI or OpenCode, and log in to it.
To use a program as the agent, write "agent: { kind: command, command: ./my-agent.sh }".
To see a loop with no model at all, run "handoff demo".`;

export type Endpoint = ReturnType<typeof endpointOf>;

/** Resolves the endpoint from the owner's settings and environment, never from this process's environment. */
export function endpointOf(setup: AgentSetup) {
  const { settings, environment } = setup;
  const ambientUrl = tidy(environment.OPENAI_BASE_URL || OPENAI_URL);
  const baseUrl = settings.baseUrl ? tidy(settings.baseUrl) : ambientUrl;
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw new UserError('OPENAI_BASE_URL is not an http or https address. Fix it or unset it.');
  }
  const { origin, username, password } = new URL(baseUrl);
  if (username || password) {
    throw new UserError(
      "The model's address holds a login. Put the key in a variable, and name it in agent.apiKeyEnv.",
    );
  }

  const isOpenAi = origin === new URL(OPENAI_URL).origin;
  const keyName = settings.apiKeyEnv ?? (isOpenAi || baseUrl === ambientUrl ? 'OPENAI_API_KEY' : null);
  const key = namedKey(setup) ?? ((keyName && environment[keyName]?.trim()) || null);
  if (!key && isOpenAi) throw new UserError(HOW_TO_SET_UP);
  if (key && /[^ -~]/.test(key)) {
    throw new UserError(`${keyName} holds a line break or a character that no key has. Set it again.`);
  }
  if (!settings.model && settings.baseUrl && !isOpenAi) {
    const remedy = `Name one of the models that ${baseUrl} serves.`;
    throw new UserError(`handoff.yaml: agent.model is missing. ${remedy}`);
  }
  const api = settings.api ?? (isOpenAi ? 'responses' : 'chat');
  const model = settings.model ?? DEFAULT_MODEL;
  return { baseUrl, api, key, keyName: key && keyName, model, route: proxyFor(baseUrl, environment) };
}

/** People often paste a route's full URL in place of the API's base URL. */
const tidy = (url: string) => url.trim().replace(/(\/chat\/completions|\/responses)?\/*$/, '');

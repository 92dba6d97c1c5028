import { UserError } from '../../../errors.ts';
import type { LaunchOptions, Profile } from './registry.ts';

const PROVIDER_HOSTS = {
  anthropic: ['api.anthropic.com'],
  openai: ['api.openai.com', 'auth.openai.com', 'chatgpt.com'],
  google: ['generativelanguage.googleapis.com'],
  openrouter: ['openrouter.ai'],
  'github-copilot': ['*.githubcopilot.com'],
};

/** Those of the model's provider, or with no model named, of each provider that it is logged in to. */
function hostsOf({ model, login }: LaunchOptions): string[] {
  return Object.entries(PROVIDER_HOSTS).flatMap(([provider, hosts]) =>
    (model ? model.startsWith(`${provider}/`) : login.includes(`"${provider}"`)) ? hosts : [],
  );
}

/** The key is named and not written out, so that it is in one variable only. */
function providerOf({ key, model, baseUrl }: LaunchOptions) {
  const apiKey = '{env:HANDOFF_MODEL_KEY}';
  if (!key) return { model };
  if (model && baseUrl) {
    const handoff = {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: baseUrl, apiKey },
      models: { [model]: {} },
    };
    return { model: `handoff/${model}`, provider: { handoff } };
  }
  if (model?.includes('/'))
    return { model, provider: { [model.replace(/\/.*/, '')]: { options: { apiKey } } } };
  const form = baseUrl
    ? `one that ${baseUrl} serves`
    : 'provider/model, so that the key goes to that provider';
  throw new UserError(`handoff.yaml: OpenCode needs agent.model here. Name it as ${form}.`);
}

export const opencode: Profile = {
  kind: 'opencode',
  name: 'OpenCode',
  package: 'opencode-ai',
  hosts: ['opencode.ai', '*.opencode.ai', 'models.dev'],
  keys: ['OPENCODE', 'OPENAI', 'ANTHROPIC', 'GEMINI', 'GOOGLE_GENERATIVE_AI', 'OPENROUTER'].map(
    (vendor) => `${vendor}_API_KEY`,
  ),
  login: {
    variable: 'XDG_DATA_HOME',
    folder: '.local/share',
    file: 'opencode/auth.json',
    // With a key among its logins, any call may be billed.
    subscription: /^(?![\s\S]*"type": *"api")[\s\S]*"oauth"/,
    how: 'Run "opencode auth login".',
  },
  quirks: {
    loggedError: /message="stream error".* small=false .*error\.error="(.*)"\n/,
    tellsLastRequest: true,
  },
  invoke: (wishes) => ({
    hosts: hostsOf(wishes),
    args: ['acp', '--print-logs', '--log-level', 'ERROR'],
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        ...providerOf(wishes),
        permission: { '*': 'ask', question: 'deny' },
        share: 'disabled',
        snapshot: false,
      }),
      HANDOFF_MODEL_KEY: wishes.key,
      OPENCODE_DISABLE_PROJECT_CONFIG: 'true',
      OPENCODE_DISABLE_AUTOUPDATE: 'true',
      OPENCODE_DISABLE_LSP_DOWNLOAD: 'true',
      OPENCODE_DISABLE_MODELS_FETCH: wishes.baseUrl && 'true',
    },
  }),
};

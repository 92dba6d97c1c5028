import type { Profile } from './registry.ts';

export const codex: Profile = {
  kind: 'codex',
  name: 'Codex',
  package: '@openai/codex',
  adapter: { package: '@agentclientprotocol/codex-acp@2.14.1', program: 'codex-acp' },
  hosts: ['chatgpt.com', 'api.openai.com', 'auth.openai.com'],
  keys: ['OPENAI_API_KEY', 'CODEX_API_KEY', 'OPENAI_BASE_URL'],
  login: {
    variable: 'CODEX_HOME',
    folder: '.codex',
    file: 'auth.json',
    subscription: /"refresh_token"/,
    how: 'Run "codex login".',
  },
  quirks: { errorsAsProse: true },
  invoke({ program, key, model, baseUrl = 'https://api.openai.com/v1', permissions }) {
    // A provider of our own takes the key from a variable. Logging in with it would replace the owner's login.
    const handoff = {
      name: 'Handoff',
      base_url: baseUrl,
      env_key: 'HANDOFF_MODEL_KEY',
      wire_api: 'responses',
    };
    const config = {
      model,
      ...(key && { model_provider: 'handoff', model_providers: { handoff } }),
      check_for_update_on_startup: false,
      analytics: { enabled: false },
    };
    const hasRules = permissions?.ask?.length || permissions?.deny?.length;
    return {
      env: {
        CODEX_PATH: program,
        CODEX_CONFIG: JSON.stringify(config),
        MODEL_PROVIDER: key && 'handoff',
        HANDOFF_MODEL_KEY: key,
        // Codex asks only for what its own sandbox would stop, so under rules that sandbox stops every change.
        INITIAL_AGENT_MODE: hasRules ? 'read-only' : 'agent-full-access',
        NO_BROWSER: '1',
      },
    };
  },
};

import type { Profile } from './registry.ts';

const SUBSCRIPTION_TOKEN = /^sk-ant-oat/;

/** Claude Code would run some of these without asking. */
const ASKED = ['Bash', 'Read', 'Glob', 'Grep', 'Edit', 'Write', 'WebFetch', 'WebSearch'];

export const claude: Profile = {
  kind: 'claude',
  name: 'Claude Code',
  package: '@anthropic-ai/claude-code',
  adapter: { package: '@agentclientprotocol/claude-agent-acp@0.117.1', program: 'claude-agent-acp' },
  hosts: ['api.anthropic.com', 'console.anthropic.com', 'platform.claude.com', 'claude.ai'],
  keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_BASE_URL'],
  login: {
    variable: 'CLAUDE_CONFIG_DIR',
    folder: '.claude',
    file: '.credentials.json',
    subscription: /"claudeAiOauth"/,
    token: SUBSCRIPTION_TOKEN,
    how: 'Run "claude auth login". On macOS, put what "claude setup-token" prints in a variable, and name it in agent.apiKeyEnv.',
  },
  quirks: {},
  invoke: ({ program, key, model, baseUrl }) => ({
    env: {
      CLAUDE_CODE_EXECUTABLE: program,
      [SUBSCRIPTION_TOKEN.test(key ?? '') ? 'CLAUDE_CODE_OAUTH_TOKEN' : 'ANTHROPIC_API_KEY']: key,
      ANTHROPIC_BASE_URL: baseUrl?.replace(/\/v1\/?$/, ''),
      ANTHROPIC_MODEL: model,
      // The loop does the waiting. By default, even a 401 is tried for three minutes.
      CLAUDE_CODE_MAX_RETRIES: '2',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    },
    mode: 'default',
    meta: {
      claudeCode: {
        options: {
          settingSources: [],
          strictMcpConfig: true,
          settings: { permissions: { ask: ASKED } },
          disallowedTools: ['AskUserQuestion', 'EnterPlanMode', 'EnterWorktree'],
        },
      },
    },
  }),
};

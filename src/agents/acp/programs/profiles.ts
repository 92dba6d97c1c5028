// What differs between the supported agent programs. All of them speak the same protocol.

import { UserError } from '../../../errors.ts';
import type { AgentSettings } from '../../../loop/schema/settings.ts';

/** Without a `key`, the program uses its own login, and `login` is the content of its login file. */
type LaunchOptions = AgentSettings & { program: string; key: string | undefined; login: string };

/** How to start a program so that it asks before it acts, and ignores the project's own agent settings. */
export type Invocation = {
  args?: string[];
  /** Variables with no value are left out. */
  env: Record<string, string | undefined>;
  /** A shell command to run first, in the program's sandbox. */
  prelude?: string;
  /** Hosts to allow in addition to the profile's. */
  hosts?: string[];
  /** For `session/new`. */
  meta?: Record<string, unknown>;
  mode?: string;
};

export type Profile = {
  /** Also the name of its program. */
  kind: 'claude' | 'codex' | 'gemini' | 'opencode';
  name: string;
  /** The program's own package. */
  package: string;
  /** The ACP adapter, for a program that does not speak the protocol itself. */
  adapter?: { package: string; program: string };
  hosts: string[];
  /** Variables from which the program would take a billable key. They are withheld from it. */
  keys: string[];
  login: {
    /** The file is `file` in the folder that `variable` names, or else in `folder` of the owner's home. */
    variable: string;
    folder: string;
    file: string;
    /** Matches the login file if it holds a subscription, and not a stored API key. */
    subscription: RegExp;
    /** A key of this shape stands for a subscription too. */
    token?: RegExp;
    /** Without the file, the program would wait for somebody to log in. */
    required?: boolean;
    /** The login is of use only with this variable set. */
    needsVariable?: string;
    /** The file's records whose refresh token is spent when it is used. */
    singleUse: string[];
    how: string;
  };
  quirks: {
    /** Extracts a model server's error from stderr, for a program that retries without reporting it. */
    loggedError?: RegExp;
    /** When the server fails, the program ends its turn normally, with the error as its last message. */
    errorsAsProse?: boolean;
    /** The program reports the tokens of a turn's last request only. */
    reportsLastRequestOnly?: boolean;
    /** The program counts reasoning tokens neither in the output nor in the total. */
    omitsThoughts?: boolean;
    /** `invoke` passes the effort on. Other programs are asked for it over the protocol. */
    takesEffort?: boolean;
  };
  invoke(options: LaunchOptions): Invocation;
};

const KEY_VARIABLE = 'HANDOFF_MODEL_KEY';
const CLAUDE_SUBSCRIPTION_TOKEN = /^sk-ant-oat/;

/** Claude Code would run some of these without asking. */
const CLAUDE_ASK_TOOLS = ['Bash', 'Read', 'Glob', 'Grep', 'Edit', 'Write', 'WebFetch', 'WebSearch'];
const CLAUDE_OPTIONS = {
  settingSources: [],
  strictMcpConfig: true,
  settings: { permissions: { ask: CLAUDE_ASK_TOOLS } },
  disallowedTools: ['AskUserQuestion', 'EnterPlanMode', 'EnterWorktree'],
};

const claude: Profile = {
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
    token: CLAUDE_SUBSCRIPTION_TOKEN,
    singleUse: ['claudeAiOauth'],
    how: 'Run "claude auth login". On macOS, put what "claude setup-token" prints in a variable, and name it in agent.apiKeyEnv.',
  },
  quirks: { takesEffort: true },
  invoke: ({ program, key, model, baseUrl, effort }) => ({
    env: {
      CLAUDE_CODE_EXECUTABLE: program,
      [CLAUDE_SUBSCRIPTION_TOKEN.test(key ?? '') ? 'CLAUDE_CODE_OAUTH_TOKEN' : 'ANTHROPIC_API_KEY']: key,
      ANTHROPIC_BASE_URL: baseUrl?.replace(/\/v1\/?$/, ''),
      ANTHROPIC_MODEL: model,
      CLAUDE_CODE_EFFORT_LEVEL: effort === 'none' || effort === 'minimal' ? 'low' : effort,
      // The workflow handles retries. By default, Claude Code retries even a 401 for three minutes.
      CLAUDE_CODE_MAX_RETRIES: '2',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    },
    mode: 'default',
    meta: { claudeCode: { options: CLAUDE_OPTIONS } },
  }),
};

const codex: Profile = {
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
    singleUse: ['tokens'],
    how: 'Run "codex login".',
  },
  quirks: { errorsAsProse: true, takesEffort: true },
  invoke({ program, key, model, baseUrl = 'https://api.openai.com/v1', permissions, effort }) {
    // A custom provider reads the key from a variable. Logging in with the key would replace the owner's login.
    const handoff = { name: 'Handoff', base_url: baseUrl, env_key: KEY_VARIABLE, wire_api: 'responses' };
    const config = {
      model,
      model_reasoning_effort: effort,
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
        [KEY_VARIABLE]: key,
        // Codex asks permission only for what its own sandbox blocks, so with rules, make that sandbox block every
        // write.
        INITIAL_AGENT_MODE: hasRules ? 'read-only' : 'agent-full-access',
        NO_BROWSER: '1',
      },
    };
  },
};

/** Gemini CLI reads its login method from a settings file, which a sandbox's home lacks. An existing file is kept. */
const GEMINI_SELECT_LOGIN = `file=\${GEMINI_CLI_HOME:-$HOME}/.gemini/settings.json
[ -e "$file" ] || echo '{"security":{"auth":{"selectedType":"oauth-personal"}}}' > "$file"`;

const gemini: Profile = {
  kind: 'gemini',
  name: 'Gemini CLI',
  package: '@google/gemini-cli',
  hosts: ['cloudcode-pa', 'generativelanguage', 'oauth2', 'www'].map((name) => `${name}.googleapis.com`),
  keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_GEMINI_BASE_URL'],
  login: {
    variable: 'GEMINI_CLI_HOME',
    folder: '',
    file: '.gemini/oauth_creds.json',
    subscription: /"refresh_token"/,
    required: true,
    needsVariable: 'GOOGLE_CLOUD_PROJECT',
    singleUse: [],
    how: 'Personal Google accounts can no longer sign in. With a Gemini Code Assist licence, set GOOGLE_CLOUD_PROJECT, run "gemini", and sign in.',
  },
  quirks: { omitsThoughts: true },
  invoke: ({ key, model, baseUrl }) => ({
    args: ['--acp', '--skip-trust', '--approval-mode', 'default', ...(model ? ['--model', model] : [])],
    env: {
      GEMINI_API_KEY: key,
      GOOGLE_GEMINI_BASE_URL: baseUrl?.replace(/\/v1(beta)?\/?$/, ''),
      GEMINI_CLI_AUTH_OVERRIDE: key ? 'gemini-api-key' : 'oauth-personal',
      GEMINI_CLI_NO_RELAUNCH: 'true',
      NO_BROWSER: 'true',
    },
    ...(!key && { prelude: GEMINI_SELECT_LOGIN }),
  }),
};

const OPENCODE_HOSTS = {
  anthropic: ['api.anthropic.com'],
  openai: ['api.openai.com', 'auth.openai.com', 'chatgpt.com'],
  google: ['generativelanguage.googleapis.com'],
  openrouter: ['openrouter.ai'],
  'github-copilot': ['*.githubcopilot.com'],
};

/** The hosts of the model's provider. If no model is named, the hosts of every provider in the login file. */
function opencodeHosts({ model, login }: LaunchOptions): string[] {
  return Object.entries(OPENCODE_HOSTS).flatMap(([provider, hosts]) =>
    (model ? model.startsWith(`${provider}/`) : login.includes(`"${provider}"`)) ? hosts : [],
  );
}

/** The config refers to the key's variable, so that the key itself appears only once in the environment. */
function opencodeProvider({ key, model, baseUrl }: LaunchOptions) {
  const apiKey = `{env:${KEY_VARIABLE}}`;
  if (!key) return { model };
  if (model && baseUrl) {
    const options = { baseURL: baseUrl, apiKey };
    const handoff = { npm: '@ai-sdk/openai-compatible', options, models: { [model]: {} } };
    return { model: `handoff/${model}`, provider: { handoff } };
  }
  if (model?.includes('/'))
    return { model, provider: { [model.replace(/\/.*/, '')]: { options: { apiKey } } } };
  const form = baseUrl
    ? `one that ${baseUrl} serves`
    : 'provider/model, so that the key goes to that provider';
  throw new UserError(`handoff.yaml: OpenCode needs agent.model here. Name it as ${form}.`);
}

const opencode: Profile = {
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
    // If any login is an API key, calls may be billed, so it does not count as a subscription.
    subscription: /^(?![\s\S]*"type": *"api")[\s\S]*"oauth"/,
    singleUse: ['openai', 'anthropic'],
    how: 'Run "opencode auth login".',
  },
  quirks: {
    loggedError: /message="stream error".* small=false .*error\.error="(.*)"\n/,
    reportsLastRequestOnly: true,
  },
  invoke: (options) => ({
    hosts: opencodeHosts(options),
    args: ['acp', '--print-logs', '--log-level', 'ERROR'],
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        ...opencodeProvider(options),
        permission: { '*': 'ask', question: 'deny' },
        share: 'disabled',
        snapshot: false,
      }),
      [KEY_VARIABLE]: options.key,
      OPENCODE_DISABLE_PROJECT_CONFIG: 'true',
      OPENCODE_DISABLE_AUTOUPDATE: 'true',
      OPENCODE_DISABLE_LSP_DOWNLOAD: 'true',
      OPENCODE_DISABLE_MODELS_FETCH: options.baseUrl && 'true',
    },
  }),
};

/** In the order in which one is chosen by default. */
export const PROFILES: Record<string, Profile> = { claude, codex, gemini, opencode };

export const profileOf = ({ kind }: AgentSettings): Profile | undefined => kind && PROFILES[kind];

export const speaksAcp = (settings: AgentSettings): boolean =>
  settings.kind === 'acp' || profileOf(settings) !== undefined;

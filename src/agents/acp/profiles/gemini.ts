import type { Profile } from './profile.ts';

export const gemini: Profile = {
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
    how: 'Run "gemini", and sign in with Google.',
  },
  invoke: ({ key, model, baseUrl, temp }) => ({
    args: ['--acp', '--skip-trust', '--approval-mode', 'default', ...(model ? ['--model', model] : [])],
    env: {
      GEMINI_API_KEY: key,
      GOOGLE_GEMINI_BASE_URL: baseUrl?.replace(/\/v1(beta)?\/?$/, ''),
      GEMINI_CLI_SYSTEM_SETTINGS_PATH: `${temp}/gemini.json`,
      GEMINI_CLI_NO_RELAUNCH: 'true',
      NO_BROWSER: 'true',
    },
    files: {
      'gemini.json': JSON.stringify({
        security: { auth: { selectedType: key ? 'gemini-api-key' : 'oauth-personal' } },
        general: { enableAutoUpdate: false, maxAttempts: 3 },
        privacy: { usageStatisticsEnabled: false },
      }),
    },
  }),
};

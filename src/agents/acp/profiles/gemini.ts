import type { Profile } from './registry.ts';

/** It reads the way to log in from its settings, of which a sandbox's home has none. The owner's own are left alone. */
const CHOOSE_LOGIN = `file=\${GEMINI_CLI_HOME:-$HOME}/.gemini/settings.json
[ -e "$file" ] || echo '{"security":{"auth":{"selectedType":"oauth-personal"}}}' > "$file"`;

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
    required: true,
    how: 'Run "gemini", and sign in with Google.',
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
    ...(!key && { prelude: CHOOSE_LOGIN }),
  }),
};

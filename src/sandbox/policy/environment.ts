// Which of the owner's variables are kept for a loop, and which of those a command gets.

import { wordList } from '../../lists.ts';
import { type Grants, type Settings, variablesNamedIn, writtenAgents } from '../../loop/schema/settings.ts';
import { grantsOf } from '../../loop/state/permissions.ts';

export type Environment = Record<string, string>;

/** Variables that name a toolchain's folder, or the folders in which it looks for code. */
export const TOOLCHAIN_VARIABLES = wordList(`NVM_DIR VOLTA_HOME FNM_DIR PNPM_HOME BUN_INSTALL DENO_INSTALL
  PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX MAMBA_ROOT_PREFIX UV_PYTHON_INSTALL_DIR RUSTUP_HOME GOROOT JAVA_HOME
  SDKMAN_DIR MAVEN_HOME M2_HOME GRADLE_HOME ANDROID_HOME ANDROID_SDK_ROOT DOTNET_ROOT RBENV_ROOT GEM_PATH
  ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR VCPKG_ROOT CMAKE_PREFIX_PATH PKG_CONFIG_PATH LD_LIBRARY_PATH
  LIBRARY_PATH CPATH SDKROOT DEVELOPER_DIR PLAYWRIGHT_BROWSERS_PATH PIP_FIND_LINKS
  PYTHONPATH MYPYPATH NODE_PATH PERL5LIB RUBYLIB CLASSPATH`);

/** Variables that name a file or folder of CA certificates. */
export const CERTIFICATE_VARIABLES = wordList(`SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
  REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO CARGO_HTTP_CAINFO PIP_CERT NPM_CONFIG_CAFILE
  npm_config_cafile CONDA_SSL_VERIFY`);

/** Variables that name a package registry. */
export const REGISTRY_VARIABLE =
  /^(npm_config_(@.+:)?registry|YARN_(NPM_)?REGISTRY(_SERVER)?|COREPACK_NPM_REGISTRY|BUN_CONFIG_REGISTRY|(PIP|UV)_(EXTRA_)?INDEX(_URL)?|UV_DEFAULT_INDEX|GOPROXY|GOSUMDB|CARGO_REGISTRIES_\w+_INDEX|RUSTUP_DIST_SERVER|CONDA_CHANNEL_ALIAS)$/i;

export const PROXY_VARIABLE = /^(https?|all|no)_proxy$/i;

/** How Docker and Podman are reached. These are for the engine, not for commands. */
export const CONTAINER_VARIABLE =
  /^(DOCKER_(HOST|CONTEXT|CONFIG)|CONTAINERS?_(HOST|\w*CONF)|XDG_RUNTIME_DIR)$/;

const SETTINGS = wordList(`PATH HOME USER LOGNAME LANG LANGUAGE LC_ALL LC_CTYPE TZ CC CXX CFLAGS CXXFLAGS
  LDFLAGS PYENV_VERSION RBENV_VERSION RUSTUP_TOOLCHAIN GOFLAGS GOTOOLCHAIN GOPRIVATE GONOSUMDB GONOPROXY
  GOINSECURE CGO_ENABLED PIP_TRUSTED_HOST PIP_DEFAULT_TIMEOUT UV_NATIVE_TLS UV_INSECURE_HOST SKIP HUSKY LEFTHOOK
  LEFTHOOK_EXCLUDE`);

/** Where the owner keeps package caches and their settings. A sandbox has its own. */
export const LOCATION_VARIABLES = wordList(`CARGO_HOME GOPATH GOMODCACHE GOCACHE GOENV GEM_HOME
  GRADLE_USER_HOME XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME PIP_CONFIG_FILE NPM_CONFIG_USERCONFIG
  npm_config_userconfig PRE_COMMIT_HOME`);

/** The vendors' endpoints and keys, and where agent programs keep their logins. */
const AGENT_VARIABLES =
  wordList(`OPENAI_API_KEY OPENAI_BASE_URL ANTHROPIC_API_KEY ANTHROPIC_BASE_URL GEMINI_API_KEY
  GOOGLE_GEMINI_BASE_URL CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME GOOGLE_CLOUD_PROJECT`);

const PATH_VARIABLES = [...TOOLCHAIN_VARIABLES, ...CERTIFICATE_VARIABLES];
const PASSED_ON = new Set([...SETTINGS, ...PATH_VARIABLES, ...LOCATION_VARIABLES]);
const isPassedOn = (name: string) =>
  PASSED_ON.has(name) || REGISTRY_VARIABLE.test(name) || PROXY_VARIABLE.test(name);

/** Names a program or file of the host's, so it means nothing in a container, which has its own PATH and toolchains. */
export const isHostOnly = (name: string): boolean =>
  /^(PATH|CC|CXX|PYENV_VERSION|RUSTUP_TOOLCHAIN)$/.test(name) || PATH_VARIABLES.includes(name);

/** Keeps programs from waiting for a person. */
const UNATTENDED = {
  CI: 'true',
  TERM: 'dumb',
  NO_COLOR: '1',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  DEBIAN_FRONTEND: 'noninteractive',
  PIP_NO_INPUT: '1',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  npm_config_update_notifier: 'false',
};

export function pick(environment: Partial<Environment>, wanted: (name: string) => boolean): Environment {
  const picked: Environment = {};
  for (const [name, value] of Object.entries(environment))
    if (value !== undefined && wanted(name)) picked[name] = value;
  return picked;
}

/** The variables that a loop keeps from the shell that started or resumed it. */
export function ownerEnvironment(settings: Settings, grants: Grants): Environment {
  const keys = writtenAgents(settings).flatMap(({ agent }) => agent.apiKeyEnv ?? []);
  const ofAgents = writtenAgents(settings).flatMap(({ agent }) => variablesNamedIn(agent));
  const named = [...AGENT_VARIABLES, ...ofAgents, ...grantsOf(settings, grants).variables];
  return {
    ...pick(process.env, (name) => isPassedOn(name) || CONTAINER_VARIABLE.test(name) || named.includes(name)),
    // The key is redacted whatever its variable is called.
    ...(keys.length > 0 && { HANDOFF_SECRETS: keys.join(' ') }),
  };
}

/** The variables that any command gets, before grants. */
export function commandEnvironment(owner: Environment): Environment {
  return { PATH: '/usr/local/bin:/usr/bin:/bin', ...pick(owner, isPassedOn), ...UNATTENDED };
}

// Works out one sandbox's rules from the defaults, the owner's set-up and the grants, and fills its private home.

import { copyFileSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { findOnPath } from '../../home/tools.ts';
import { wordList } from '../../lists.ts';
import type { Grants, Settings } from '../../loop/schema/settings.ts';
import { writeFiles } from '../files/paths.ts';
import { isLoopbackName, parseDestination } from '../network/destinations.ts';
import type { Redirects } from './checkout.ts';
import { LOCATION_VARIABLES, PROXY_VARIABLE, pick } from './environment.ts';
import { asSeenBy, movedFolders, packagesFolder } from './fixed-paths.ts';
import { imageOf } from './image.ts';
import { preCommitCache } from './pre-commit.ts';
import { pythonFolder } from './python.ts';
import { readPackageSetup, withoutUrlLogins } from './registries.ts';

export type ShellOptions = {
  workspace: string;
  /** The loop's package cache. */
  cache: string;
  /** Where pip installs for this workspace alone. By default it is in the cache. */
  installs?: string;
  /** See fixed-paths.ts. */
  hasFixedPaths?: boolean;
  /** The root of the owner's repository. */
  checkout: string;
  /** Texts that are read in place of the checkout's files that name registries. */
  packageSettings?: Record<string, string> | undefined;
  /** From `ownerEnvironment`. Commands get only the allow-list and what is granted. */
  environment: Record<string, string>;
  sandbox: Settings['sandbox'];
  limits?: Settings['limits'];
  /** Grants from the owner's answers, in addition to those in the settings. */
  grants: Grants;
  /** The engine's folders that commands may read. */
  readable?: string[];
  /** The snapshots of sibling repositories, which are read-only too. */
  context?: string[];
};

const CCACHE = {
  CMAKE_C_COMPILER_LAUNCHER: 'ccache',
  CMAKE_CXX_COMPILER_LAUNCHER: 'ccache',
  // Its direct mode does not notice a new header that hides an old one.
  CCACHE_NODIRECT: '1',
};

export type Policy = ReturnType<typeof policyFor>;

export function homeOf({ environment }: Pick<ShellOptions, 'environment'>): string {
  const named = environment.HOME ?? homedir();
  return isAbsolute(named) && resolve(named) !== '/' ? resolve(named) : '/home/handoff';
}

export function policyFor(options: ShellOptions, grants: Grants[], temp: string, redirects: Redirects) {
  const { environment, workspace, checkout } = options;
  const home = homeOf(options);
  const setup = readPackageSetup(environment, home, checkout, options.packageSettings);

  const grantedHosts = grants.flatMap(({ hosts = [] }) => hosts).map(parseDestination);
  const hosts = [...setup.registries, ...grantedHosts];
  const localPorts = hosts.flatMap(({ host, port }) => (isLoopbackName(host) && port ? [port] : []));
  const ports = [...new Set([...grants.flatMap(({ ports = [] }) => ports), ...localPorts])];

  const packages = packagesFolder(options);
  mkdirSync(packages, { recursive: true });
  const python = pythonUserBase(pythonFolder(options), home);

  // A container cannot run what was installed for this machine.
  const inContainer = imageOf(options.sandbox) !== undefined;
  const preCommit = inContainer ? null : preCommitCache(environment, home, checkout);

  const isInherited = (name: string) => !LOCATION_VARIABLES.includes(name) && !PROXY_VARIABLE.test(name);
  const inherited = pick(redirects.env, isInherited);
  const scrubbed = Object.entries(inherited).map(([name, value]) => [name, withoutUrlLogins(value)]);
  const goFlags =
    environment.GOFLAGS ?? /^GOFLAGS=(.*)$/m.exec(setup.homeFiles['.config/go/env'] ?? '')?.[1] ?? '';
  const env: Record<string, string> = {
    ...Object.fromEntries(scrubbed),
    PYTHONUSERBASE: python,
    PATH: `${join(python, 'bin')}:${inherited.PATH}:${join(packages, 'go/bin')}`,
    // Go's read-only cache could not be removed with the loop.
    GOFLAGS: `${goFlags} -modcacherw`.trim(),
    ...(!inContainer && findOnPath('ccache', environment.PATH) && CCACHE),
    // Node's fetch ignores the proxy unless told, and some versions warn when told.
    ...(grantedHosts.length > 0 && { NODE_USE_ENV_PROXY: '1' }),
  };
  return {
    /** The owner's variables. Commands get `env`. */
    owner: environment,
    network: { hosts, ports, upstream: setup.upstream },
    paths: {
      home,
      checkout,
      workspace,
      temp,
      writable: [workspace, temp, packages, python, ...(redirects.venv ? [redirects.venv] : [])],
      readable: [
        redirects.folder,
        ...(options.readable ?? []),
        ...(options.context ?? []),
        ...(preCommit?.folders ?? []),
      ],
      /** As the owner wrote them. */
      granted: grants.flatMap(({ paths = [] }) => paths),
    },
    setup,
    preCommit,
    /** The part of the loop's cache that its workspaces share. */
    packages,
    env,
    moved: movedFolders(options),
    asSeen: asSeenBy(options),
  };
}

/** These caches are symlinked, because the variable that would move each also moves its settings. */
const LINKED_CACHES = wordList(`.cargo/registry .cargo/git .m2/repository .gradle/caches .gradle/wrapper`);
const NOT_PROXIED = ['localhost', '127.0.0.1', '::1', '0.0.0.0'];

/**
 * Fills the sandbox's home folder, which commands see as `seenAs`, and returns the variables that point programs to
 * it, the caches and the proxy. It is new each time, so that nothing which an agent leaves there (an .npmrc, a
 * .gitconfig) can affect a gate. Only the caches link to folders outside it.
 */
export function populateHome(policy: Policy, folder: string, seenAs: string, proxyPort: number) {
  const { setup } = policy;
  const packages = policy.asSeen(policy.packages);
  const proxy = `http://127.0.0.1:${proxyPort}`;
  const javaProxy = (scheme: string) =>
    `systemProp.${scheme}.proxyHost=127.0.0.1\nsystemProp.${scheme}.proxyPort=${proxyPort}\n`;
  const mavenProxy = `<proxy><host>127.0.0.1</host><port>${proxyPort}</port><nonProxyHosts>localhost|127.0.0.1</nonProxyHosts></proxy>`;
  writeFiles(folder, {
    ...setup.homeFiles,
    '.gitconfig': '[user]\nname = Handoff\nemail = handoff@localhost\n[safe]\ndirectory = *\n',
    // pyenv fails each `pip install` if it cannot rewrite its shims, which are read-only here.
    '.pyenv.d/exec/keep-shims.bash': 'pyenv-rehash() { :; }; export -f pyenv-rehash\n',
    '.config/pnpm/rc': `store-dir=${join(packages, 'pnpm')}\n`,
    '.m2/settings.xml': `<settings>${setup.mavenMirrors}<proxies>${mavenProxy}</proxies></settings>\n`,
    '.gradle/gradle.properties': javaProxy('http') + javaProxy('https'),
  });
  mkdirSync(join(folder, '.cargo'), { recursive: true });
  for (const name of LINKED_CACHES) {
    const cache = join(policy.packages, name.slice(1).replace('/', '-'));
    try {
      mkdirSync(cache);
    } catch {
      // It exists already. Commands can write here and may have put a symlink there, so it is not followed.
    }
    symlinkSync(policy.asSeen(cache), join(folder, name));
  }

  if (policy.preCommit) {
    mkdirSync(join(folder, '.pre-commit'));
    copyFileSync(policy.preCommit.index, join(folder, '.pre-commit/db.db'));
  }

  const proxies = ['http_proxy', 'https_proxy', 'all_proxy'].flatMap((name) => [name, name.toUpperCase()]);
  return {
    ...Object.fromEntries([...proxies, 'YARN_HTTP_PROXY', 'YARN_HTTPS_PROXY'].map((name) => [name, proxy])),
    no_proxy: NOT_PROXIED.join(),
    NO_PROXY: NOT_PROXIED.join(),
    HOME: seenAs,
    XDG_CONFIG_HOME: join(seenAs, '.config'),
    XDG_CACHE_HOME: packages,
    ...(policy.preCommit && { PRE_COMMIT_HOME: join(seenAs, '.pre-commit') }),
    CARGO_HOME: join(seenAs, '.cargo'),
    GRADLE_USER_HOME: join(seenAs, '.gradle'),
    MAVEN_OPTS: `-Duser.home=${seenAs}`,
    npm_config_cache: join(packages, 'npm'),
    YARN_GLOBAL_FOLDER: join(packages, 'yarn-global'),
    GOENV: join(seenAs, '.config/go/env'),
    GOPATH: join(packages, 'go'),
    GOCACHE: join(packages, 'go-build'),
    CCACHE_DIR: join(packages, 'ccache'),
    PYENV_HOOK_PATH: join(seenAs, '.pyenv.d'),
    // A virtual environment must last as long as the workspace that was set up.
    POETRY_VIRTUALENVS_IN_PROJECT: 'true',
    PIPENV_VENV_IN_PROJECT: '1',
    // The cache is another mount, so hard links cannot reach it.
    UV_LINK_MODE: 'copy',
    // Root cannot chown in the sandbox.
    TAR_OPTIONS: '--no-same-owner',
  };
}

/** Where `pip install` writes outside a virtual environment, since the interpreter's own folder is read-only. */
function pythonUserBase(base: string, home: string): string {
  const owners = join(home, '.local/lib');
  if (mkdirSync(base, { recursive: true }) && existsSync(owners)) {
    for (const python of readdirSync(owners).filter((name) => name.startsWith('python'))) {
      const path = `${python}/site-packages`;
      // As a site folder, so that the .pth files of editable installs are read.
      const line = `import site; site.addsitedir(${JSON.stringify(join(owners, path))})\n`;
      writeFiles(base, { [`lib/${path}/owner.pth`]: line });
    }
  }
  return base;
}

// The home folder that a sandbox gets in place of the owner's. It is new each time, so that nothing which an agent
// leaves there (an .npmrc, a .gitconfig) can affect a gate. Only the caches link to folders outside it.
import { existsSync, mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hashOf } from '../../home/hash.ts';
import type { Policy } from './policy.ts';

/** These caches are symlinked, because the variable that would move each also moves its settings. */
const LINKED_CACHES = [
  '.cargo/registry',
  '.cargo/git',
  '.m2/repository',
  '.gradle/caches',
  '.gradle/wrapper',
];
const NOT_PROXIED = ['localhost', '127.0.0.1', '::1', '0.0.0.0'];

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/**
 * Fills the home folder, which commands see as `seenAs`, and returns the variables that point programs to it,
 * the caches and the proxy.
 */
export function populateHome(policy: Policy, folder: string, seenAs: string, proxyPort: number) {
  const { packages } = policy;
  const files = policy.setup.homeFiles;
  const proxy = `http://127.0.0.1:${proxyPort}`;
  const javaProxy = (scheme: string) =>
    `systemProp.${scheme}.proxyHost=127.0.0.1\nsystemProp.${scheme}.proxyPort=${proxyPort}\n`;
  const mavenProxy = `<proxy><host>127.0.0.1</host><port>${proxyPort}</port><nonProxyHosts>localhost|127.0.0.1</nonProxyHosts></proxy>`;
  writeFiles(folder, {
    ...files,
    '.gitconfig': '[user]\nname = Handoff\nemail = handoff@localhost\n[safe]\ndirectory = *\n',
    // pyenv fails each `pip install` if it cannot rewrite its shims, which are read-only here.
    '.pyenv.d/exec/keep-shims.bash': 'pyenv-rehash() { :; }; export -f pyenv-rehash\n',
    '.config/pnpm/rc': `store-dir=${join(packages, 'pnpm')}\n`,
    '.m2/settings.xml': `<settings>${files['.m2/settings.xml'] ?? ''}<proxies>${mavenProxy}</proxies></settings>\n`,
    '.gradle/gradle.properties': javaProxy('http') + javaProxy('https'),
  });
  mkdirSync(join(folder, '.cargo'), { recursive: true });
  for (const name of LINKED_CACHES) {
    const cache = join(packages, name.slice(1).replace('/', '-'));
    try {
      mkdirSync(cache);
    } catch {
      // It exists already. Commands can write here and may have put a symlink there, so it is not followed.
    }
    symlinkSync(cache, join(folder, name));
  }

  const proxies = ['http_proxy', 'https_proxy', 'all_proxy'].flatMap((name) => [name, name.toUpperCase()]);
  return {
    ...Object.fromEntries([...proxies, 'YARN_HTTP_PROXY', 'YARN_HTTPS_PROXY'].map((name) => [name, proxy])),
    no_proxy: NOT_PROXIED.join(),
    NO_PROXY: NOT_PROXIED.join(),
    HOME: seenAs,
    XDG_CONFIG_HOME: join(seenAs, '.config'),
    XDG_CACHE_HOME: packages,
    CARGO_HOME: join(seenAs, '.cargo'),
    GRADLE_USER_HOME: join(seenAs, '.gradle'),
    MAVEN_OPTS: `-Duser.home=${seenAs}`,
    npm_config_cache: join(packages, 'npm'),
    YARN_GLOBAL_FOLDER: join(packages, 'yarn-global'),
    GOENV: join(seenAs, '.config/go/env'),
    GOPATH: join(packages, 'go'),
    GOCACHE: join(packages, 'go-build'),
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

/**
 * Where `pip install` writes outside a virtual environment, since the interpreter's own folder is read-only.
 * It belongs to one workspace, and a workspace made anew at the same path gets a new one.
 */
export function pythonUserBase(cache: string, workspace: string, home: string): string {
  const { ino, birthtimeMs } = statSync(workspace);
  const base = join(cache, 'python', hashOf(`${workspace} ${ino} ${birthtimeMs}`, 16));
  const owners = join(home, '.local/lib');
  if (mkdirSync(base, { recursive: true }) && existsSync(owners)) {
    for (const python of readdirSync(owners).filter((name) => name.startsWith('python'))) {
      writeFiles(base, {
        [`lib/${python}/site-packages/owner.pth`]: `${join(owners, python, 'site-packages')}\n`,
      });
    }
  }
  return base;
}

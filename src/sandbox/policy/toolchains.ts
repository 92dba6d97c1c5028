// Finds the folders that the owner's programs need, and no more: a `bin` on PATH does not open its whole parent.
import { existsSync, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { unlessUnreadable } from '../../home/files.ts';
import { isProgram } from '../../home/tools.ts';
import { isWithin, readIfThere, resolveLinks } from '../files/paths.ts';
import { TOOLCHAIN_VARIABLES } from './environment.ts';

/** Version managers, whose shims lead to programs that are not on PATH. */
const IN_HOME =
  `.nvm .config/nvm .volta .fnm .nodenv .bun/bin .bun/install/global .pyenv .rustup .sdkman .jenv .goenv sdk
  .rbenv .rvm .asdf .ghcup .opam .local/lib .local/pipx/venvs .local/pipx/shared .local/share/pipx .local/share/fnm
  .local/share/mise .local/share/uv/python .local/share/uv/tools .cache/ms-playwright .cache/puppeteer`.split(
    /\s+/,
  );

/** What marks a folder as one installation: a Python or conda environment, a JDK, Go, Node, Homebrew, Flutter. */
const INSTALLATION_MARKS = [
  'pyvenv.cfg',
  'conda-meta',
  'lib/modules',
  'pkg/tool',
  'include/node',
  'Cellar',
  'bin/internal',
];
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'share'];

/** Logins that people keep inside a toolchain's folder. */
export const LOGIN_FILES =
  `credentials credentials.toml .npmrc etc/npmrc pip.conf .condarc .netrc .pypirc .env
  .git-credentials`.split(/\s+/);

/** Windows drives under WSL: slow to list, and their programs would run outside the sandbox. */
const WINDOWS_DRIVE = /^\/mnt\/[a-z]\//;

function installationOf(folder: string, home: string): string[] {
  const modules = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
  if (modules) return [modules];
  const parent = dirname(folder);
  if (!/^(s?bin|condabin)$/.test(basename(folder))) return [folder];
  // In these, `share` holds the data of every application, logins included.
  if (parent === home || basename(parent) === '.local') return [folder, join(parent, 'lib')];
  if (!INSTALLATION_MARKS.some((mark) => existsSync(join(parent, mark)))) {
    return [folder, ...BESIDE_BIN.map((name) => join(parent, name))];
  }
  const interpreter = /^home *= *(\/.*)$/m.exec(readIfThere(join(parent, 'pyvenv.cfg')))?.[1];
  const base = interpreter
    ? [interpreter, join(dirname(interpreter), 'lib'), join(dirname(interpreter), 'include')]
    : [];
  return [folder, parent, ...base];
}

/** The symlinks in `folder` that lead to programs. */
function linkedPrograms(folder: string): string[] {
  const entries = unlessUnreadable(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  const links = entries.filter((entry) => entry.isSymbolicLink());
  return links.map(({ name }) => join(folder, name)).filter(isProgram);
}

/**
 * The paths returned need not exist. Nothing in `untrusted` is followed: a symlink that one command left there
 * must not expose more files to the next.
 */
export function findToolchains(
  environment: Record<string, string>,
  home: string,
  untrusted: string[],
): string[] {
  const listed = (name: string) =>
    (environment[name] ?? '')
      .split(delimiter)
      .filter((path) => isAbsolute(path) && !WINDOWS_DRIVE.test(path))
      .map((path) => resolve(path));
  const trusted = (path: string) => !untrusted.some((folder) => isWithin(folder, resolveLinks(path).path));

  const folders = [...new Set(listed('PATH'))].filter(trusted);
  const linked = folders.filter((folder) => !/^(\/usr)?\/s?bin$/.test(folder)).flatMap(linkedPrograms);
  const programs = [process.execPath, ...linked];
  const theirFolders = programs
    .map((program) => dirname(resolveLinks(program).path))
    .filter((folder) => /\/bin$|\/node_modules\//.test(folder) && trusted(folder));
  const installations = [
    ...new Set([...folders, ...folders.map((folder) => resolveLinks(folder).path), ...theirFolders]),
  ];
  return [
    ...IN_HOME.map((name) => join(home, name)),
    ...TOOLCHAIN_VARIABLES.flatMap(listed),
    ...installations.flatMap((folder) => installationOf(folder, home)),
    ...programs,
  ];
}

// Finds the folders that the owner's compilers, interpreters and other programs are installed in.

import { existsSync, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { unlessUnreadable } from '../../home/files.ts';
import { isProgram } from '../../home/tools.ts';
import { wordList } from '../../lists.ts';
import { isWithin, isWithinAny, readTextOrEmpty, realPathOf } from '../files/paths.ts';
import { type Environment, TOOLCHAIN_VARIABLES } from './environment.ts';

/** Version managers, whose shims lead to programs that are not on PATH. */
const IN_HOME = wordList(`.nvm .config/nvm .volta .fnm .nodenv .bun/bin .bun/install/global .pyenv .rustup
  .sdkman .jenv .goenv sdk .rbenv .rvm .asdf .ghcup .opam .local/lib .local/pipx/venvs .local/pipx/shared
  .local/share/pipx .local/share/fnm .local/share/mise .local/share/uv/python .local/share/uv/tools
  .cache/ms-playwright .cache/puppeteer`);

/** What marks a folder as one installation: a Python or conda environment, a JDK, Go, Node, Homebrew, Flutter. */
const INSTALLATION_MARKS = wordList(`pyvenv.cfg conda-meta lib/modules pkg/tool include/node Cellar
  bin/internal`);

const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'share'];

/** Logins that people keep inside a toolchain's folder. */
export const LOGIN_FILES = wordList(`credentials credentials.toml .npmrc etc/npmrc pip.conf .condarc .netrc
  .pypirc .env .git-credentials`);

/** Whether a path is in the checkout, and not in an environment that the owner installed there, such as `.venv`. */
export function isOwnersCode(
  places: { checkout: string; workspace: string; home: string },
  path: string,
): boolean {
  const { checkout, workspace, home } = places;
  if (!isWithin(checkout, path) || isWithin(workspace, path)) return false;
  const names = relative(checkout, path).split(sep).filter(Boolean);
  return !names.some((name, index) => {
    const folder = join(...names.slice(0, index + 1));
    const has = (mark: string) => existsSync(join(checkout, folder, mark));
    if (name === 'node_modules' || has('pyvenv.cfg') || has('conda-meta')) return true;
    // Tools are kept in folders such as .direnv and .tools. Any other untracked folder may hold a build of the code.
    const holdsTools =
      /^\.(?!(git|build)$)/.test(name) || INSTALLATION_MARKS.some(has) || isWithin(checkout, home);
    return holdsTools && !existsSync(join(workspace, folder));
  });
}

export const isSystemFolder = (folder: string): boolean => /^(\/usr)?\/s?bin$/.test(folder);

/** Windows drives under WSL: slow to list, and their programs would run outside the sandbox. */
const WINDOWS_DRIVE = /^\/mnt\/[a-z]\//;

function installationOf(folder: string, home: string): string[] {
  const modules = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
  if (modules) return [modules];
  const parent = dirname(folder);
  if (!/^(s?bin|condabin)$/.test(basename(folder))) return [folder];
  // In these, `share` holds the data of every application, logins included.
  if (parent === home || basename(parent) === '.local') return [folder, join(parent, 'lib')];
  const isInstallation = INSTALLATION_MARKS.some((mark) => existsSync(join(parent, mark)));
  if (!isInstallation) return [folder, ...BESIDE_BIN.map((name) => join(parent, name))];
  const python = /^home *= *(\/.*)$/m.exec(readTextOrEmpty(join(parent, 'pyvenv.cfg')))?.[1];
  if (!python) return [folder, parent];
  return [folder, parent, python, join(dirname(python), 'lib'), join(dirname(python), 'include')];
}

export function linksIn(folder: string): string[] {
  if (WINDOWS_DRIVE.test(folder)) return [];
  const entries = unlessUnreadable(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
}

/**
 * The folders that the owner's programs need, and no more: a `bin` on PATH does not open its whole parent. They need
 * not exist. Nothing in `untrusted` is followed: a symlink that one command left must not expose more to the next.
 */
export function findToolchains(environment: Environment, home: string, untrusted: string[]): string[] {
  const listed = (name: string) =>
    (environment[name] ?? '')
      .split(delimiter)
      .filter((path) => isAbsolute(path) && !WINDOWS_DRIVE.test(path))
      .map((path) => resolve(path));
  const trusted = (path: string) => !isWithinAny(untrusted, realPathOf(path));

  const folders = [...new Set(listed('PATH'))].filter(trusted);
  const linked = folders.filter((folder) => !isSystemFolder(folder)).flatMap(linksIn);
  const programs = [process.execPath, ...linked.filter(isProgram)];
  const theirFolders = programs.map((program) => dirname(realPathOf(program)));
  const installed = theirFolders.filter((one) => /\/bin$|\/node_modules\//.test(one) && trusted(one));
  const installations = [...new Set([...folders, ...folders.map(realPathOf), ...installed])];
  return [
    ...IN_HOME.map((name) => join(home, name)),
    ...TOOLCHAIN_VARIABLES.flatMap(listed),
    ...installations.flatMap((folder) => installationOf(folder, home)),
    ...programs,
  ];
}

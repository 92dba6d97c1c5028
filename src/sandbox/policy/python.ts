// Makes the owner's Python environment import the workspace's code, and gives set-up a place to install into.

import fs from 'node:fs';
import { basename, delimiter, dirname, join, relative, resolve } from 'node:path';
import { unlessUnreadable } from '../../home/files.ts';
import { hashOf } from '../../home/hash.ts';
import { findOnPath } from '../../home/tools.ts';
import { shellQuote } from '../../text.ts';
import { isWithin, readTextOrEmpty, realPathOf, shebangOf, writeFiles } from '../files/paths.ts';
import type { Environment } from './environment.ts';
import { asSeenBy, installsFolder } from './fixed-paths.ts';
import type { ShellOptions } from './policy.ts';
import { importHook } from './python-hook.ts';

/** A folder that belongs to the workspace. */
export const pythonFolder = (options: ShellOptions, purpose = ''): string =>
  join(installsFolder(options), hashOf(purpose, 16));

/** `venv` is the workspace's own virtual environment, which commands must be able to write to. */
export function redirectPython(options: ShellOptions, env: Environment, folder: string) {
  const asSeen = asSeenBy(options);
  const hook = importHook(options.checkout, asSeen(options.workspace));
  writeFiles(folder, { 'python/sitecustomize.py': hook });
  const redirected: Environment = {
    PYTHONPATH: [join(folder, 'python'), ...(env.PYTHONPATH ? [env.PYTHONPATH] : [])].join(delimiter),
  };
  const path = options.environment.PATH ?? '';
  const python = findOnPath('python3', path);
  const prefix = dirname(dirname(python ?? '/'));
  const config = readTextOrEmpty(join(prefix, 'pyvenv.cfg'));
  const unconfined = options.sandbox === 'none';
  // In a sandbox a conda environment is read-only, so pip installs into the user base by itself.
  const needsLayer = config || (unconfined && fs.existsSync(join(prefix, 'conda-meta')));
  const libraries = needsLayer ? (unlessUnreadable(() => fs.readdirSync(join(prefix, 'lib'))) ?? []) : [];
  const site = libraries
    .map((name) => join(prefix, 'lib', name, 'site-packages'))
    .find((one) => fs.existsSync(one) && !fs.lstatSync(dirname(one)).isSymbolicLink());
  if (!python || !site) return { env: redirected };

  const venv = pythonFolder(options, prefix + config);
  // Made only once: after that commands can write there, and may have left links.
  if (!fs.existsSync(venv)) {
    const { checkout, workspace } = options;
    // Set-up may make the same environment in the workspace, with a dependency that the owner's lacks.
    const sites = [site, ...(isWithin(checkout, site) ? [join(workspace, relative(checkout, site))] : [])];
    const added = sites.map((one) => `site.addsitedir(${JSON.stringify(asSeen(one))})`).join('; ');
    fs.mkdirSync(dirname(venv), { recursive: true });
    const draft = fs.mkdtempSync(`${venv}-`);
    writeFiles(draft, {
      'pyvenv.cfg': config || `home = ${dirname(python)}\ninclude-system-site-packages = false\n`,
      [join(relative(prefix, site), 'handoff_workspace.py')]: hook,
      // The hook is loaded here too, for a command that sets its own PYTHONPATH.
      [join(relative(prefix, site), 'zz-handoff.pth')]: `import site; ${added}; import handoff_workspace\n`,
    });
    copyPrograms(dirname(python), draft, asSeen(venv));
    fs.renameSync(draft, venv);
  }
  const entries = (env.PATH ?? '').split(delimiter);
  const owners = entries.findIndex((entry) => resolve(entry) === dirname(python));
  entries.splice(Math.max(owners, 0), 0, join(venv, 'bin'));
  Object.assign(redirected, { PATH: entries.join(delimiter), VIRTUAL_ENV: venv });
  // Python would write bytecode beside the owner's packages.
  if (unconfined) redirected.PYTHONPYCACHEPREFIX = join(venv, 'bytecode');
  return { env: redirected, venv };
}

/** pip starts a script with `sh` if the interpreter's path is long or has a space. */
const LAUNCHER = /^#!(\/bin\/sh\n'''exec' .*python.*\n' '''|\/.*\/python[\d.]*( -\w+)?)\n/;

/** A script names its interpreter, so each is copied with the new environment's. Other programs are linked. */
function copyPrograms(bin: string, draft: string, venv: string): void {
  const launcher = `#!/bin/sh\n'''exec' ${shellQuote(join(venv, 'bin/python3'))} "$0" "$@"\n' '''\n`;
  fs.mkdirSync(join(draft, 'bin'));
  for (const entry of fs.readdirSync(bin, { withFileTypes: true })) {
    const [source, copy] = [join(bin, entry.name), join(draft, 'bin', entry.name)];
    const isInterpreter = /^(python|pypy)[\d.]*t?$/.test(basename(source));
    const script = entry.isFile() && shebangOf(source) ? readTextOrEmpty(source) : '';
    if (LAUNCHER.test(script))
      fs.writeFileSync(
        copy,
        script.replace(LAUNCHER, () => launcher),
        { mode: 0o755 },
      );
    else if (isInterpreter) fs.symlinkSync(realPathOf(source), copy);
    else if (entry.isFile() && !/^activate/i.test(entry.name)) fs.symlinkSync(source, copy);
  }
  writeFiles(draft, { 'bin/activate': '# This environment is active already.\n' });
}

// Points the owner's variables and linked programs at the workspace, wherever they lead into the checkout. Otherwise a
// gate would test the owner's copy of the code. It needs no mount, so it holds in every sandbox, and with none.

import {
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { unlessUnreadable } from '../../home/files.ts';
import { isProgram } from '../../home/tools.ts';
import { grantsOf } from '../../loop/state/permissions.ts';
import { shellQuote } from '../../text.ts';
import { isWithin, isWithinAny, realPathOf, shebangOf } from '../files/paths.ts';
import { CERTIFICATE_VARIABLES, commandEnvironment, type Environment } from './environment.ts';
import { imageOf } from './image.ts';
import { grantedMounts } from './mounts.ts';
import type { ShellOptions } from './policy.ts';
import { redirectPython } from './python.ts';
import { isOwnersCode, isSystemFolder, linksIn } from './toolchains.ts';

const SEARCH_PATH = /PATH$|^(PERL5|RUBY)LIB$/;

export type Redirects = ReturnType<typeof redirectCheckout>;

/** `folder` is new. Commands must be able to read it. */
export function redirectCheckout(options: ShellOptions, home: string, folder: string) {
  const { workspace, sandbox } = options;
  const checkout = realPathOf(options.checkout);
  const places = { checkout, workspace, home };
  const grants = grantsOf(options, options.grants).paths;
  const granted = grantedMounts({ granted: grants, home, checkout }).map(({ path }) => realPathOf(path));
  const inWorkspace = (path: string) => join(workspace, relative(checkout, path));
  /** Follows links only as far as the checkout, since the workspace has its own version of those inside it. */
  const located = (path: string) => (isWithin(checkout, resolve(path)) ? resolve(path) : realPathOf(path));
  const isCode = (path: string) => isOwnersCode(places, path);
  /** The native call is much faster, and /usr/bin alone has hundreds of links. */
  const leadsToCode = (link: string) => isCode(unlessUnreadable(() => realpathSync.native(link)) ?? sep);
  let made = 0;
  mkdirSync(folder);

  /** A folder that goes ahead of `source`, with the workspace's version of each link there that leads to the code. */
  function shimsFor(name: string, source: string): string[] {
    const isListed = name === 'PATH' ? sandbox === 'none' || !isSystemFolder(source) : name === 'NODE_PATH';
    if (!isListed || imageOf(sandbox)) return [];
    const leading =
      name === 'PATH'
        ? linksIn(source).filter(leadsToCode).filter(isProgram)
        : packagesIn(source).filter((link) => isCode(realPathOf(link)));
    const shims = join(folder, String(made++));
    for (const link of leading) {
      const [shim, target] = [join(shims, relative(source, link)), inWorkspace(realPathOf(link))];
      mkdirSync(dirname(shim), { recursive: true });
      if (name === 'PATH') writeFileSync(shim, shimScript(target, shebangOf(link)), { mode: 0o755 });
      else symlinkSync(target, shim);
    }
    return leading.length > 0 ? [shims] : [];
  }

  function searchEntry(name: string, entry: string): string[] {
    if (!isAbsolute(entry)) return [entry];
    const path = located(entry);
    if (isCode(path)) return [inWorkspace(path), ...(isWithinAny(granted, path) ? [entry] : [])];
    // What set-up installs in the workspace comes before what the owner installed.
    const isModules = isWithin(checkout, path) && path.split(sep).includes('node_modules');
    return [...(isModules ? [inWorkspace(path)] : []), ...shimsFor(name, entry), entry];
  }

  function variable(name: string, value: string): string {
    if (name === 'HOME' || CERTIFICATE_VARIABLES.includes(name)) return value;
    if (SEARCH_PATH.test(name) && value.includes(delimiter)) return searchPath(name, value);
    const moves = (path: string) => isCode(path) && !isWithinAny(granted, path);
    if (isAbsolute(value)) {
      const path = located(value);
      // An untracked file, such as a key, has no other version.
      const isUntracked = unlessUnreadable(() => statSync(path).isFile()) && !existsSync(inWorkspace(path));
      if (isUntracked) return value;
      if (moves(path)) return inWorkspace(path);
    }
    // A path inside a longer value, such as -I/path or sqlite:///path.
    const [first, ...rest] = value.split(checkout);
    const rejoined = rest.map((after, index) => {
      const inside = /^(\/[^\s:;,'"]*|(?=$|[\s:;,'"]))/.exec(after)?.[0];
      const startsPath = /(^|[\s:;,='"/@]|-[A-Za-z]+)$/.test((index ? rest[index - 1] : first) ?? '');
      return (startsPath && inside !== undefined && moves(checkout + inside) ? workspace : checkout) + after;
    });
    return first + rejoined.join('');
  }

  const searchPath = (name: string, value: string) =>
    value
      .split(delimiter)
      .flatMap((entry) => searchEntry(name, entry))
      .join(delimiter);

  const env: Environment = {};
  for (const [name, value] of Object.entries(commandEnvironment(options.environment)))
    env[name] = SEARCH_PATH.test(name) ? searchPath(name, value) : variable(name, value);
  const python = imageOf(sandbox)
    ? { env: {}, venv: undefined }
    : redirectPython({ ...options, checkout }, env, folder);
  return { folder, variable, ...python, env: { ...env, ...python.env } };
}

/** A script, because a shell skips a dangling link and would run the owner's copy. `npm link` sets the execute bit itself. */
const shimScript = (target: string, interpreter: string) =>
  `#!/bin/sh\n[ -x ${shellQuote(target)} ] && exec ${shellQuote(target)} "$@"\nexec ${interpreter.split(/\s+/).filter(Boolean).map(shellQuote).join(' ')} ${shellQuote(target)} "$@"\n`;

function packagesIn(folder: string): string[] {
  const names = unlessUnreadable(() => readdirSync(folder)) ?? [];
  return names.flatMap((name) =>
    name.startsWith('@') ? packagesIn(join(folder, name)) : join(folder, name),
  );
}

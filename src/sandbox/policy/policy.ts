// Works out one sandbox's rules from the defaults, the owner's set-up and the grants.
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import type { Grants, Settings } from '../../loop/schema/settings.ts';
import { resolveLinks } from '../files/paths.ts';
import { isLoopbackName, type Network, parseDestination } from '../network/destinations.ts';
import { commandEnvironment, LOCATION_VARIABLES, PROXY_VARIABLE, pick } from './environment.ts';
import type { SandboxPaths } from './mounts.ts';
import { pythonUserBase } from './private-home.ts';
import { type PackageSetup, readPackageSetup, withoutUrlLogins } from './registries.ts';

export type ShellOptions = {
  workspace: string;
  /** The loop's package cache. */
  cache: string;
  /** The root of the owner's repository. */
  checkout: string;
  /** From `ownerEnvironment`. Commands get only the allow-list and what is granted. */
  environment: Record<string, string>;
  sandbox: Settings['sandbox'];
  /** Grants from the owner's answers, in addition to those in the settings. */
  grants: Grants;
  /** The engine's folders that commands may read. */
  readable?: string[];
  /** The snapshots of sibling repositories, which are read-only too. */
  context?: string[];
};

export type Policy = {
  network: Network;
  paths: SandboxPaths;
  setup: PackageSetup;
  /** The part of the loop's cache that its workspaces share. */
  packages: string;
  env: Record<string, string>;
};

export function policyFor(options: ShellOptions, grants: Grants[], temp: string): Policy {
  const { environment, workspace, checkout } = options;
  const named = environment.HOME ?? homedir();
  const home = isAbsolute(named) && resolve(named) !== '/' ? resolve(named) : '/home/handoff';
  const setup = readPackageSetup(environment, home, checkout);

  const grantedHosts = grants.flatMap(({ hosts = [] }) => hosts).map(parseDestination);
  const hosts = [...setup.registries, ...grantedHosts];
  const localPorts = hosts.flatMap(({ host, port }) => (isLoopbackName(host) && port ? [port] : []));
  const ports = [...new Set([...grants.flatMap(({ ports = [] }) => ports), ...localPorts])];

  const cache = resolveLinks(resolve(options.cache)).path;
  const packages = join(cache, 'packages');
  mkdirSync(packages, { recursive: true });
  const python = pythonUserBase(cache, workspace, home);

  const inherited = pick(
    commandEnvironment(environment),
    (name) => !LOCATION_VARIABLES.includes(name) && !PROXY_VARIABLE.test(name),
  );
  const goFlags =
    environment.GOFLAGS ?? /^GOFLAGS=(.*)$/m.exec(setup.homeFiles['.config/go/env'] ?? '')?.[1] ?? '';
  return {
    network: { hosts, ports, upstream: setup.upstream },
    paths: {
      home,
      checkout,
      writable: [workspace, temp, packages, python],
      readable: [...(options.readable ?? []), ...(options.context ?? [])],
      granted: grants.flatMap(({ paths = [] }) => paths),
    },
    setup,
    packages,
    env: {
      ...Object.fromEntries(
        Object.entries(inherited).map(([name, value]) => [name, withoutUrlLogins(value)]),
      ),
      PYTHONUSERBASE: python,
      PATH: `${join(python, 'bin')}:${inherited.PATH}:${join(packages, 'go/bin')}`,
      // Go's read-only cache could not be removed with the loop.
      GOFLAGS: `${goFlags} -modcacherw`.trim(),
      // Node's fetch ignores the proxy unless told, and some versions warn when told.
      ...(grantedHosts.length > 0 && { NODE_USE_ENV_PROXY: '1' }),
    },
  };
}

// How the owner's package managers are set up: their registries, certificates and proxy, without their logins.

import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { wordList } from '../../lists.ts';
import { readTextOrEmpty } from '../files/paths.ts';
import { bareHost, type Destination, isLoopbackName, type Network, portOf } from '../network/destinations.ts';
import { CERTIFICATE_VARIABLES, type Environment, pick, REGISTRY_VARIABLE } from './environment.ts';

const PUBLIC_REGISTRIES = wordList(`registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com nodejs.org jsr.io
  npm.jsr.io pypi.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com proxy.golang.org
  sum.golang.org crates.io index.crates.io static.crates.io repo.maven.apache.org repo1.maven.org
  plugins.gradle.org plugins-artifacts.gradle.org rubygems.org index.rubygems.org api.nuget.org repo.hex.pm
  pub.dev`);

/** Go's proxy redirects large modules here. Anyone can own a bucket, so only Go projects get it. */
const GO_DOWNLOADS = 'storage.googleapis.com';

const MACHINE_FILES = wordList(`/etc/pip.conf /etc/npmrc /usr/etc/npmrc /usr/local/etc/npmrc
  /etc/uv/uv.toml`);
const PROJECT_FILES = ['.npmrc', '.yarnrc', '.yarnrc.yml', 'bunfig.toml', 'uv.toml', '.cargo/config.toml'];
const PYTHON_PROJECT_FILES = ['pyproject.toml', 'requirements.txt', 'Pipfile'];
export const REGISTRY_FILES = [...PROJECT_FILES, ...PYTHON_PROJECT_FILES];

const LOGIN_LINE =
  /(_auth|authident|token|password|secret|username|\bkey|keyfile|client.cert|GOAUTH)["']?\s*[=:\s]/i;
const PROXY_LINE = /^\s*(?:https?[-_]?)?proxy\s*[=:\s]\s*["']?([^\s"']*)/im;
const LOCATION_LINE =
  /^\s*(cache(.?dir|.?folder)?|store.?dir|prefix|target-dir|rustc-wrapper|GO(MOD)?CACHE|GOPATH|GOBIN)\s*[=:\s]/i;
const CERTIFICATE_LINE =
  /^\s*(?:cafile|cert|cainfo|ssl_verify|(?:https)?caFilePath)\s*[=:\s]\s*["']?(\/[^\n"']+)/gim;
const URLS = /https?:\/\/[^\s"'<>,|]+/g;

export const withoutUrlLogins = (text: string): string => text.replace(/:\/\/[^\s/]*@/g, '://');

/** Drops comments, logins, proxies and cache locations, with the lines that continue them. */
function scrub(text: string): string {
  let droppedIndent = Infinity;
  const lines = withoutUrlLogins(text).split('\n');
  const kept = lines.filter((line) => {
    const indent = line.search(/\S/);
    if (/^\s*[#;]/.test(line) || indent > droppedIndent) return false;
    const drop = [LOGIN_LINE, PROXY_LINE, LOCATION_LINE].some((pattern) => pattern.test(line));
    droppedIndent = drop ? indent : Infinity;
    return !drop;
  });
  return kept.join('\n');
}

const scrubAll = (files: (readonly [name: string, text: string])[]) =>
  Object.fromEntries(files.map(([name, text]) => [name, scrub(text)]));

const mayHoldLogins = (text: string) =>
  LOGIN_LINE.test(text) || PROXY_LINE.test(text) || withoutUrlLogins(text) !== text;

function destinationsIn(text: string): Destination[] {
  const urls = (text.match(URLS) ?? []).filter((url) => URL.canParse(url)).map((url) => new URL(url));
  const destinations = urls.map((url) => ({ host: bareHost(url.hostname), port: portOf(url) }));
  return destinations.filter(({ host }) => !host.includes('*'));
}

function upstreamOf(environment: Environment, configured: string | undefined): Network['upstream'] {
  const variable = (name: string) => environment[name] || environment[name.toUpperCase()];
  const proxyFor = (scheme: string) => {
    const text = variable(`${scheme}_proxy`) || variable('all_proxy') || configured || '';
    const url = text.includes('://') ? text : `http://${text}`;
    return /^https?:\/\/(?!(null|false)$)/.test(url) && URL.canParse(url) ? new URL(url) : null;
  };
  const exempt = variable('no_proxy')?.match(/[^\s,]+/g) ?? [];
  const except = exempt.map((name) => name.toLowerCase().replace(/^\*?\.|:\d+$/g, ''));
  return { http: proxyFor('http'), https: proxyFor('https'), except };
}

function readHomeFiles(environment: Environment, home: string): Record<string, string> {
  const config = environment.XDG_CONFIG_HOME || join(home, '.config');
  const native = process.platform === 'darwin' ? join(home, 'Library/Application Support') : config;
  const cargo = environment.CARGO_HOME || join(home, '.cargo');
  const npmrc = environment.npm_config_userconfig || environment.NPM_CONFIG_USERCONFIG;
  const pipConfigs = [native, config].map((folder) => join(folder, 'pip/pip.conf'));
  const fixed = ['.yarnrc', '.yarnrc.yml', '.bunfig.toml', '.condarc', '.pip/pip.conf'];
  const sources = {
    '.npmrc': [npmrc || join(home, '.npmrc')],
    ...Object.fromEntries(fixed.map((name) => [name, [join(home, name)]])),
    '.config/pip/pip.conf': [environment.PIP_CONFIG_FILE ?? '', ...pipConfigs],
    '.config/uv/uv.toml': [join(config, 'uv/uv.toml')],
    '.config/go/env': [environment.GOENV || join(native, 'go/env')],
    '.cargo/config.toml': [join(cargo, 'config.toml'), join(cargo, 'config')],
    // Version managers choose a toolchain by these.
    '.tool-versions': [join(home, '.tool-versions')],
    '.config/mise/config.toml': [join(config, 'mise/config.toml')],
  };
  const texts = Object.entries(sources).map(([name, paths]) => [
    name,
    paths.map(readTextOrEmpty).find(Boolean),
  ]);
  return Object.fromEntries(texts.filter(([, text]) => text));
}

export function readPackageSetup(
  environment: Environment,
  home: string,
  checkout: string,
  inPlace: Record<string, string> = {},
) {
  const inHome = Object.entries(readHomeFiles(environment, home));
  const onMachine = MACHINE_FILES.map((path) => [path, readTextOrEmpty(path)] as const);
  const texts = [...inHome, ...onMachine].map(([, text]) => text);
  const maven = readTextOrEmpty(join(home, '.m2/settings.xml')).replace(/<!--.*?-->/gs, '');
  const mirrors = withoutUrlLogins(/<mirrors>.*<\/mirrors>/s.exec(maven)?.[0] ?? '');
  const variables = Object.values(pick(environment, (name) => REGISTRY_VARIABLE.test(name)));

  const inCheckout = (name: string) => scrub(inPlace[name] ?? readTextOrEmpty(join(checkout, name)));
  const indexesIn = (name: string) => inCheckout(name).match(/^.*(index-url|\/simple\b).*$/gm) ?? [];
  const project = [...PROJECT_FILES.map(inCheckout), ...PYTHON_PROJECT_FILES.flatMap(indexesIn)];
  const inVariables = CERTIFICATE_VARIABLES.map((name) => environment[name] ?? '');
  const inFiles = [...texts.join('\n').matchAll(CERTIFICATE_LINE)].map(([, path = '']) => path.trim());
  const publicHosts = [...PUBLIC_REGISTRIES, ...(existsSync(join(checkout, 'go.mod')) ? [GO_DOWNLOADS] : [])];
  return {
    registries: [
      ...publicHosts.map((host) => ({ host, port: 443 })),
      ...destinationsIn([...texts.map(scrub), ...variables, mirrors].join('\n')),
      // A repository's files may have been written by anyone, so they open no local port.
      ...destinationsIn(project.join('\n')).filter(({ host }) => !isLoopbackName(host)),
    ],
    upstream: upstreamOf(environment, PROXY_LINE.exec(texts.join('\n'))?.[1]),
    certificates: [...inVariables, ...inFiles].filter(isAbsolute),
    /** Settings files with no logins in them, by their path in a home folder. */
    homeFiles: scrubAll(inHome),
    mavenMirrors: mirrors,
    /** The same for the machine's settings files that had logins, by their absolute path. */
    machineFiles: scrubAll(onMachine.filter(([, text]) => mayHoldLogins(text))),
  };
}

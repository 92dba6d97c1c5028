// How this machine reaches a pool's remote: by its own URL and credentials, which no message may show.

import { resolve } from 'node:path';
import { unescape as decoded } from 'node:querystring';
import { UserError } from '../errors.ts';
import { GitError, nulFields, ownerGit } from '../repo/git/run.ts';

/** `url` is this machine's way to reach it, and may hold a password. `key` is the same on every machine. */
export type Remote = { url: string; key: string };

/** `gitDir` is the repository that fetches or pushes, and `ownerGitDir` the clone whose settings apply. */
export type RemoteAccess = { remote: Remote; gitDir?: string; ownerGitDir?: string };

/** A first fetch can take long, but a connection that has died must not hold up a loop for ever. */
const TIMEOUT_MS = 30 * 60_000;

/** Scheme, user, password, host, port and path. People paste passwords with a "/" or an "@" in them. */
const FULL_URL = /^([\w+]+:\/\/)(?:([^/:]*)(?::(?!\d+\/)(.*))?@)?(\[[^\]]*\]|[^/:]*)(:\d+)?(\/.*)$/;
const SCP_URL = /^(?:[^/@]*@)?([^/:]+):(.*)$/;

/** git@github.com:Acme/app.git and https://token@github.com/acme/app are both github.com/acme/app. */
export function remoteAt(url: string, from: string): Remote {
  const [full, short] = [FULL_URL.exec(url), SCP_URL.exec(url)];
  const [host, path = url] = full ? [full[4], full[6]] : [short?.[1], short?.[2]];
  const bare = (name: string) => name.replace(/\/*(\.git)?\/*$/, '');
  if (host) return { url, key: bare(`${host}/${path.replace(/^\/+/, '')}`).toLowerCase() };
  return { url: resolve(from, path), key: bare(resolve(from, path)) };
}

/** The checkout's remote with this name. */
export async function findRemote(checkout: string, name: string): Promise<Remote> {
  const { text } = await ownerGit(checkout, ['remote', 'get-url', '--push', '--', name], { okCodes: [2] });
  if (text) return remoteAt(text, checkout);
  const advice = '"git remote" lists them.';
  throw new UserError(`handoff.yaml: remote must name one of this repository's remotes. ${advice}`);
}

/** The remote could not be reached, so a later try may succeed. */
export class RemoteUnreachable extends GitError {}
export class RemoteTimeout extends RemoteUnreachable {}

const CONNECTION_FAILED = /unable to access|Could not read from remote|RPC failed|hung up/;

/** Runs git with a remote named "shared". Settings are passed in variables, so that `ps` does not show them. */
export async function remoteGit(access: RemoteAccess, args: string[], timeoutMs = TIMEOUT_MS) {
  const login = loginAt(access.remote.url);
  const settings = [...(await settingsFor(access)), ...login.settings].map((entry, index) => {
    // In git's config, a key with no value is true, whereas an empty value is false.
    const [key, ...value] = entry.split('\n');
    return { key, variable: `HANDOFF_GIT_${index}`, value: value.length > 0 ? value.join('\n') : 'true' };
  });
  const env = {
    ...Object.fromEntries(settings.map(({ variable, value }) => [variable, value])),
    ...login.env,
    ...(access.gitDir && { GIT_DIR: access.gitDir }),
    GIT_TERMINAL_PROMPT: '0',
  };
  const named = settings.map(({ key, variable }) => `--config-env=${key}=${variable}`);
  const startedAt = performance.now();
  return ownerGit('/', [...named, ...args], { env, timeoutMs }).catch((error) => {
    if (!(error instanceof GitError)) throw error;
    const command = [args.find((word) => /^(fetch|push|ls-remote)$/.test(word)) ?? '', access.remote.key];
    if (performance.now() - startedAt >= timeoutMs)
      throw new RemoteTimeout(command, `It did not answer in ${timeoutMs / 1000} s.`);
    // Git's password prompt includes the user name, which is often a token.
    const reason = error.reason.replace(/:\/\/\S*@/g, '://');
    if (CONNECTION_FAILED.test(reason)) throw new RemoteUnreachable(command, reason);
    throw new GitError(command, reason);
  });
}

/** Passes a URL's password through a variable. Git would put it in a helper's arguments and in any credential store. */
function loginAt(url: string): { settings: string[]; env?: Record<string, string> } {
  const [, scheme = '', user = '', password, host, port = '', path] = FULL_URL.exec(url) ?? [];
  if (password === undefined || !/^https?:/.test(scheme)) return { settings: [`remote.shared.url\n${url}`] };
  const site = `${scheme}${host}${port}`;
  return {
    settings: [
      `remote.shared.url\n${site}${path}`,
      `credential.${site}.helper\n`,
      `credential.${site}.helper\n!printf '%s\\n' "$HANDOFF_GIT_LOGIN"; :`,
    ],
    env: { HANDOFF_GIT_LOGIN: `username=${decoded(user)}\npassword=${decoded(password)}` },
  };
}

/** Each setting is a key, a line break and a value. */
async function settingsFor({ remote, ownerGitDir }: RemoteAccess): Promise<string[]> {
  const unlessStalled = ['http.lowSpeedLimit\n1', 'http.lowSpeedTime\n60'];
  if (remote.url.startsWith('/') || (!ownerGitDir && /^https?:/.test(remote.url))) return unlessStalled;
  const [general, inClone] = await Promise.all([settingsIn('/'), ownerGitDir ? settingsIn(ownerGitDir) : []]);
  const hasOwnSsh = process.env.GIT_SSH || general.some((entry) => entry.startsWith('core.sshcommand'));
  return [
    ...unlessStalled,
    ...(hasOwnSsh ? [] : ['core.sshCommand\nssh -o ConnectTimeout=60 -o ServerAliveInterval=20']),
    // The clone's own settings, including those from an includeIf. Git reads the global ones itself.
    ...inClone.filter((entry) => !general.includes(entry)),
  ];
}

async function settingsIn(folder: string): Promise<string[]> {
  const asked = ['config', '-z', '--get-regexp', '^((credential|http|ssh|url)\\.|core\\.sshcommand)'];
  return nulFields((await ownerGit(folder, asked).catch(() => null))?.text ?? '');
}

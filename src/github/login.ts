// What gh and git need of the owner's shell, to act for a loop in the background. It is kept in a private file of its
// own, apart from the variables from which an agent's are drawn.
import { rm } from 'node:fs/promises';
import { UserError } from '../errors.ts';
import { FORMAT } from '../format.ts';
import { readDerived, writeJson } from '../home/files.ts';
import type { Environment } from '../home/loop-files.ts';
import { loopPaths } from '../home/paths.ts';
import { CERTIFICATE_VARIABLES, PROXY_VARIABLE, pick } from '../sandbox/policy/environment.ts';

const LOGIN_VARIABLE =
  /^(PATH|HOME|(GH|GITHUB)_(ENTERPRISE_)?TOKEN|GH_(HOST|REPO|CONFIG_DIR)|XDG_(CONFIG_HOME|RUNTIME_DIR)|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK|GIT_SSH(_COMMAND)?|GIT_CONFIG_GLOBAL)$/;

const isNeeded = (name: string) =>
  LOGIN_VARIABLE.test(name) || PROXY_VARIABLE.test(name) || CERTIFICATE_VARIABLES.includes(name);

export const storeLogin = (loopId: string): Promise<void> =>
  writeJson(loopPaths(loopId).githubLogin, { version: FORMAT, variables: pick(process.env, isNeeded) });

/** `cure` says how to store it again. */
export async function storedLogin(loopId: string, cure: string): Promise<Environment> {
  const stored = await readDerived<{ variables?: Environment }>(loopPaths(loopId).githubLogin);
  if (!stored?.variables) throw new UserError(`The loop has no login for GitHub. ${cure}`);
  return stored.variables;
}

export const forgetLogin = (loopId: string): Promise<void> =>
  rm(loopPaths(loopId).githubLogin, { force: true });

// What the sandbox opens to an agent's own process, and to no other: only what the owner's settings name.
import { statSync } from 'node:fs';
import { basename, isAbsolute } from 'node:path';
import { isLoopback } from '../loop/loopback.ts';
import type { AgentSettings, Grants } from '../loop/settings.ts';

const INTERPRETER = /^(sh|bash|zsh|node|deno|bun|python[\d.]*|ruby|perl)$/;

/** The file that the command runs, where it is given by its full path. */
function programFile(command: string): string[] {
  const words = command.match(/'[^']*'|"[^"]*"|[^\s;&|]+/g) ?? [];
  const [first = '', second = ''] = words.map((word) => word.replace(/^['"]|['"]$/g, ''));
  const path = INTERPRETER.test(basename(first)) ? second : first;
  return isAbsolute(path) && statSync(path, { throwIfNoEntry: false })?.isFile() ? [`${path}:ro`] : [];
}

export function programGrants({ apiKeyEnv, baseUrl, command = '' }: AgentSettings): Grants {
  const own = { variables: apiKeyEnv ? [apiKeyEnv] : [], paths: programFile(command) };
  if (!baseUrl) return own;
  const { hostname, port, protocol } = new URL(baseUrl);
  if (!isLoopback(baseUrl)) return { ...own, hosts: [hostname] };
  return { ...own, ports: [Number(port || (protocol === 'https:' ? 443 : 80))] };
}

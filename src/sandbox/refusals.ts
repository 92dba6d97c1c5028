// Reads from a command's output what the sandbox probably blocked, so that the model asks for a grant and stops retrying.

import { relative } from 'node:path';
import { isWithinAny } from './files/paths.ts';
import { ASK_FOR_GRANT, refusedPort } from './network/destinations.ts';

const READ_ONLY = `The sandbox lets commands write only to the workspace and $TMPDIR, so install packages into the workspace. For another place, ask the owner to grant the path.`;

const NO_DIRECT_ROUTE = `The sandbox has no DNS and no direct route out. Programs reach allowed hosts only through $HTTPS_PROXY. For another host, ask the owner to grant it.`;

const hiddenPath = (path: string) =>
  `The sandbox hides the owner's files, so ${path} may exist outside it. ${ASK_FOR_GRANT} the path.`;

/** The folders that a sandbox hides, those within them that it shows, and the ports that it forwards. */
type View = { hidden: string[]; shown: string[]; ports: number[] };

/**
 * The kernel reports no refusal; a command only sees a missing file or a dead port. These are the likely causes,
 * read from a failed command's output. They are advice, and decide nothing.
 */
export function likelyRefusals(output: string, seen: View): string[] {
  const lines = output.split('\n').map((line) => line.slice(0, 1000));
  const saying = (pattern: RegExp) => lines.filter((line) => pattern.test(line));
  const deadPorts = saying(/ECONNREFUSED|connection refused|(failed|couldn't) (to )?connect/i)
    .map((line) => Number(/(?:localhost|127\.0\.0\.1|::1)\W{1,4}(?:port\W)?(\d{2,5})\b/.exec(line)?.[1]))
    .filter((port) => port > 0 && !seen.ports.includes(port));
  const missing = saying(/ENOENT|no such file|not found|cannot (find|open)|nonexistent|denied|not permitted/i)
    .flatMap((line) => line.match(/(?<![\w.])\/[^\s'"`:,()]+/g) ?? [])
    .filter((path) => isWithinAny(seen.hidden, path) && !isWithinAny(seen.shown, path));
  const unrouted = /EAI_AGAIN|ENETUNREACH|network is unreachable|name resolution|could not resolve host/i;
  return [
    ...(saying(/EROFS|read-only file system/i).length > 0 ? [READ_ONLY] : []),
    ...(saying(unrouted).length > 0 ? [NO_DIRECT_ROUTE] : []),
    ...deadPorts.slice(0, 1).map((port) => `Nothing listens on port ${port} here. ${refusedPort(port)}`),
    ...missing.slice(0, 2).map(hiddenPath),
  ];
}

const REFUSED = /\bEROFS\b|\bEACCES\b|read-only file system|permission denied|operation not permitted/i;

/** The `folders` that `output` reports a refused write to. Such a write leaves no other trace. */
export function refusedWrites(workspace: string, folders: string[], command: string, output: string) {
  const lines = folders.length > 0 ? output.split('\n').filter((line) => REFUSED.test(line)) : [];
  return folders.filter((folder) => {
    const spellings = [folder, relative(workspace, folder)];
    const names = (text: string) =>
      spellings.flatMap((name) => text.split(name).slice(1)).some((rest) => !/^[\w.-]/.test(rest));
    // After "cd ../lib", a program names only the file.
    return lines.some(names) || (lines.length > 0 && (command.match(/\bcd +\S+/g) ?? []).some(names));
  });
}

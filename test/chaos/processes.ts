// Finds what a service has started, so that what outlives it can be named.
import { execa } from 'execa';

async function listProcesses() {
  const { stdout } = await execa('ps', ['-axww', '-o', 'pid=,ppid=,state=,lstart=,command=']);
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\S+) +(.{24}) (.*)$/gm)]
    .filter((row) => !row[3]?.startsWith('Z'))
    .map(([, pid, parent, , since, command = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      // An id alone may be used again.
      identity: `${pid} ${since}`,
      command,
    }));
}

export async function processTree(pids: (number | null)[]) {
  const all = await listProcesses();
  const family = new Set(all.filter(({ pid }) => pids.includes(pid)));
  for (const { pid } of family) for (const other of all) if (other.parent === pid) family.add(other);
  return [...family];
}

/** The commands of the processes that were `seen` before, or that name one of the folders. */
export async function survivors(seen: Set<string>, folders: string[]): Promise<string[]> {
  return (await listProcesses())
    .filter(({ identity, command }) => seen.has(identity) || folders.some((path) => command.includes(path)))
    .map(({ pid, command }) => `${pid} ${command}`);
}

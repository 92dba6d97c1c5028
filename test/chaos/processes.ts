// Lists the processes that a service started, so that a test can report any that outlive it.
import { execa } from 'execa';

async function listProcesses() {
  const { stdout } = await execa('ps', ['-axww', '-o', 'pid=,ppid=,state=,lstart=,command=']);
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\S+) +(.{24}) (.*)$/gm)]
    .filter((row) => !row[3]?.startsWith('Z'))
    .map(([, pid, parent, , since, command = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      // The start time is included, because a pid can be reused.
      identity: `${pid} ${since}`,
      command,
    }));
}

export async function processTree(pids: (number | null)[]) {
  const all = await listProcesses();
  const tree = new Set(all.filter(({ pid }) => pids.includes(pid)));
  for (const { pid } of tree) for (const other of all) if (other.parent === pid) tree.add(other);
  return [...tree];
}

/** The running processes that are in `seen`, or whose command line names one of the folders. */
export async function survivors(seen: Set<string>, folders: string[]): Promise<string[]> {
  return (await listProcesses())
    .filter(({ identity, command }) => seen.has(identity) || folders.some((path) => command.includes(path)))
    .map(({ pid, command }) => `${pid} ${command}`);
}

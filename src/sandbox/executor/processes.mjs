// Finds everything that a command started, even what has left its session and its parent.
// On Linux the mark is the soft limit on file locks. The kernel ignores that limit and every child inherits it,
// whereas a variable is lost to `env -i` and to servers that write their title over it, as PostgreSQL does.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

/** @typedef {{ pid: number, parent: number, mark: number, cpuMs: number, dead: boolean }} Process */

const MS_PER_TICK = 10;

/** @returns {Process[]} */
function listFromProc() {
  return readdirSync('/proc').flatMap((name) => {
    if (!/^\d/.test(name)) return [];
    try {
      const mark = Number(/^Max file locks +(\d+)/m.exec(readFileSync(`/proc/${name}/limits`, 'utf8'))?.[1]);
      if (!mark) return [];
      const stat = readFileSync(`/proc/${name}/stat`, 'utf8');
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
      const dead = fields[0] === 'Z' && fields[17] === '1';
      return { pid: Number(name), parent: Number(fields[1]), mark, cpuMs: ticks * MS_PER_TICK, dead };
    } catch {
      return []; // It ended while we looked.
    }
  });
}

/** @returns {Process[]} */
function listFromPs() {
  const args = ['-axwwES', '-o', 'pid=,ppid=,state=,time=,command='];
  const table = execFileSync('/bin/ps', args, { encoding: 'utf8', maxBuffer: 1 << 28 });
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\S+) +(\d+):([\d.]+) (.*)$/gm)].map((row) => ({
    pid: Number(row[1]),
    parent: Number(row[2]),
    dead: row[3]?.[0] === 'Z',
    cpuMs: (Number(row[4]) * 60 + Number(row[5])) * 1000,
    mark: Number(/ HANDOFF_MARK=(\d+)/.exec(row[6] ?? '')?.[1]),
  }));
}

/** @param {number[]} marks */
function marked(marks) {
  const all = process.platform === 'linux' ? listFromProc() : listFromPs();
  const found = new Set(all.filter(({ mark }) => marks.includes(mark)));
  for (const { pid } of found) for (const other of all) if (other.parent === pid) found.add(other);
  return [...found];
}

/** CPU time of the command's present processes, and of the children that they have waited for.
 * @param {number} mark */
export const cpuOf = (mark) => marked([mark]).reduce((sum, { cpuMs }) => sum + cpuMs, 0);

/** @param {number} pid @param {NodeJS.Signals | 0} signal */
export function kill(pid, signal = 'SIGKILL') {
  try {
    return process.kill(pid, signal);
  } catch {
    return false; // Gone already, or another user's.
  }
}

/** Repeats until no process is left, since one may fork during the scan.
 * @param {number[]} marks */
export async function killAll(marks) {
  for (let round = 0; round < 200; round++) {
    if (marked(marks).filter(({ pid, dead }) => !dead && kill(pid)).length === 0) return;
    await new Promise((resume) => setTimeout(resume, round));
  }
}

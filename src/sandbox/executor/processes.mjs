// Finds everything that a command started, even what has left its session and its parent.
// On Linux the mark is the soft limit on file locks. The kernel ignores that limit and every child inherits it,
// whereas a variable is lost to `env -i` and to servers that write their title over it, as PostgreSQL does.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';

/** @typedef {{ pid: number, parent: number, mark: number, cpuMs: number, rssKb?: number, dead: boolean }} Process */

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
  const args = ['-axwwES', '-o', 'pid=,ppid=,state=,time=,rss=,command='];
  const table = execFileSync('/bin/ps', args, { encoding: 'utf8', maxBuffer: 1 << 28 });
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\S+) +(\d+):([\d.]+) +(\d+) (.*)$/gm)].map((row) => ({
    pid: Number(row[1]),
    parent: Number(row[2]),
    dead: row[3]?.[0] === 'Z',
    cpuMs: (Number(row[4]) * 60 + Number(row[5])) * 1000,
    rssKb: Number(row[6]),
    mark: Number(/ HANDOFF_MARK=(\d+)/.exec(row[7] ?? '')?.[1]),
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

/** @template T @param {() => T} read @returns {T | undefined} Undefined if the process has ended, or is not ours. */
function tryRead(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** @param {number} pid @param {string} file @param {RegExp} fields */
function kilobytesIn(pid, file, fields) {
  const found = [...(tryRead(() => readFileSync(`/proc/${pid}/${file}`, 'utf8')) ?? '').matchAll(fields)];
  return found.length > 0 ? found.reduce((sum, row) => sum + Number(row[1]), 0) : undefined;
}

/** Bytes in use, without mapped files and reserved address space. Exact only where it is over `limit`.
 * @param {number[]} marks @param {number} limit */
export function memoryOf(marks, limit) {
  const all = marked(marks).map(({ pid, rssKb }) => ({
    pid,
    kb: rssKb ?? kilobytesIn(pid, 'status', /^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm) ?? 0,
  }));
  const rough = 1024 * all.reduce((sum, { kb }) => sum + kb, 0);
  if (rough <= limit) return rough;
  // That counts a page once for each process that shares it. This does not, but is slow.
  const shares = all.map(
    ({ pid, kb }) => kilobytesIn(pid, 'smaps_rollup', /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)/gm) || kb,
  );
  return 1024 * shares.reduce((sum, kb) => sum + kb, 0);
}

/** Bytes in files that are open and deleted, as temporary files often are. Zero except on Linux.
 * @param {number[]} marks */
export function unlinkedBytesOf(marks) {
  const sizes = new Map();
  for (const { pid } of marked(marks)) {
    for (const fd of tryRead(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const file = tryRead(() => statSync(`/proc/${pid}/fd/${fd}`));
      if (file?.nlink === 0) sizes.set(`${file.dev} ${file.ino}`, file.blocks * 512);
    }
  }
  return [...sizes.values()].reduce((sum, bytes) => sum + bytes, 0);
}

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

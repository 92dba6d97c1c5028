// Measures time and memory, and formats the results.
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';

const TIMEOUT_MS = 120_000;

export function conditions() {
  const machine = `${availableParallelism()} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
  return `${machine}, Node ${process.versions.node}, load ${loadavg()[0].toFixed(1)}. The agent is scripted.\n`;
}

export async function millisecondsOf(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Runs in sequence, so that the runs do not slow each other. */
export async function repeat(times, run) {
  const results = [];
  for (let index = 0; index < times; index++) results.push(await run(index));
  return results;
}

export async function until(what, condition) {
  for (const deadline = Date.now() + TIMEOUT_MS; !(await condition()); await sleep(50)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
  }
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The resident megabytes of these processes, and of their children. */
export async function megabytesOf(pids) {
  const { stdout } = await execa('ps', ['-A', '-o', 'pid=,ppid=,rss=']);
  const rows = stdout.split('\n').map((line) => line.trim().split(/\s+/).map(Number));
  const ours = rows.filter(([pid, parent]) => pids.includes(pid) || pids.includes(parent));
  return ours.reduce((sum, [, , kilobytes]) => sum + kilobytes, 0) / 1024;
}

const DIGITS = { ms: 0, MB: 0, files: 0, s: 2, '×': 2 };

export const inUnits = (value, unit) => `${value.toFixed(DIGITS[unit])}${unit === '×' ? '' : ' '}${unit}`;

/** A row of the results: the median of `values`, compared with the target `most` if there is one. */
export function figure(work, values, unit, { most, note = '' } = {}) {
  const middle = median(values);
  const each = values.length > 1 ? values.map((value) => value.toFixed(DIGITS[unit])).join(', ') : '';
  const target = most === undefined ? '' : `≤ ${most}${unit === '×' ? '' : ' '}${unit}`;
  const verdict = most === undefined ? '' : middle <= most ? 'met' : '**missed**';
  return [work, inUnits(middle, unit), target, verdict, [each, note].filter(Boolean).join('; ')];
}

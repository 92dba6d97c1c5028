// Measures one operation: wall-clock `ms`, and the `cpu` time and child `processes` of the `handoff` process.
import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { HANDOFF } from '../shared/harness.mjs';
import { millisecondsOf, until } from '../speed/measures.mjs';

const METER = fileURLToPath(new URL('meter.cjs', import.meta.url));

/** Returns the Node arguments and variables that run `handoff` with meter.cjs, and functions to read its usage. */
export function metered(harness, args) {
  const file = join(harness.folder, `${args[0]}.meter.json`);
  async function read(pid) {
    if (pid) process.kill(pid, 'SIGUSR2');
    await until('the meter is written', () => existsSync(file));
    const used = JSON.parse(await readFile(file, 'utf8'));
    await rm(file);
    return used;
  }
  /** Measures `work` on a long-running server, as the difference between two readings. */
  async function during(pid, work) {
    const before = await read(pid);
    const ms = await millisecondsOf(work);
    const after = await read(pid);
    return { ms, cpu: after.cpu - before.cpu, processes: after.processes - before.processes };
  }
  return {
    args: ['--require', METER, HANDOFF, ...args],
    env: { ...harness.env, BENCH_METER: file },
    read,
    during,
  };
}

export async function costOfCommand(harness, cwd, command) {
  const { args, env, read } = metered(harness, command);
  const ran = await harness.node(args, { cwd, env, reject: false });
  // It exits with 2 when the loop needs its owner.
  if (ran.exitCode !== 0 && ran.exitCode !== 2) throw ran;
  return { ms: ran.durationMs, ...(await read()) };
}

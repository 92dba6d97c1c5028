import { existsSync, mkdtempSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { makeTemp } from '../../src/sandbox/files/temp.ts';
import { test } from './machine.ts';

test('what a killed worker left is removed by the next, even if it has the same process id, as in a container', async ({
  machine,
}) => {
  vi.stubEnv('TMPDIR', machine.root);
  const leftBy = (pid: number, when: Date) => {
    const folder = mkdtempSync(join(machine.root, `handoff-shell-${pid}-`));
    utimesSync(folder, when, when);
    return folder;
  };
  const kept = [leftBy(process.ppid, new Date(0)), leftBy(process.pid, new Date())];
  const left = [leftBy(2 ** 30, new Date()), leftBy(process.pid, new Date(0))];
  kept.push(await makeTemp());
  await expect.poll(() => left.filter(existsSync), { timeout: 60_000 }).toEqual([]);
  expect(kept.filter(existsSync)).toEqual(kept);
});

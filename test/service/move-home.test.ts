import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { lockIfFree } from '../../src/home/lock.ts';
import { homeFolder, macHomes } from '../../src/home/paths.ts';
import { moveHome } from '../../src/service/move-home.ts';

function onMac(...folders: string[]) {
  const home = fs.mkdtempSync(join(tmpdir(), 'mac-'));
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  vi.stubEnv('HOME', home);
  vi.stubEnv('HANDOFF_HOME', '');
  onTestFinished(() => {
    platform.mockRestore();
    vi.unstubAllEnvs();
    fs.rmSync(home, { recursive: true });
  });
  for (const folder of folders) fs.mkdirSync(join(macHomes().old, folder), { recursive: true });
  return macHomes();
}

test('a new state folder on macOS has no space in its path', () => {
  onMac();
  expect(homeFolder()).toBe(join(process.env.HOME, '.local/share/handoff'));
});

test('the old folder is used until it moves, and its path works afterwards', () => {
  const { old, current } = onMac('loops/mine');
  expect(homeFolder()).toBe(old);
  moveHome();
  expect(homeFolder()).toBe(current);
  for (const home of [old, current]) expect(fs.readdirSync(join(home, 'loops'))).toEqual(['mine']);
  vi.stubEnv('HANDOFF_HOME', old);
  expect(homeFolder()).toBe(current);
});

test.for(['service/worker.lock', 'pool/worker.lock'])('it stays while %s is held', (lock) => {
  const { old } = onMac('service', 'pool');
  using _held = lockIfFree(join(old, lock));
  moveHome();
  expect(homeFolder()).toBe(old);
});

test('it does not replace a folder at the new place', () => {
  const { old, current } = onMac('loops/mine');
  fs.mkdirSync(join(current, 'loops/other'), { recursive: true });
  moveHome();
  expect(homeFolder()).toBe(old);
  expect(fs.readdirSync(join(current, 'loops'))).toEqual(['other']);
});

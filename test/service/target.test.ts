import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { externalTarget } from '../../src/service/temporal/endpoint.ts';
import { temporaryFolder, writeFiles } from '../harness/git.ts';

afterEach(() => void vi.unstubAllEnvs());

const PROFILES =
  '[profile.default]\r\naddress = "127.0.0.1:1"\r\n[profile.work]\r\naddress = "127.0.0.1:2"\r\n';

test.each([
  ['', undefined],
  ['# No profile yet\n', undefined],
  [`\uFEFF${PROFILES}`, '127.0.0.1:1'],
])('a temporal.toml of %j names the server %s', async (text, address) => {
  const folder = temporaryFolder();
  writeFiles(folder, { 'temporal.toml': text });
  vi.stubEnv('TEMPORAL_CONFIG_FILE', join(folder, 'temporal.toml'));
  expect((await externalTarget())?.address).toBe(address);
  vi.stubEnv('TEMPORAL_PROFILE', 'missing');
  await expect(externalTarget()).rejects.toThrow("Profile 'missing' not found");
});

test('the standard temporal.toml is read once a profile is named, and not before', async () => {
  const home = temporaryFolder();
  const folder = process.platform === 'darwin' ? 'Library/Application Support' : '.config';
  writeFiles(home, { [`${folder}/temporalio/temporal.toml`]: PROFILES });
  vi.stubEnv('HOME', home).stubEnv('XDG_CONFIG_HOME', undefined);
  expect(await externalTarget()).toBeNull();
  vi.stubEnv('TEMPORAL_PROFILE', 'work');
  expect((await externalTarget())?.address).toBe('127.0.0.1:2');
});

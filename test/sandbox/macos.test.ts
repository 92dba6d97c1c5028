import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { seatbeltProfile } from '../../src/sandbox/backends/seatbelt-profile.ts';
import { serve, test } from './machine.ts';

test('the profile opens the workspace and its parents after hiding the home, and quotes paths', () => {
  const workspace = '/Users/me/a "b"/work';
  const mounts = [
    { path: workspace, access: 'write' },
    { path: '/Users/me', access: 'hidden' },
    { path: '/Users', access: 'read' },
  ];
  const profile = seatbeltProfile(mounts, workspace, [7233]);
  const afterHiding = profile.split('(deny file-read* file-write* (subpath "/Users/me"))')[1];
  expect(afterHiding).toContain('(subpath "/Users/me/a \\"b\\"/work"))');
  expect(afterHiding).toContain('(allow file-read* (literal "/Users/me"))');
  expect(afterHiding).toContain('(deny network-outbound (remote ip "localhost:7233"))');
  expect(profile.split('(').length).toBe(profile.split(')').length);
});

describe.runIf(process.platform === 'darwin')('under Seatbelt', () => {
  const listen = `require('net').createServer().listen(process.env.TMPDIR + '/a-socket-with-quite-a-long-name.sock').unref()`;
  test.for([
    '/usr/bin/git init -q . && /usr/bin/make --version',
    "echo 'int main() {}' | /usr/bin/cc -x c -o program - && ./program",
    "zsh -c 'cat <<< text'",
    'touch "$(mktemp -d)/file"',
    `node -e "${listen}"`,
    'python3 -c \'import os; main, other = os.openpty(); os.write(other, b"x")\'',
    "python3 -c 'import urllib.request; urllib.request.getproxies_macosx_sysconf()'",
    'ls .. ../..',
  ])('%s works', async (command, { machine }) => {
    const { exitCode, output } = await (await machine.shell()).run(command);
    expect(output).not.toMatch(/not permitted/i);
    expect(exitCode, output).toBe(0);
  });

  test("the owner's files and ports are closed", async ({ machine }) => {
    const { home, checkout } = machine;
    for (const folder of [home, checkout]) machine.write(folder, { key: 'SECRET' });
    const { port } = await serve('SECRET');
    const shell = await machine.shell();
    const { output } = await shell.run(
      `echo ran; cat '${home}/key' '${checkout}/key'; curl -s 127.0.0.1:${port}; touch '${checkout}/new'`,
    );
    expect(output).toMatch(/^ran/);
    expect(output).not.toContain('SECRET');
    expect(machine.read(join(checkout, 'new'))).toBeNull();
  });
});

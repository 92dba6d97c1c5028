// Whatever leads into the owner's checkout must lead to the workspace's version of the code.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect } from 'vitest';
import { test } from './machine.ts';

const says = (words: string) => `#!/bin/sh\necho ${words}\n`;
const onPath = (...folders: string[]) => [...folders, process.env.PATH].join(':');

describe.for(['auto', 'none'])('with sandbox: %s', (sandbox) => {
  test('PATH, linked packages and variables lead to the workspace', async ({ machine }) => {
    const { home, checkout, workspace } = machine;
    const code = (who: string) => ({
      'bin/tool': says(who),
      'index.js': `console.log('${who}')`,
      'lib/data': `${who}\n`,
    });
    machine.write(checkout, {
      ...code('owner'),
      'dist/cli.js': "#!/usr/bin/env node\nconsole.log('owner')",
      'build/built': says('owner'),
      'node_modules/.bin/both': says('owner'),
      'node_modules/.bin/dependency': says('installed'),
      '.tools/bin/fetched': says('installed'),
    });
    const built = { 'dist/cli.js': "console.log('change')", 'node_modules/.bin/both': says('change') };
    machine.write(workspace, { ...code('change'), ...built });
    const modules = join(home, 'npm/lib/node_modules');
    for (const folder of [join(modules, '@shop'), join(home, 'npm/bin')])
      mkdirSync(folder, { recursive: true });
    symlinkSync(checkout, join(modules, '@shop/kit'));
    symlinkSync('../lib/node_modules/@shop/kit/dist/cli.js', join(home, 'npm/bin/linked'));
    const inCheckout = ['bin', 'build', 'node_modules/.bin', '.tools/bin'].map((name) =>
      join(checkout, name),
    );
    const environment = {
      PATH: onPath(...inCheckout, join(home, 'npm/bin')),
      NODE_PATH: modules,
      DATA: join(checkout, 'lib/data'),
      CFLAGS: `-I${checkout}/lib -I${checkout}-other`,
    };
    const shell = await machine.shell({ sandbox, environment, grants: { variables: ['DATA'] } });
    const { output } = await shell.run(
      `tool; linked; both; node -e 'require("@shop/kit")'; cat "$DATA"; dependency; fetched; command -v built; echo "$CFLAGS"`,
    );
    const flags = `-I${workspace}/lib -I${checkout}-other\n`;
    expect(output).toBe('change\n'.repeat(5) + 'installed\n'.repeat(2) + flags);
  });

  test("the owner's Python environment imports the workspace, and is not written", async ({ machine }) => {
    const { checkout, workspace } = machine;
    const venv = join(checkout, '.venv');
    execFileSync('python3', ['-m', 'venv', '--without-pip', venv]);
    const site = join(venv, 'lib', readdirSync(join(venv, 'lib'))[0], 'site-packages');
    const modules = ['src/editable.py', 'plain/src/copied/__init__.py', 'extra/on_path.py'];
    const code = (who: string) => Object.fromEntries(modules.map((path) => [path, `print('${who}')`]));
    machine.write(checkout, code('owner'));
    machine.write(workspace, code('change'));
    machine.write(site, {
      'editable.pth': `${checkout}/src\n`,
      'dependency.py': "print('installed')",
      'copied/__init__.py': "print('owner')",
      'copied-1.dist-info/RECORD': 'copied/__init__.py,,\n',
      'copied-1.dist-info/direct_url.json': JSON.stringify({ url: pathToFileURL(join(checkout, 'plain')) }),
    });
    machine.write(venv, { 'bin/script': `#!${venv}/bin/python\nimport editable, copied, dependency\n` });
    const before = readdirSync(checkout, { recursive: true });
    const environment = { PATH: onPath(join(venv, 'bin')), PYTHONPATH: join(checkout, 'extra') };
    const shell = await machine.shell({ sandbox, environment });
    const install = `import sysconfig; open(sysconfig.get_path("purelib") + "/added.py", "w").write("print(1)")`;
    const ran = await shell.run(
      `PYTHONPATH= script; python -c '${install}'; python -c 'import on_path, added'`,
    );
    expect(ran.output).toBe('change\nchange\ninstalled\nchange\n1\n');
    expect(readdirSync(checkout, { recursive: true })).toEqual(before);

    rmSync(join(workspace, 'plain/src/copied'), { recursive: true });
    const removed = await shell.run(`'${venv}/bin/python' -c 'import copied'`);
    expect(removed.output).toContain("No module named 'copied' in the workspace");
  });
});

test.skipIf(process.platform !== 'linux')("the checkout's path shows the workspace", async ({ machine }) => {
  const { checkout, workspace } = machine;
  const secret = { 'bin/notes': 'SECRET', 'lib/key': 'SECRET', 'api/.env': 'SECRET' };
  machine.write(checkout, { ...secret, 'api/.venv/pyvenv.cfg': '', 'api/.venv/bin/tool': says('installed') });
  machine.write(workspace, { 'api/code': 'change\n' });
  const environment = { PATH: onPath(join(checkout, 'bin'), join(checkout, 'api/.venv/bin')) };
  const shell = await machine.shell({ environment });
  await shell.run('echo later > new');
  const { output } = await shell.run(`cd '${checkout}'; tool; cat api/code new; grep -Rs SECRET .`);
  expect(output).toBe('installed\nchange\nlater\n');
  expect(readdirSync(join(workspace, 'api'))).toEqual(['code']);
});

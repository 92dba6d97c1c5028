import { chmodSync, chownSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { insideWorkspace } from '../../src/sandbox/files/paths.ts';
import { ensureSandbox } from '../../src/sandbox/readiness.ts';
import { serve, test } from './machine.ts';

const says = (text) => `#!/bin/sh\necho ${text}\n`;
const onPath = (...folders) => ({ PATH: [...folders, process.env.PATH].join(':') });

test('logins, the checkout, other loops and the shared temp folder cannot be read', async ({ machine }) => {
  const { root, home, checkout, state, workspace } = machine;
  machine.write(home, { '.ssh/id_ed25519': 'SECRET', '.aws/credentials': 'SECRET', '.gitconfig': 'SECRET' });
  machine.write(checkout, { '.env': 'SECRET' });
  machine.write(state, { 'loops/mine/environment.json': 'SECRET', 'loops/other/workspaces/1/a': 'SECRET' });
  machine.write(root, { 'elsewhere/notes': 'SECRET' });
  machine.write(workspace, { mine: 'SECRET' });
  const search = `grep -rl SECRET '${root}' | wc -l`;

  const confined = await machine.shell();
  expect((await confined.run(search)).output).toBe('1\n');
  expect((await (await machine.shell({ sandbox: 'none' })).run(search)).output).toBe('8\n');
  const ran = await confined.run('cat ~/.ssh/id_ed25519');
  expect(ran.refusals).toEqual([expect.stringMatching(/hides.*id_ed25519.*ask the owner to grant the path/)]);
});

test('writes last only in the workspace, the temp folder and the package cache', async ({ machine }) => {
  const { root, home, state, workspace } = machine;
  const objects = join(state, 'loops/mine/objects');
  machine.write(objects, { pack: 'packed' });
  const shell = await machine.shell({ readable: [objects] });
  const ran = await shell.run(`for folder in . $TMPDIR $XDG_CACHE_HOME ~ .. ${root} ${objects}; do
    echo x > $folder/written || failed=1; done; cat ${objects}/pack; exit $failed`);

  expect([workspace, shell.temp].map((folder) => machine.read(folder, 'written'))).toEqual(['x\n', 'x\n']);
  for (const folder of [home, join(workspace, '..'), root, objects])
    expect(machine.read(folder, 'written')).toBeNull();
  expect(ran.output).toContain('packed');
  expect(ran.refusals.join()).toContain('write only to the workspace');

  const next = await machine.shell();
  const kept = await next.run(
    `ls -A; cat $XDG_CACHE_HOME/written ~/written ${shell.temp}/written 2>/dev/null`,
  );
  expect(kept.output).toBe('written\nx\n');
});

test('toolchains in the home folder and the checkout work, without the logins beside them', async ({
  machine,
}) => {
  const { home, checkout } = machine;
  machine.write(home, {
    '.cargo/bin/crab': says('crab'),
    '.cargo/credentials.toml': 'SECRET',
    '.pyenv/shims/snake': '#!/bin/sh\nexec ~/.pyenv/versions/3/bin/snake\n',
    '.pyenv/versions/3/bin/snake': says('snake'),
    'node/include/node/node.h': '',
    'node/bin/knot': says('knot'),
    'node/etc/npmrc': '_authToken=SECRET',
    '.local/bin/.keep': '',
    '.local/share/app/versions/1': says('linked'),
    '.local/share/app/login': 'SECRET',
    'side-project/bin/side': says('side'),
    'side-project/notes': 'SECRET',
    '.npmrc':
      '\uFEFFfund=false\r\n//npm.test/:_authToken=SECRET\r\n# old: SECRET\r\nregistry=https://me:SECRET@npm.test/\r\n',
    '.cargo/config.toml': '[registry]\ntoken = "SECRET"\n',
    '.yarnrc.yml': 'npmAuthToken: >\n  SECRET\n',
  });
  machine.write(checkout, { '.venv/pyvenv.cfg': '', '.venv/bin/venv': says('venv'), '.env': 'SECRET' });
  symlinkSync('../share/app/versions/1', join(home, '.local/bin/linked'));
  symlinkSync('node', join(home, 'current'));
  const bins = ['.cargo/bin', '.pyenv/shims', 'current/bin', '.local/bin', 'side-project/bin', ''];
  const environment = onPath(...bins.map((bin) => join(home, bin)), join(checkout, '.venv/bin'), checkout);

  const shell = await machine.shell({ environment });
  expect((await shell.run('crab; snake; knot; linked; side; venv')).output).toBe(
    'crab\nsnake\nknot\nlinked\nside\nvenv\n',
  );
  expect((await shell.run('grep -rs SECRET ~; cat ~/.npmrc')).output).toBe(
    'fund=false\nregistry=https://npm.test/\n',
  );
  expect((await shell.run('echo > ~/.cargo/bin/crab')).output).toContain('Read-only');
});

test('a home folder made of links works like any other', async ({ machine }) => {
  const { root, home } = machine;
  machine.write(root, {
    'disk/cargo/bin/crab': says('crab'),
    'disk/cargo/credentials': 'SECRET',
    'dotfiles/npmrc': '_auth=granted\n',
  });
  symlinkSync(join(root, 'disk/cargo'), join(home, '.cargo'));
  symlinkSync(join(root, 'dotfiles/npmrc'), join(home, '.npmrc'));
  symlinkSync('home', join(root, 'me'));
  const environment = { HOME: join(root, 'me'), ...onPath(join(root, 'me/.cargo/bin')) };
  const shell = await machine.shell({ environment, grants: { paths: ['~/.npmrc:ro'] } });
  const ran = await shell.run(`crab; cat ~/.npmrc; touch ~/.cargo/.package-cache; grep -Rs SECRET ${root}`);
  expect(ran.output).toBe('crab\n_auth=granted\n');
});

test("a PATH that leads into another user's closed folder does not stop the sandbox", async ({ machine }) => {
  const theirs = join(machine.root, 'theirs');
  machine.write(theirs, { 'bin/tool': says('tool') });
  if (process.getuid() === 0) chownSync(theirs, 65_534, 65_534);
  chmodSync(theirs, 0o600);
  const shell = await machine.shell({ environment: onPath(join(theirs, 'bin')) });
  expect((await shell.run('echo started')).output).toBe('started\n');
});

test('a granted path is open, unless marked :ro, and never opens the state folder', async ({ machine }) => {
  const { root, home, checkout, state } = machine;
  machine.write(root, { 'agents/agent.sh': says('agent'), 'data/old': '' });
  machine.write(home, { '.local/share/corpus': 'corpus\n' });
  machine.write(checkout, { 'fixtures/big': 'big\n' });
  machine.write(state, { key: 'SECRET' });
  const shell = await machine.shell({
    sandbox: { paths: [`${root}/agents:ro`, '~/.local', 'fixtures', join(state, 'key'), '/no/such/folder'] },
    grants: { paths: [join(root, 'data')] },
  });
  const ran =
    await shell.run(`exec 2>/dev/null; ${root}/agents/agent.sh; cat ~/.local/share/corpus '${checkout}/fixtures/big' ${state}/key
    echo > ${root}/agents/agent.sh; echo new > ${root}/data/new; touch here`);
  expect(ran).toMatchObject({ exitCode: 0, output: 'agent\ncorpus\nbig\n' });
  expect([machine.read(root, 'agents/agent.sh'), machine.read(root, 'data/new')]).toEqual([
    says('agent'),
    'new\n',
  ]);
});

test('a link that one command plants opens nothing to the next', async ({ machine }) => {
  const { root, home } = machine;
  machine.write(home, { 'private/bin/run': says('SECRET') });
  machine.write(root, { 'shared/bin/.keep': '' });
  const options = {
    sandbox: { paths: [`${root}/shared`, `${root}/shared/later`] },
    environment: onPath(`${root}/shared/bin`, `${root}/shared/later/bin`),
  };
  const plant = `ln -s ${home}/private ${root}/shared/later && ln -s ${home}/private/bin/run ${root}/shared/bin/run`;
  expect((await (await machine.shell(options)).run(plant)).exitCode).toBe(0);
  expect((await (await machine.shell(options)).run(`cat ${home}/private/bin/run`)).output).toContain(
    'No such file',
  );
});

test("the owner's sockets are out of reach until granted", async ({ machine }) => {
  const socket = join(machine.root, 'agent.sock');
  const agent = await serve('signed', socket);
  const call = `curl -s --unix-socket ${socket} http://localhost/`;
  expect((await (await machine.shell()).run(call)).exitCode).toBe(7);
  expect(agent.requests).toEqual([]);
  expect((await (await machine.shell({ grants: { paths: [socket] } })).run(call)).output).toBe('signed');
});

test('file tools stay in the workspace, through links too', async ({ machine }) => {
  const { workspace, home } = machine;
  machine.write(workspace, { 'src/a': '', '.git/config': '' });
  const links = {
    out: home,
    dangling: join(home, 'new'),
    in: 'src',
    git: '.git',
    loop: 'loop',
    around: 'out/../x',
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(workspace, name));

  for (const path of ['src/new/b', 'in/new/b', join(workspace, 'src/new/b')]) {
    expect(await insideWorkspace(workspace, path)).toBe(join(workspace, 'src/new/b'));
  }
  expect(await insideWorkspace(workspace, '..dots')).toBe(join(workspace, '..dots'));
  for (const path of ['../1x/a', home, 'out/a', 'dangling', 'around']) {
    await expect(insideWorkspace(workspace, path)).rejects.toThrow('outside the workspace');
  }
  for (const path of ['.git/config', 'git/hooks/x', 'src/.GIT/config']) {
    await expect(insideWorkspace(workspace, path)).rejects.toThrow('inside .git');
  }
  await expect(insideWorkspace(workspace, 'loop/a')).rejects.toThrow('loop of symbolic links');
});

test('where no sandbox can start, the owner is told how to get one, and nothing runs', async ({
  machine,
}) => {
  const { root, workspace } = machine;
  expect(await ensureSandbox('auto')).toMatch(/^bubblewrap: /);
  await expect(ensureSandbox({ hosts: ['not a host'] })).rejects.toThrow('"not a host" is not a host');

  machine.write(root, { 'bin/dnf': says('') });
  vi.stubEnv('PATH', join(root, 'bin'));
  vi.stubEnv('XDG_CACHE_HOME', root);
  await expect(ensureSandbox('auto')).rejects.toThrow('sudo dnf install -y bubblewrap');
  await expect(ensureSandbox({ image: 'debian' })).rejects.toThrow('needs Docker or Podman');
  expect(await ensureSandbox('none')).toContain('unconfined');

  machine.write(root, { 'bin/bwrap': '#!/bin/sh\necho no namespaces here >&2; exit 1' });
  await expect(ensureSandbox('auto')).rejects.toThrow(/no namespaces here.*sudo /s);
  await expect((await machine.shell()).run('echo > ran')).rejects.toThrow('could not start');
  expect(machine.read(workspace, 'ran')).toBeNull();
});

test.for([
  ["Can't find source path /srv/data: Permission denied", 'the user who owns that path'],
  ["Can't open source /srv/data: Permission denied", 'the user who owns that path'],
  ["Can't mount proc on /proc: Operation not permitted", 'docs/deployment.md'],
  ['Failed to make / slave: Permission denied', 'docs/deployment.md'],
  // AppArmor knows a program by its real path, and a fetched one is reached through a link.
  ['setting up uid map: Permission denied', '/real/bwrap" flags='],
  ['loopback: Failed RTM_NEWADDR: Operation not permitted', '/real/bwrap" flags='],
])('when bubblewrap says "%s", the remedy fits', async ([complaint, remedy], { machine }) => {
  machine.write(machine.root, { 'real/bwrap': `#!/bin/sh\necho "bwrap: ${complaint}" >&2; exit 1` });
  symlinkSync('real', join(machine.root, 'bin'));
  vi.stubEnv('PATH', join(machine.root, 'bin'));
  await expect(ensureSandbox('auto')).rejects.toThrow(remedy);
});

test('a link in the checkout does not redirect a grant to something outside it', async ({ machine }) => {
  machine.write(machine.home, { 'private/notes': 'mine' });
  symlinkSync(join(machine.home, 'private'), join(machine.checkout, 'data'));
  const shell = await machine.shell({ grants: { paths: ['data'] } });
  expect((await shell.run('cat ~/private/notes')).output).toContain('No such file');
});

// An owner's machine in a temporary folder: a home, a checkout, Handoff's state and one workspace.
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { test as base, onTestFinished, vi } from 'vitest';
import { removeTemp } from '../../src/sandbox/files/temp.ts';
import { openShell } from '../../src/sandbox/shell.ts';

function makeMachine() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'machine-')));
  const home = join(root, 'home');
  const checkout = join(home, 'my project, é');
  const state = join(home, '.local/share/handoff');
  const workspace = join(state, 'loops/mine/workspaces/1');
  for (const folder of [checkout, workspace]) mkdirSync(folder, { recursive: true });
  vi.stubEnv('HANDOFF_HOME', state);

  const options = ({ environment = {}, ...rest } = {}) => ({
    workspace,
    checkout,
    cache: join(state, 'loops/mine/cache'),
    environment: { PATH: process.env.PATH, HOME: home, ...environment },
    sandbox: 'auto',
    grants: {},
    ...rest,
  });
  const shells = [];
  return {
    ...{ root, home, checkout, state, workspace, options, shells },
    /** Files that start with "#!" are programs. */
    write(folder, files) {
      for (const [name, text] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, name)), { recursive: true });
        writeFileSync(join(folder, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
      }
    },
    read: (...path) => (existsSync(join(...path)) ? readFileSync(join(...path), 'utf8') : null),
    async shell(changes) {
      const shell = await openShell(options(changes));
      shells.push(shell);
      return {
        temp: shell.temp,
        run: (command, bounds) => shell.run(command, { timeoutMs: 240_000, ...bounds }),
        close: () => shell[Symbol.asyncDispose](),
      };
    },
  };
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
  machine: async ({}, use) => {
    const machine = makeMachine();
    await use(machine);
    for (const shell of machine.shells) await shell[Symbol.asyncDispose]();
    vi.unstubAllEnvs();
    await removeTemp(machine.root);
  },
});

/** An HTTP server on a free loopback port, or on a socket. */
export async function serve(answer, socket?) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    response.end(answer);
  });
  await once(socket ? server.listen(socket) : server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, requests, port: server.address().port };
}

/** Processes that do their best to get away: a new session, a double fork, no variables, ignoring TERM. */
export function runaways() {
  const seconds = `600.${Math.floor(Math.random() * 1e9)}`;
  const sleep = `sleep "600.$n"`;
  return {
    start: `n=${seconds.slice(4)}; ${sleep} & (setsid env -i ${sleep} >/dev/null 2>&1 &); (trap '' TERM HUP; ${sleep} &)`,
    async count() {
      const { stdout } = await execa('ps', ['-A', '-o', 'args=']);
      return stdout.split('\n').filter((line) => line.trim() === `sleep ${seconds}`).length;
    },
  };
}

/** Another process that opens a shell and runs a command in it, as a worker does. */
export function startWorker(options, command, afterwards = '') {
  const script = `
    const { openShell } = await import(${JSON.stringify(new URL('../../dist/sandbox/shell.js', import.meta.url))});
    const { options, command } = JSON.parse(process.env.JOB);
    const shell = await openShell(options);
    const ran = await shell.run(command, { timeoutMs: 240000, log: options.workspace + '.log' });
    await shell[Symbol.asyncDispose]();
    ${afterwards}`;
  const env = { JOB: JSON.stringify({ options, command }) };
  const worker = execa(process.execPath, ['--input-type=module', '-e', script], { env, reject: false });
  onTestFinished(() => void worker.kill('SIGKILL'));
  return worker;
}

// A pool as a team would run it: one Temporal server, a bare repository, and `handoff worker` in homes of their own.
// The project's own home has no worker and no service.
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { execa } from 'execa';
import { afterAll, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { runGit, temporaryFolder } from '../harness/git.ts';
import { eventually } from '../harness/index.ts';
import { inProject } from '../harness/service.ts';

export const POOL_KEY = 'a-dummy-pool-key-0123456789abcdef';

export async function freePort(): Promise<number> {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await once(listener.close(), 'close');
  return port;
}

/** One serves all of a file's tests. Each has a remote, and so queues, of its own. */
let starting: Promise<TestWorkflowEnvironment> | undefined;
afterAll(async () => (await starting)?.teardown());

export function externalServer() {
  starting ??= TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path: process.env.HANDOFF_TEMPORAL },
      extraArgs: ['--dynamic-config-value', 'history.transferProcessorMaxPollRPS=1000'],
    },
  });
  return starting;
}

export async function makePool(project) {
  const server = await externalServer();
  const remote = join(temporaryFolder(), 'app.git');
  runGit(project.root, 'clone', '--quiet', '--bare', '--config=receive.autogc=false', '.', remote);
  project.git('remote', 'add', 'origin', remote);
  const service = project.ownService();
  project.env('TEMPORAL_ADDRESS', server.address);
  project.env('HANDOFF_POOL_KEY', POOL_KEY);
  project.configure({ remote: 'origin', sandbox: undefined, timeouts: { worker: '10s' } });

  /** Resolves once it is healthy. `settings` are keys of worker.yaml, and `env` its own variables. */
  async function addWorker(settings = {}, env = {}, folder = temporaryFolder(), command?: string) {
    const { home, args, port, metricsPort } = await workerCommand(
      { repositories: [remote], ...settings },
      folder,
      command,
    );
    const child = execa(process.execPath, args, { env: { ...env, HANDOFF_HOME: home }, reject: false });
    let log = '';
    child.stderr.on('data', (text) => {
      log += text;
    });
    onTestFinished(async ({ task }) => {
      child.kill('SIGKILL');
      await child;
      if (task.result?.state === 'fail') console.error(log.slice(-4000));
    });
    const health = async () => (await fetch(`http://127.0.0.1:${port}/healthz`)).status;
    await eventually(async () => {
      if ((await health().catch(() => 0)) !== 200) throw new Error(`The worker is not healthy:\n${log}`);
    });
    return {
      home,
      health,
      metrics: async () => (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text(),
      log: () =>
        log
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line)),
      signal: (name) => void child.kill(name),
      ended: () => child,
      async destroy() {
        child.kill('SIGKILL');
        await child;
        rmSync(home, { recursive: true, force: true, maxRetries: 10 });
      },
    };
  }

  return {
    server,
    remote,
    service,
    addWorker,
    git: (...args: string[]) => runGit(remote, ...args),
    /** The item of each commit on the remote's branch, oldest first. */
    landed: (branch = 'handoff/story') =>
      runGit(
        remote,
        'log',
        '--first-parent',
        '--reverse',
        '--format=%(trailers:key=Handoff-Item,valueonly)',
        branch,
      )
        .split('\n')
        .filter(Boolean),
  };
}

export async function workerCommand(
  settings,
  folder = temporaryFolder(),
  command = inProject('dist/cli/handoff.cjs'),
) {
  const [config, port, metricsPort] = [join(folder, 'worker.yaml'), await freePort(), await freePort()];
  writeFileSync(config, stringify({ sandbox: 'none', ...settings }));
  const options = ['--config', config, '--health', `${port}`, '--metrics', `${metricsPort}`];
  return {
    home: join(folder, 'home'),
    args: [command, 'worker', ...options],
    port,
    metricsPort,
  };
}

// Forking copies the parent's page tables, which in the large worker process costs several times more than git itself.
// So the worker delegates starting git to a small launcher process.
import { type ChildProcess, fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { type GitRequest, type GitResult, spawnFailure, spawnGit } from './spawn.ts';

/** The launcher exits after this long, to free its memory while the service is idle. */
const IDLE_MS = 10_000;

type Launcher = { process: ChildProcess; launch(request: GitRequest): Promise<GitResult> };

let delegating = false;
let launcher: Launcher | undefined;

export function delegateLaunches(): void {
  delegating = true;
}

export function launchGit(request: GitRequest): Promise<GitResult> {
  if (!delegating) return spawnGit(request);
  if (!launcher?.process.connected) launcher = startLauncher();
  return launcher.launch(request);
}

function startLauncher(): Launcher {
  const child = fork(fileURLToPath(new URL('launcher.js', import.meta.url)), {
    execArgv: ['--max-semi-space-size=1'],
    env: {},
    cwd: '/',
    stdio: 'ignore',
    serialization: 'advanced',
    // Ctrl-C must not end it while the worker is still saving its passes.
    detached: true,
  });
  const pending = new Map<number, (result: GitResult) => void>();
  let lastId = 0;
  const idle = setTimeout(() => pending.size === 0 && child.connected && child.disconnect(), IDLE_MS).unref();

  function settle(id: number, result: GitResult) {
    pending.get(id)?.(result);
    pending.delete(id);
    idle.refresh();
    if (pending.size === 0) child.channel?.unref();
  }
  function failAll(why: unknown) {
    // A write can fail before the child is seen to be gone.
    if (launcher?.process === child) launcher = undefined;
    for (const id of pending.keys()) settle(id, spawnFailure(why ?? 'the process that starts it was killed'));
  }
  child.on('message', ([id, result]: [number, GitResult]) => settle(id, result));
  child.on('error', failAll).on('disconnect', failAll).unref();

  return {
    process: child,
    launch: (request) =>
      new Promise((resolve) => {
        pending.set(++lastId, resolve);
        child.channel?.ref();
        child.send([lastId, request]);
      }),
  };
}

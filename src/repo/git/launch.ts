// Starts git. To start a program, the kernel copies the parent's page tables, and for the worker that costs several
// times what git itself does. So the worker has a small process of its own start git for it.
import { type ChildProcess, fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { type GitRequest, type GitResult, spawnFailure, spawnGit } from './spawn.ts';

/** A service that only waits should not keep the launcher's memory. */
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
  const awaited = new Map<number, (launched: GitResult) => void>();
  let lastId = 0;
  const idle = setTimeout(() => awaited.size === 0 && child.connected && child.disconnect(), IDLE_MS).unref();

  function settle(id: number, launched: GitResult) {
    awaited.get(id)?.(launched);
    awaited.delete(id);
    idle.refresh();
    if (awaited.size === 0) child.channel?.unref();
  }
  function failAll(why: unknown) {
    // A write can fail before the child is seen to be gone.
    if (launcher?.process === child) launcher = undefined;
    for (const id of awaited.keys()) settle(id, spawnFailure(why ?? 'the process that starts it was killed'));
  }
  child.on('message', ([id, launched]: [number, GitResult]) => settle(id, launched));
  child.on('error', failAll).on('disconnect', failAll).unref();

  return {
    process: child,
    launch: (request) =>
      new Promise((resolve) => {
        awaited.set(++lastId, resolve);
        child.channel?.ref();
        child.send([lastId, request]);
      }),
  };
}

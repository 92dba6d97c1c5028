// Forking copies the parent's page tables, which in the large worker process costs several times more than git itself.
// So the worker delegates starting git to a small launcher process.
import { type ChildProcess, execFile, fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';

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

export type GitRequest = {
  args: string[];
  env: NodeJS.ProcessEnv;
  input: string | Uint8Array | undefined;
  maxBytes: number;
  timeoutMs?: number | undefined;
};

/** `code` is null if git was killed or never started. `cut` is true if its output exceeded `maxBytes`. */
export type GitResult = { code: number | null; stdout: Buffer; stderr: Buffer; cut: boolean };

const spawnFailure = (why: unknown): GitResult => ({
  code: null,
  stdout: Buffer.alloc(0),
  stderr: Buffer.from(String(why)),
  cut: false,
});

export function spawnGit({ args, env, input, maxBytes, timeoutMs }: GitRequest): Promise<GitResult> {
  return new Promise<GitResult>((resolve) => {
    const options = { cwd: '/', env, encoding: 'buffer', maxBuffer: maxBytes, timeout: timeoutMs } as const;
    const child = execFile('git', args, options, (error, stdout, stderr) => {
      const cut = error?.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER';
      if (typeof error?.code === 'string' && !cut) return resolve(spawnFailure(error.message));
      resolve({ code: child.exitCode, stdout, stderr, cut });
    });
    // Git may end without reading its input.
    child.stdin?.on('error', () => {}).end(input);
  }).catch(spawnFailure);
}

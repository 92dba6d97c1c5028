import { execFile } from 'node:child_process';

export type GitRequest = {
  args: string[];
  env: NodeJS.ProcessEnv;
  input: string | Uint8Array | undefined;
  maxBytes: number;
  timeoutMs?: number | undefined;
};

/** `code` is null if git was killed or never started. `cut` is true if its output exceeded `maxBytes`. */
export type GitResult = { code: number | null; stdout: Buffer; stderr: Buffer; cut: boolean };

export const spawnFailure = (why: unknown): GitResult => ({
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

// Everything that the demo runs on: a copy of the example, a scripted model, and a home and a service of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { copyExample, whyNoSandbox } from '../client/example.ts';
import { type Script, serveScript } from './scripted-model.ts';

const settings = (baseUrl: string, confined: boolean): string => `\
agent:
  model: scripted
  baseUrl: ${baseUrl}
  contextWindow: 32768
parallel: 2
sandbox: ${confined ? 'auto' : 'none'}
`;

/** Keeps this process away from the owner's loops, Temporal server and model. */
function isolateEnvironment(home: string): void {
  for (const name of Object.keys(process.env))
    if (/^(TEMPORAL|OPENAI|ANTHROPIC|GEMINI)_/.test(name)) delete process.env[name];
  Object.assign(process.env, { HANDOFF_HOME: home, TEMPORAL_CONFIG_FILE: join(home, 'absent.toml') });
}

/** Waits for a line. If input ends without one, the demo was killed before it printed the copy's path: delete that too. */
const CLEANUP_SCRIPT = 'read -r _ && gone=$HANDOFF_HOME || gone=$1; shift; "$@" service stop; rm -rf "$gone"';

/** A separate process stops the service and removes its files, so that cleanup happens even if the demo is killed. */
function startCleanupProcess(folder: string): () => Promise<unknown> {
  const handoff = [process.execPath, fileURLToPath(new URL('../../dist/cli/handoff.cjs', import.meta.url))];
  const child = spawn('/bin/sh', ['-c', CLEANUP_SCRIPT, 'sh', folder, ...handoff], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const ended = once(child, 'exit');
  return () => {
    child.stdin.end('\n');
    return ended;
  };
}

/** Disposing of it leaves only `project`, for the owner to look at. `sandboxError` says why there is no sandbox. */
export async function openDemoEnvironment(script: Script, onProgress: (line: string) => void) {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'handoff-demo-')));
  const project = join(folder, 'durations');
  isolateEnvironment(join(folder, 'home'));
  const cleanUp = startCleanupProcess(folder);
  const model = await serveScript(script);
  const dispose = () => cleanUp().then(model.close);
  try {
    const sandboxError = await whyNoSandbox(onProgress);
    const files = { 'handoff.yaml': settings(model.baseUrl, sandboxError === null) };
    await copyExample('durations', project, files);
    return { project, sandboxError, [Symbol.asyncDispose]: dispose };
  } catch (error) {
    await dispose();
    throw error;
  }
}

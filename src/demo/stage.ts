// Everything that the demo runs on: a copy of the example, a scripted model, and a home and a service of its own.
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { copyExample, sandboxObstacle } from '../client/example.ts';
import { stopService } from '../client/service.ts';
import { type Script, serveScript } from './scripted-model.ts';

/** Disposing of it leaves only `project`, for the owner to look at. `obstacle` says why there is no sandbox. */
export type Stage = AsyncDisposable & { project: string; obstacle: string | null };

const settings = (baseUrl: string, confined: boolean): string => `\
agent:
  model: scripted
  baseUrl: ${baseUrl}
  contextWindow: 32768
parallel: 2
sandbox: ${confined ? 'auto' : 'none'}
`;

/** From here on, this process knows nothing of the owner's loops, Temporal server or model. */
function moveInto(home: string): void {
  for (const name of Object.keys(process.env)) if (/^(TEMPORAL|OPENAI)_/.test(name)) delete process.env[name];
  Object.assign(process.env, { HANDOFF_HOME: home, TEMPORAL_CONFIG_FILE: join(home, 'absent.toml') });
}

export async function openStage(script: Script, onProgress: (line: string) => void): Promise<Stage> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'handoff-demo-')));
  const [home, project] = [join(folder, 'home'), join(folder, 'durations')];
  moveInto(home);
  const obstacle = await sandboxObstacle(onProgress);
  const model = await serveScript(script);
  async function clearAway() {
    await stopService().finally(model.close);
    await rm(home, { recursive: true, force: true });
  }
  try {
    await copyExample('durations', project, { 'handoff.yaml': settings(model.baseUrl, obstacle === null) });
  } catch (error) {
    await clearAway();
    throw error;
  }
  return { project, obstacle, [Symbol.asyncDispose]: clearAway };
}

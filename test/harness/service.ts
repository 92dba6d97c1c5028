// Tests share one service, since a cold start takes seconds. A test that kills or damages it gets its own.
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { vi } from 'vitest';
import { serviceStatus, stopService } from '../../src/service/control.ts';
import { serviceFile } from '../../src/service/process/files.ts';
import { isLocked, SERVICE_ROLES, type ServiceRole, sendSignal } from '../../src/service/process/locks.ts';
import { temporaryFolder } from './git.ts';
import { eventually } from './scripted-agent.ts';

export const inProject = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** The service and the command run from dist/, so a stale build would test yesterday's code. */
export function assertBuilt(): void {
  const bundle = inProject('dist/workflows.bundle.js');
  const builtAt = existsSync(bundle) ? statSync(bundle).mtimeMs : 0;
  const sources = readdirSync(inProject('src'), { recursive: true, encoding: 'utf8' });
  const newer = sources.find(
    (path) => /\.\w+$/.test(path) && statSync(join(inProject('src'), path)).mtimeMs > builtAt,
  );
  if (newer) throw new Error(`src/${newer} is newer than the build. Run "npm run build".`);
}

/** From here to the end of the test, HANDOFF_HOME is a new folder, with a service that nothing else uses. */
export function ownService() {
  const home = join(temporaryFolder(), 'home');
  vi.stubEnv('HANDOFF_HOME', home);
  return {
    home,
    status: serviceStatus,
    stop: stopService,

    /** `kill -9`, of all three processes unless some are named. */
    async kill(...named: ServiceRole[]): Promise<void> {
      const { pids } = await serviceStatus();
      const victims = named.length > 0 ? named : SERVICE_ROLES;
      for (const pid of victims.flatMap((role) => pids[role] ?? [])) sendSignal(pid, 'SIGKILL');
      await eventually(async () => {
        const now = (await serviceStatus()).pids;
        const alive = victims.find((role) => pids[role] && isLocked(role) && now[role] === pids[role]);
        if (alive) throw new Error(`The ${alive} is still alive.`);
      });
    },

    async deleteDatabase(): Promise<void> {
      await this.kill();
      for (const suffix of ['', '-wal', '-shm']) rmSync(serviceFile(`temporal.db${suffix}`), { force: true });
    },
  };
}

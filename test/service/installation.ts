// A copy of the built service, with small workflows and activities in place of the loop's.
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { execa } from 'execa';
import { vi } from 'vitest';

const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const fixture = (name) => inProject(`test/fixtures/service/${name}`);

export async function install() {
  const root = mkdtempSync(join(tmpdir(), 'handoff service é-'));
  const built = (path) => join(root, 'dist', path);
  cpSync(inProject('dist'), built(''), { recursive: true });
  cpSync(built('home/snapshot.js'), built('home/real-snapshot.js'));
  cpSync(fixture('activities.js'), built('activities/index.js'));
  cpSync(fixture('snapshot.js'), built('home/snapshot.js'));
  cpSync(inProject('package.json'), join(root, 'package.json'));
  for (const name of ['node_modules', 'prompts']) symlinkSync(inProject(name), join(root, name));
  const logger = new DefaultLogger('ERROR');
  const { code } = await bundleWorkflowCode({ workflowsPath: fixture('workflows.js'), logger });
  writeFileSync(built('workflows.bundle.js'), code);

  const control = await import(built('service/control.js'));
  const homes = [];
  return {
    ...control,
    ...(await import(built('service/connection.js'))),
    built,
    upgrade: () => writeFileSync(built('workflows.bundle.js'), code),
    /** From here on, this process and those that it starts use a new home. */
    newHome() {
      homes.push(join(root, `home ${homes.length}`));
      vi.stubEnv('HANDOFF_HOME', homes.at(-1));
      return homes.at(-1);
    },
    /** Calls a function in a process of its own, as a command would, and prints the result. */
    command(module, name) {
      const script = `console.log(JSON.stringify(await (await import(process.argv[1])).${name}(console.error)))`;
      return execa(process.execPath, ['--input-type=module', '-e', script, built(module)]);
    },
    async remove() {
      await Promise.all(
        homes.map((home) => {
          vi.stubEnv('HANDOFF_HOME', home);
          return this.command('service/control.js', 'stopService');
        }),
      );
      rmSync(root, { recursive: true, force: true });
    },
  };
}

export const eventually = (check) => vi.waitFor(check, { timeout: 45_000, interval: 50 });

/** The ids of the live processes whose command line holds this text. */
export async function processesWith(text) {
  const { stdout } = await execa('ps', ['-axww', '-o', 'pid=,args='], {
    lines: true,
    env: { LC_ALL: 'C.UTF-8' },
  });
  return stdout.filter((line) => line.includes(text)).map((line) => Number.parseInt(line, 10));
}

export const linesOf = (file) => readFileSync(file, 'utf8').trim().split('\n');

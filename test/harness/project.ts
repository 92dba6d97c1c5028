// An owner's repository, with all that the owner can do in it.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa, type Options } from 'execa';
import { onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { removeLoop } from '../../src/client/lifecycle/remove.ts';
import { restoreLoop } from '../../src/client/lifecycle/restore.ts';
import { type StartOptions, startLoop } from '../../src/client/lifecycle/start.ts';
import { findLoop, listLoops } from '../../src/client/loops.ts';
import {
  type Script as ModelScript,
  type ScriptRequest,
  serveScript,
} from '../../src/demo/scripted-model.ts';
import type { ItemSpec } from '../../src/loop/schema/plan.ts';
import { stopService } from '../../src/service/control.ts';
import { type Files, makeCheckout, runGit, temporaryFolder, writeFiles } from './git.ts';
import { driveLoop } from './loop.ts';
import { makeScriptedAgent } from './scripted-agent.ts';
import type { Script } from './scripts.ts';
import { inProject, ownService } from './service.ts';

/** Item id → what the agent does, alone or beside the item's keys in a plan file. The default kind is chore. */
type Items = Record<string, Script | (Partial<ItemSpec> & { does?: Script })>;

/** `settings` are keys of handoff.yaml. With `takeDefaults: false`, the loop stops at its sign-off round. */
type Starting = Partial<StartOptions> & { settings?: object };

export function makeProject() {
  const scripted = makeScriptedAgent();
  const checkouts: string[] = [];
  const ownHomes: string[] = [];
  let settings: object = {
    agent: { kind: 'command', command: scripted.agentCommand },
    gates: { test: 'test ! -e broken' },
    sandbox: 'none',
  };

  function owner(root: string) {
    checkouts.push(root);
    const git = (...args: string[]) => runGit(root, ...args);

    /** Merges keys into handoff.yaml, which git ignores here. `undefined` takes a key out. */
    function configure(keys: object = {}): void {
      settings = { ...settings, ...keys };
      writeFileSync(join(root, 'handoff.yaml'), stringify(settings));
    }
    writeFiles(root, { '.git/info/exclude': '/handoff.yaml\n' });
    configure();

    /** Gives the agent its scripts, and returns the path of a plan file with these items. */
    function plan(items: Items, goal = 'Tell a story'): string {
      const specs = Object.entries(items).map(([id, item]) => {
        const { does, ...spec } = typeof item === 'string' ? { does: item } : item;
        if (does !== undefined) scripted.script(id, does);
        return { id, title: `Item ${id}`, kind: 'chore', ...spec };
      });
      const path = join(temporaryFolder(), 'plan.yaml');
      writeFileSync(path, stringify({ goal, items: specs }));
      return path;
    }

    async function begin({ settings: keys, ...options }: Starting) {
      if (keys) configure(keys);
      return driveLoop(await startLoop({ cwd: root, name: 'story', takeDefaults: true, ...options }));
    }

    return {
      root,
      git,
      configure,
      plan,
      /** Changes files, and commits nothing. */
      write: (files: Files) => writeFiles(root, files),
      /** Commits `files` on the branch that is checked out, and gives the commit. */
      commit(files: Files, message = 'Change files'): string {
        writeFiles(root, files);
        git('add', '--all', '--force', '--', ...Object.keys(files));
        git('-c', 'user.name=Owner', '-c', 'user.email=owner@example.com', 'commit', '-qnm', message);
        return git('rev-parse', 'HEAD');
      },

      /** `handoff start --from plan.yaml --name story --yes --detach` */
      start: (items: Items, options: Starting = {}) => begin({ from: plan(items), ...options }),
      /** `handoff start <goal>`, which needs `project.model`, or a script for the role "discovery". */
      discover: (goal: string, options: Starting = {}) => begin({ goal, ...options }),
      /** `handoff run <task>`. Its item is T1. */
      run: (task: string, options: Starting = {}) => begin({ task, ...options }),
      restore: async (name = 'story') => driveLoop(await restoreLoop(root, name)),
      /** A loop that was started some other way, as by `cli`. */
      loop: async (name?: string) => driveLoop(await findLoop(root, name)),

      /** The built command, with no terminal. It resolves whatever the exit code, and is killed when the test ends. */
      cli(...words: (string | Options)[]) {
        const args = words.filter((word) => typeof word === 'string');
        const options = words.find((word) => typeof word === 'object');
        const stdin = options?.input === undefined ? 'ignore' : 'pipe';
        const command = [inProject('dist/cli/handoff.cjs'), ...args];
        const child = execa(process.execPath, command, { cwd: root, reject: false, stdin, ...options });
        commands.push(child);
        return child;
      },
    };
  }

  const commands: ReturnType<typeof execa>[] = [];
  const first = owner(makeCheckout({ 'README.md': '# Story\n' }).root);

  return {
    ...scripted,
    ...first,

    /** What handoff.yaml holds. */
    settings: () => settings,

    /** Sets a variable of the owner's shell, or unsets it, until the test ends. */
    env: (name: string, value: string | undefined) => void vi.stubEnv(name, value),

    /** Turns the sandbox on. The backstage folder is granted, so that scripts work as they do without it. */
    confine(grants: { paths?: string[] } & Record<string, unknown> = {}): void {
      first.configure({ sandbox: { ...grants, paths: [scripted.backstage, ...(grants.paths ?? [])] } });
    },

    /** Sets the built-in agent up on a scripted model, with no reviewer. Gives the requests, as they come. */
    async model(script: ModelScript, agent: object = {}): Promise<ScriptRequest[]> {
      const requests: ScriptRequest[] = [];
      const { baseUrl, close } = await serveScript((request) => {
        requests.push(request);
        return script(request);
      });
      onTestFinished(close);
      first.configure({
        agent: { model: 'scripted', baseUrl, contextWindow: 128_000, ...agent },
        review: false,
      });
      return requests;
    },

    /** The same owner in a fresh clone, which has the loops' branches only as origin's. */
    clone(origin = '.') {
      const root = join(temporaryFolder(), 'clone');
      runGit(first.root, 'clone', '--quiet', '--no-local', origin, root);
      return owner(root);
    },

    /** For a test that kills the service, or that needs an empty home. Call it before starting a loop. */
    ownService() {
      const service = ownService();
      ownHomes.push(service.home);
      return service;
    },

    async [Symbol.asyncDispose]() {
      for (const command of commands) command.kill('SIGKILL');
      await Promise.allSettled(commands);
      for (const home of ownHomes) {
        vi.stubEnv('HANDOFF_HOME', home);
        await stopService();
      }
      vi.unstubAllEnvs();
      const loops = (await listLoops(null)).filter(({ checkout }) => checkouts.includes(checkout));
      // With the repository gone, no checked-out branch stands in the way.
      for (const root of checkouts)
        rmSync(join(root, '.git'), { recursive: true, force: true, maxRetries: 5 });
      await Promise.all(loops.map((loop) => removeLoop(loop)));
    },
  };
}

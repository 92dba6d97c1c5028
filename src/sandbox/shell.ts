// The only way in which an agent's or a gate's process is started.
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Grants, Settings } from '../loop/settings.ts';
import { type Bounds, newMark, type Outcome, runCommand } from './command.ts';
import { commandEnvironment, pick } from './environment.ts';
import { hostSteward } from './link.ts';

export type ShellOptions = {
  workspace: string;
  /** The loop's package cache. */
  cache: string;
  /** The root of the owner's repository. */
  checkout: string;
  /** From `ownerEnvironment`. Commands get only the allow-list and what is granted. */
  environment: Record<string, string>;
  sandbox: Settings['sandbox'];
  /** Given by answering, on top of those in the settings. */
  grants: Grants;
  /** Folders of the engine's to show read-only. */
  readable?: string[];
};

type RunOptions = Bounds & {
  env?: Record<string, string> | undefined;
  /** For this command alone: an agent's model endpoint and key. */
  extra?: Grants | undefined;
};

export type Ran = Outcome & {
  /** What the sandbox refused, worded for a model. */
  refusals: string[];
};

/** Disposing of it ends every process that it started, and removes `temp`. */
export type Shell = AsyncDisposable & {
  /** A private folder, with the same path inside and out. */
  temp: string;
  run(command: string, options: RunOptions): Promise<Ran>;
};

const slotsTaken = new Set<number>();

export async function openShell(options: ShellOptions): Promise<Shell> {
  const temp = await realpath(await mkdtemp(join(tmpdir(), 'handoff-')));
  const marks: number[] = [];
  return {
    temp,
    async run(command, bounds) {
      const granted = [options.sandbox, options.grants, bounds.extra ?? {}].flatMap((grants) =>
        typeof grants === 'string' ? [] : (grants.variables ?? []),
      );
      let slot = 1;
      while (slotsTaken.has(slot)) slot++;
      slotsTaken.add(slot);
      const env = {
        ...commandEnvironment(options.environment),
        ...pick(options.environment, (name) => granted.includes(name)),
        TMPDIR: temp,
        HANDOFF_SLOT: String(slot),
        ...bounds.env,
      };
      const mark = newMark();
      marks.push(mark);
      const launch = { link: hostSteward(), mark, command, prefix: [], cwd: options.workspace, env };
      try {
        return { ...(await runCommand({ ...launch, secrets: options.environment }, bounds)), refusals: [] };
      } finally {
        slotsTaken.delete(slot);
      }
    },
    async [Symbol.asyncDispose]() {
      if (marks.length > 0) await hostSteward().ask({ is: 'kill', marks });
      await rm(temp, { recursive: true, force: true });
    },
  };
}

// The only way in which an agent's or a gate's process is started.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { withMutex } from '../home/mutex.ts';
import type { Grants, Settings } from '../loop/schema/settings.ts';
import { makeTemp, removeTemp } from './files/temp.ts';
import { redactor } from './output/secrets.ts';
import { PROXY_VARIABLE, pick } from './policy/environment.ts';
import { policyFor } from './policy/policy.ts';
import { newMark, type ProcessResult, type RunOptions, runCommand } from './processes/command.ts';
import { type Executor, killMarked, retainHostExecutor } from './processes/executor-client.ts';
import { type Program, startProgram } from './processes/program.ts';
import { refusedWrites } from './refusals.ts';
import { openSandbox, openUnconfined, type Sandbox } from './sandbox.ts';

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
  /** The snapshots of sibling repositories, which are read-only too. */
  context?: string[];
};

export type CommandOptions = {
  env?: Record<string, string> | undefined;
  /** For this command alone: an agent's model endpoint and key. */
  extra?: Grants | undefined;
  /** Granted variables that this command must not get. */
  withheld?: string[] | undefined;
};

export type CommandResult = ProcessResult & {
  /** What the sandbox refused, worded for a model. */
  refusals: string[];
};

/** Disposing of it ends every process that it started, and removes `temp`. */
export type Shell = AsyncDisposable & {
  /** A private folder, with the same path inside and out. */
  temp: string;
  /** How Node is called inside. */
  node: string;
  context: string[];
  /** The folders of `context` that a command has said it could not write to. */
  writeAttempts: Set<string>;
  run(command: string, options: RunOptions & CommandOptions): Promise<CommandResult>;
  /** `onStderr` also hears of each connection that the sandbox refuses. */
  start(command: string, outfit: CommandOptions, onStderr: (text: string) => void): Promise<Program>;
};

const MOST_REFUSALS = 8;
const slotsTaken = new Set<number>();

/** A shell keeps its slots to the end, since what a command left running may still use its slot's port. */
function openSlots() {
  const held = new Map<number, 'busy' | 'free'>();
  return {
    take() {
      let slot = 1;
      while (slotsTaken.has(slot) && held.get(slot) !== 'free') slot++;
      slotsTaken.add(slot);
      held.set(slot, 'busy');
      return { slot, [Symbol.dispose]: () => void held.set(slot, 'free') };
    },
    release() {
      for (const slot of held.keys()) slotsTaken.delete(slot);
      held.clear();
    },
  };
}

export async function openShell(options: ShellOptions): Promise<Shell> {
  const { sandbox, environment, workspace, context = [] } = options;
  const root = await makeTemp();
  const temp = join(root, 'tmp');
  await mkdir(temp);
  const standing = [typeof sandbox === 'string' ? {} : sandbox, options.grants];
  const image = typeof sandbox === 'string' ? undefined : sandbox.image;
  const redact = redactor(environment);
  const slots = openSlots();
  const marks = new Map<Executor, number[]>();
  const opened: Promise<Sandbox | null>[] = [];
  const current = new Map<string, Promise<Sandbox>>();
  const attempts = new Set<string>();
  const steward = retainHostExecutor();
  let disposed = false;

  function noteTrespass(command: string, output: string): void {
    for (const folder of refusedWrites(workspace, context, command, output)) attempts.add(folder);
  }

  async function open(extra: Grants): Promise<Sandbox> {
    if (sandbox === 'none') return openUnconfined(environment);
    return openSandbox(policyFor(options, [...standing, extra], temp), {
      image,
      owner: environment,
      parent: root,
    });
  }

  /** Commands with the same grants share a sandbox, so one can call a server that another started. */
  async function enclosureFor(extra: Grants): Promise<Sandbox> {
    const key = JSON.stringify(Object.entries(extra).filter(([, granted]) => granted?.length));
    const known = current.get(key);
    const enclosure = await known?.catch(() => null);
    if (enclosure?.link.alive()) return enclosure;
    if (current.get(key) !== known) return enclosureFor(extra);
    if (disposed) throw new Error('The shell is closed.');
    const opening = open(extra);
    current.set(key, opening);
    opened.push(opening.catch(() => null));
    return opening;
  }

  async function prepare(command: string, { extra = {}, env: given, withheld = [] }: CommandOptions) {
    const enclosure = await enclosureFor(extra);
    if (disposed) throw new Error('The shell is closed.');
    const { link, prefix } = enclosure;
    const granted = [...standing, extra]
      .flatMap(({ variables = [] }) => variables)
      .filter((name) => !withheld.includes(name) && !PROXY_VARIABLE.test(name));
    const lease = slots.take();
    const env = {
      ...enclosure.env,
      ...pick(environment, (name) => granted.includes(name)),
      TMPDIR: temp,
      HANDOFF_SLOT: String(lease.slot),
      // So that an agent can run a gate's command as it is written.
      HANDOFF_JUNIT: join(temp, 'junit.xml'),
      ...given,
    };
    const mark = newMark();
    marks.set(link, [...(marks.get(link) ?? []), mark]);
    return {
      enclosure,
      lease,
      launch: { link, mark, command, prefix, cwd: workspace, env, secrets: environment },
    };
  }

  async function run(command: string, bounds: RunOptions & CommandOptions): Promise<CommandResult> {
    bounds.signal?.throwIfAborted();
    const { enclosure, lease, launch } = await prepare(command, bounds);
    using _lease = lease;
    const { events } = enclosure;
    const refused = new Set<string>();
    const note = (why: string) => refused.size < MOST_REFUSALS && refused.add(why);
    events.on('refusal', note);
    const outcome = await runCommand(launch, bounds).finally(() => events.off('refusal', note));
    noteTrespass(command, outcome.output);
    if (outcome.exitCode !== 0) enclosure.explain(outcome.output).forEach(note);
    return { ...outcome, refusals: [...refused].map(redact) };
  }

  return {
    temp,
    node: image ? 'node' : process.execPath,
    context,
    writeAttempts: attempts,
    run,
    async start(command, outfit, onStderr) {
      const { enclosure, launch } = await prepare(command, outfit);
      enclosure.events.on('refusal', (why) => onStderr(`${redact(why)}\n`));
      return startProgram(launch, (text) => {
        noteTrespass(command, text);
        onStderr(text);
      });
    },
    async [Symbol.asyncDispose]() {
      using _steward = steward;
      disposed = true;
      await Promise.all([...marks].map(([link, marks]) => killMarked(link, marks)));
      await Promise.all(opened.map(async (opening) => (await opening)?.close()));
      slots.release();
      await removeTemp(root);
    },
  };
}

export function succeeded(ran: CommandResult): boolean {
  return ran.end === 'exit' && ran.exitCode === 0;
}

// Commands that cannot run side by side, because of a fixed port or one database.

/** Takes turns with every other such command of this worker, whatever its loop: ports belong to the machine. */
export const runExclusively = <T>(run: () => Promise<T>, signal: AbortSignal): Promise<T> =>
  withMutex('exclusive', run, signal);

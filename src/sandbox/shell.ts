// The only way in which an agent's or a gate's process is started.

import { EventEmitter } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { withMutex } from '../home/mutex.ts';
import type { Grants } from '../loop/schema/settings.ts';
import { startBubblewrap } from './backends/bubblewrap.ts';
import { startContainer } from './backends/container.ts';
import { startSeatbelt } from './backends/seatbelt.ts';
import { onHost } from './files/paths.ts';
import { makeTemp, removeTemp } from './files/temp.ts';
import { createProxy } from './network/proxy.ts';
import { redactor } from './output/secrets.ts';
import { redirectCheckout } from './policy/checkout.ts';
import { PROXY_VARIABLE, pick } from './policy/environment.ts';
import { asSeenBy } from './policy/fixed-paths.ts';
import { imageOf } from './policy/image.ts';
import { planMounts } from './policy/mounts.ts';
import { homeOf, type Policy, policyFor, type ShellOptions } from './policy/policy.ts';
import type { ProcessResult, RunOptions } from './processes/command.ts';
import { newMark, runCommand, startProgram } from './processes/command.ts';
import { type Executor, hostExecutor, killMarked, retainHostExecutor } from './processes/executor-client.ts';
import { watchLimits } from './processes/limits.ts';
import { likelyRefusals, refusedWrites } from './refusals.ts';

/** `programs` are folders of programs. They are made readable, with their installations, like those on PATH. */
export type CommandGrants = Grants & { programs?: string[] };

export type CommandOptions = {
  env?: Record<string, string> | undefined;
  /** Grants for this command only, such as an agent's model endpoint and key. */
  extra?: CommandGrants | undefined;
  /** Granted variables that this command must not get. */
  withheld?: string[] | undefined;
};

/** `refusals` is what the sandbox refused, worded for a model. */
export type CommandResult = ProcessResult & { refusals: string[] };

/** Disposing of it ends every process that it started, and removes `temp`. */
export type Shell = Awaited<ReturnType<typeof openShell>>;

const MOST_REFUSALS = 8;
const slotsTaken = new Set<number>();

/** HANDOFF_SLOT numbers. A shell keeps them until it closes, as a background process may still use its slot's port. */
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

export async function openShell(options: ShellOptions) {
  const { sandbox: setting, environment, workspace, context = [] } = options;
  const root = await makeTemp();
  const temp = join(root, 'tmp');
  await mkdir(temp);
  const redirects = redirectCheckout(options, homeOf(options), join(root, 'redirects'));
  const standing = [typeof setting === 'string' ? {} : setting, options.grants];
  const image = imageOf(setting);
  const redact = redactor(environment);
  const asSeen = asSeenBy(options);
  const slots = openSlots();
  const marks = new Map<Executor, number[]>();
  const opened: Promise<Sandbox | null>[] = [];
  const current = new Map<string, Promise<Sandbox>>();
  const writeAttempts = new Set<string>();
  const hostLease = retainHostExecutor();
  let disposed = false;
  let overLimit = new AbortController();
  let overDisk: string | null = null;
  const killAll = () => Promise.all([...marks].map(([executor, marks]) => killMarked(executor, marks)));
  const watch = watchLimits({
    limits: options.limits,
    root,
    folders: [workspace, options.cache, ...(options.installs ? [options.installs] : [])],
    marks,
    async onExceeded(why, key) {
      if (key === 'disk') overDisk = why;
      overLimit.abort(why);
      overLimit = new AbortController();
      await killAll();
    },
  });

  function noteWriteAttempts(command: string, output: string): void {
    const refused = refusedWrites(asSeen(workspace), context.map(asSeen), command, output);
    for (const folder of refused) writeAttempts.add(onHost(workspace, folder));
  }

  async function open({ programs = [], ...extra }: CommandGrants): Promise<Sandbox> {
    const PATH = [environment.PATH ?? '', ...programs].join(':');
    const own = { ...options, environment: { ...environment, PATH } };
    if (setting !== 'none')
      return openSandbox(policyFor(own, [...standing, extra], temp, redirects), image, root);
    const unconfined = { executor: hostExecutor(), prefix: [], env: redirects.env };
    return { ...unconfined, close: async () => {}, events: new EventEmitter(), explain: () => [] };
  }

  /** Commands with the same grants share a sandbox, so one can call a server that another started. */
  async function sandboxFor(extra: CommandGrants): Promise<Sandbox> {
    const key = JSON.stringify(Object.entries(extra).filter(([, granted]) => granted?.length));
    const known = current.get(key);
    const sandbox = await known?.catch(() => null);
    if (sandbox?.executor.alive()) return sandbox;
    if (current.get(key) !== known) return sandboxFor(extra);
    if (disposed) throw new Error('The shell is closed.');
    const opening = open(extra);
    current.set(key, opening);
    opened.push(opening.catch(() => null));
    return opening;
  }

  async function prepare(command: string, { extra = {}, env: given, withheld = [] }: CommandOptions) {
    const sandbox = await sandboxFor(extra);
    if (disposed) throw new Error('The shell is closed.');
    const { executor, prefix } = sandbox;
    const granted = [...standing, extra]
      .flatMap(({ variables = [] }) => variables)
      .filter((name) => !withheld.includes(name) && !PROXY_VARIABLE.test(name));
    const variables = Object.entries(pick(environment, (name) => granted.includes(name))).map(
      ([name, value]) => [name, redirects.env[name] ?? redirects.variable(name, value)],
    );
    sandbox.refresh?.();
    const lease = slots.take();
    const inherited = Object.entries<string>({ ...sandbox.env, ...Object.fromEntries(variables) });
    const env = {
      ...Object.fromEntries(inherited.map(([name, value]) => [name, asSeen(value)])),
      TMPDIR: temp,
      HANDOFF_SLOT: String(lease.slot),
      // So that an agent can run a gate's command as it is written.
      HANDOFF_JUNIT: join(temp, 'junit.xml'),
      ...given,
    };
    const mark = newMark();
    marks.set(executor, [...(marks.get(executor) ?? []), mark]);
    const launch = { executor, mark, command, prefix, cwd: asSeen(workspace), env, secrets: environment };
    return { sandbox, lease, launch: { ...launch, overLimit: overLimit.signal } };
  }

  async function run(command: string, runOptions: RunOptions & CommandOptions): Promise<CommandResult> {
    runOptions.signal?.throwIfAborted();
    const { sandbox, lease, launch } = await prepare(command, runOptions);
    using _lease = lease;
    const { events } = sandbox;
    const refused = new Set<string>();
    const note = (why: string) => refused.size < MOST_REFUSALS && refused.add(why);
    events.on('refusal', note);
    const outcome = await runCommand(launch, runOptions).finally(() => events.off('refusal', note));
    noteWriteAttempts(command, outcome.output);
    if (outcome.exitCode !== 0) sandbox.explain(outcome.output).forEach(note);
    return { ...outcome, refusals: [...refused].map(redact) };
  }

  return {
    /** A private folder, with the same path inside and out. */
    temp,
    sandbox: setting,
    /** The command that runs Node inside the sandbox. */
    node: image ? 'node' : process.execPath,
    /** The virtual environment that takes the place of the owner's, if they have one. */
    venv: redirects.venv && asSeen(redirects.venv),
    /** Rewrites the host's paths in a text as commands see them. */
    asSeen,
    context,
    /** The folders of `context` that a command tried to write to, judging by its error output. */
    writeAttempts,
    /** Null unless its commands were ended for writing too much. */
    overDisk: () => overDisk,
    run,
    /** `onStderr` is also told of each connection that the sandbox refuses. */
    async start(command: string, commandOptions: CommandOptions, onStderr: (text: string) => void) {
      const { sandbox, launch } = await prepare(command, commandOptions);
      sandbox.events.on('refusal', (why) => onStderr(`${redact(why)}\n`));
      return startProgram(launch, (text) => {
        noteWriteAttempts(command, text);
        onStderr(text);
      });
    },
    async [Symbol.asyncDispose]() {
      using _hostLease = hostLease;
      disposed = true;
      watch[Symbol.dispose]();
      await killAll();
      await Promise.all(opened.map(async (opening) => (await opening)?.close()));
      slots.release();
      await removeTemp(root);
    },
  };
}

export const succeeded = ({ end, exitCode }: { end: string; exitCode: number | null }): boolean =>
  end === 'exit' && exitCode === 0;

/** For commands that need a fixed port or database. The mutex spans all loops, because ports belong to the machine. */
export const runExclusively = <T>(run: () => Promise<T>, signal: AbortSignal): Promise<T> =>
  withMutex('exclusive', run, signal);

/** One running sandbox with one policy: its executor, its proxy and its private folders. */
type Sandbox = Awaited<ReturnType<typeof openSandbox>>;

async function openSandbox(policy: Policy, image: string | undefined, parent: string) {
  // Emits `refusal` for each connection that the proxy turns away.
  const events = new EventEmitter().setMaxListeners(0);
  const proxy = createProxy(policy.network, (why) => events.emit('refusal', why));
  const plan = planMounts(policy, Boolean(image));
  const input = { policy, plan, proxy, folder: mkdtempSync(join(parent, 'sandbox-')) };
  const startNative = process.platform === 'darwin' ? startSeatbelt : startBubblewrap;
  const started = await (image ? startContainer(input, image) : startNative(input));
  const seen = {
    hidden: [policy.paths.home, policy.paths.checkout, '/home', '/tmp', '/run', '/var', '/srv', '/mnt'],
    shown: plan.mounts.filter(({ access }) => access !== 'hidden').map(({ path }) => policy.asSeen(path)),
    ports: policy.network.ports,
  };
  return { ...started, events, explain: (failedOutput: string) => likelyRefusals(failedOutput, seen) };
}

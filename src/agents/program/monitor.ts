// Shared by `command` and ACP agents: sandbox grants, the first prompt, timing, output capture and checkpoints.
import { statSync } from 'node:fs';
import { basename, isAbsolute } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isLoopback } from '../../http-proxy.ts';
import type { AgentSettings, Grants } from '../../loop/schema/settings.ts';
import { portOf } from '../../sandbox/network/destinations.ts';
import type { Journal } from '../journal/journal.ts';
import type { AgentPass } from '../pass/agent.ts';
import { startClock } from '../pass/clock.ts';
import { heardInBrief } from '../pass/updates.ts';

const TICK_MS = 250;
const CHECKPOINT_MS = 30_000;
const MAX_JOURNAL_CHARS = 2 ** 20;
const SAID_CHARS = 4000;
const RECALLED_STEPS = 20;
const INTERRUPTED =
  'This pass was interrupted and has been started again. Its partial work is already in the working tree: go on from there.';
const INTERPRETER = /^(sh|bash|zsh|node|deno|bun|python[\d.]*|ruby|perl)$/;

/** The file that the command runs, where it is given by its full path. */
function programFile(command: string): string[] {
  const words = command.match(/'[^']*'|"[^"]*"|[^\s;&|]+/g) ?? [];
  const [first = '', second = ''] = words.map((word) => word.replace(/^['"]|['"]$/g, ''));
  const path = INTERPRETER.test(basename(first)) ? second : first;
  return isAbsolute(path) && statSync(path, { throwIfNoEntry: false })?.isFile() ? [`${path}:ro`] : [];
}

/** Sandbox grants for the agent's own process only. They come from the owner's settings alone. */
export function programGrants({ apiKeyEnv, baseUrl, command = '', isForeign }: AgentSettings): Grants {
  const own = { variables: apiKeyEnv ? [apiKeyEnv] : [], paths: isForeign ? [] : programFile(command) };
  if (!baseUrl) return own;
  const url = new URL(baseUrl);
  return isLoopback(baseUrl) ? { ...own, ports: [portOf(url)] } : { ...own, hosts: [url.hostname] };
}

/** A program loses its session with its sandbox, so the prompt of a resumed pass lists its last actions. */
export async function firstPromptFor(pass: AgentPass, instructions: string) {
  const { journal, brief, access } = pass;
  const last = journal.entries.findLast(({ is }) => is === 'brief' || is === 'update');
  if (last?.is !== 'brief' || last.brief !== brief)
    await journal.append({
      is: 'brief',
      instructions,
      brief,
      contextWindow: null,
      heard: heardInBrief(pass),
    });
  await journal.append({ is: 'started' });
  if (access !== 'write' || journal.lastCheckpoint() === null) return `${instructions}\n\n${brief}`;
  await journal.append({ is: 'engine', text: INTERRUPTED });
  const steps = journal.entries.filter((entry) => entry.is === 'action').slice(-RECALLED_STEPS);
  const recalled = steps.map(({ text }) => `- ${text.slice(0, 200)}`);
  return [instructions, brief, INTERRUPTED, ...recalled].join('\n\n');
}

export type ProgramMonitor = ReturnType<typeof monitorProgram>;

export function monitorProgram({ journal, checkpoint, access, timeouts, signal }: AgentPass) {
  const clock = startClock(journal.entries, timeouts.pass);
  const output = recordOutput(journal);
  const over = new AbortController();
  const ended: AbortSignal = AbortSignal.any([signal, over.signal]);
  let savedAt = clock.workedMs();
  let saving: Promise<string | null> = Promise.resolve(null);

  /** Snapshots run one at a time. One can fail if files change during it: that returns null, and the next catches up. */
  function save() {
    saving = saving.then(checkpoint).catch(() => null);
    return saving;
  }

  return {
    workedMs: clock.workedMs,
    expired: clock.expired,
    output,
    save,
    ended,
    end: () => over.abort(),
    /** Waits one tick, and writes the program's output to the journal. Returns false once the monitor has ended. */
    async tick(): Promise<boolean> {
      const goesOn = await sleep(TICK_MS, true, { signal: ended }).catch(() => false);
      output.flush();
      await journal.flush();
      return goesOn;
    },
    /** Saves a checkpoint if files may have changed, and at least every CHECKPOINT_MS. */
    async checkpointIfDue(mayHaveChanged: boolean, workedMs: number) {
      if (access !== 'write' || !(mayHaveChanged || clock.workedMs() - savedAt >= CHECKPOINT_MS)) return;
      savedAt = clock.workedMs();
      const commit = await save();
      if (commit) await journal.append({ is: 'checkpoint', commit, workedMs });
    },
    /** Waits for all writes, and returns the end of the program's output. */
    async close(): Promise<string> {
      await saving;
      const said = output.close();
      await journal.flush();
      return said;
    },
    /** However the pass ends, no snapshot or journal write outlives it. */
    async [Symbol.asyncDispose]() {
      using _clock = clock;
      over.abort();
      await Promise.allSettled([saving, journal.flush()]);
    },
  };
}

/** Puts the head of a program's output in the journal as it comes, and the tail when the program ends. */
function recordOutput(journal: Journal) {
  const earlier = journal.entries.filter((entry) => entry.is === 'output');
  let charsLeft = earlier.reduce((left, { text }) => left - text.length, MAX_JOURNAL_CHARS);
  let pending = '';
  let tail = '';
  let dropped = 0;

  function flush() {
    if (pending) void journal.append({ is: 'output', text: pending });
    pending = '';
  }

  return {
    flush,
    tail: () => tail,
    add(text: string) {
      const kept = text.slice(0, Math.max(0, charsLeft));
      pending += kept;
      charsLeft -= kept.length;
      dropped += text.length - kept.length;
      tail = (tail + text).slice(-SAID_CHARS);
    },
    close(): string {
      if (dropped > tail.length) pending += `\n[${dropped - tail.length} characters left out]\n`;
      if (dropped > 0) pending += tail.slice(-dropped);
      flush();
      return tail.trim();
    },
  };
}

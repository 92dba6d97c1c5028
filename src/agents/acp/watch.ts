// Runs beside a session: saves its work, books what it spends, and ends it when it overstays.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Assignment, Ending } from '../agent.ts';
import { type Clock, inWords } from '../clock.ts';
import { CHECKPOINT_MS } from '../command.ts';
import type { Activity } from './activity.ts';
import type { Troubles } from './trouble.ts';

const WATCH_MS = 250;
/** A program gets this long to start, however short the idle timeout. */
const STARTING_MS = 120_000;
/** How long a program may go on trying, in silence, a request that the server has refused. */
const RETRYING_MS = 20_000;
/** Less than this share of a core is a timer or a poll, not work. */
const BUSY_SHARE = 0.05;

type Watched = {
  name: string;
  activity: Activity;
  troubles: Troubles;
  clock: Clock;
  isOpen(): boolean;
  cpuMs(): Promise<number>;
  save(): Promise<string>;
  book(): Promise<void>;
  ended: AbortSignal;
};

/** Gives an ending if it calls for one before `ended`. */
export async function watch(
  { journal, meter, timeouts, access }: Assignment<unknown>,
  { name, activity, troubles, clock, isOpen, cpuMs, save, book, ended }: Watched,
): Promise<Ending<never> | null> {
  const { state } = activity;
  let savedAt = clock.workedMs();
  let active = { at: savedAt, heard: state.heard };
  /** Of a tool that has gone quiet. */
  let quietCpuMs: number | null = null;
  while (await sleep(WATCH_MS, true, { signal: ended }).catch(() => false)) {
    await activity.flush();
    await book();
    const now = clock.workedMs();
    if (access === 'write' && (state.mayHaveChanged || now - savedAt >= CHECKPOINT_MS)) {
      state.mayHaveChanged = false;
      savedAt = now;
      // Files that change under a snapshot can fail it. The next one makes up for that.
      const commit = await save().catch(() => null);
      // A wait for a silent server is not counted as work if the pass is started again.
      if (commit) await journal.append({ is: 'checkpoint', commit, workedMs: active.at });
    }

    const setback = meter.exhausted();
    if (setback) return { is: 'setback', setback };
    if (journal.isFull()) return { is: 'full', said: '' };
    if (clock.expired.aborted)
      return { is: 'failed', why: `The pass ran out of time after ${inWords(timeouts.pass)}.`, said: '' };

    if (state.heard !== active.heard || state.queued > 0) {
      active = { at: now, heard: state.heard };
      quietCpuMs = null;
    }
    const silence = now - active.at;
    if (!isOpen() && silence < STARTING_MS) continue;
    if (!activity.isUsingTool()) {
      const logged = troubles.loggedError();
      const fault =
        logged && silence >= Math.min(RETRYING_MS, timeouts.idle) && troubles.serversFault(logged);
      if (fault) return fault;
      if (silence < timeouts.idle) continue;
      const detail = `${name} was silent for ${inWords(timeouts.idle)}. ${logged ?? 'Its model may be down, or at a limit.'}`;
      return { is: 'setback', setback: { is: 'outage', detail, waitMs: null } };
    }
    if (silence >= timeouts.idle / 10) quietCpuMs ??= await cpuMs();
    if (silence < timeouts.idle) continue;
    if (Math.abs((await cpuMs()) - (quietCpuMs ?? 0)) < timeouts.idle * BUSY_SHARE) {
      const why = `A tool of the agent's did nothing for ${inWords(timeouts.idle)}, and the agent was ended.`;
      return { is: 'failed', why, said: '' };
    }
    state.heard++;
  }
  return null;
}

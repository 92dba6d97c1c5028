// Runs beside a session: saves its work, books what it spends, and ends it when it overstays.
import type { Assignment, Ending } from '../pass/agent.ts';
import { formatDuration, outOfTime } from '../pass/clock.ts';
import type { ProgramMonitor } from '../program/monitor.ts';
import type { ErrorTracker } from './errors.ts';
import type { Session } from './session.ts';
import type { UpdateTracker } from './updates.ts';
import type { UsageTracker } from './usage.ts';

/** A program gets this long to start, however short the idle timeout. */
const STARTING_MS = 120_000;
/** How long a program may go on trying, in silence, a request that the server has refused. */
const RETRYING_MS = 20_000;
/** Less than this share of a core is a timer or a poll, not work. */
const BUSY_SHARE = 0.05;

type Overseen = {
  watch: ProgramMonitor;
  session: Session;
  activity: UpdateTracker;
  tally: UsageTracker;
  troubles: ErrorTracker;
};

/** Gives an ending if it calls for one before the watch has ended. */
export async function supervise(
  { journal, meter, timeouts }: Assignment<unknown>,
  { watch, session, activity, tally, troubles }: Overseen,
): Promise<Ending<never> | null> {
  const { state } = activity;
  let active = { at: watch.workedMs(), heard: state.heard };
  /** Of a tool that has gone quiet. */
  let quietCpuMs: number | null = null;
  while (await watch.tick()) {
    await tally.book();
    const now = watch.workedMs();
    const { mayHaveChanged } = state;
    state.mayHaveChanged = false;
    // A wait for a silent server is not counted as work if the pass is started again.
    await watch.keepWork(mayHaveChanged, active.at);

    const setback = meter.exhausted();
    if (setback) return { is: 'setback', setback };
    if (journal.isFull()) return { is: 'full', said: '' };
    if (watch.expired.aborted) return { is: 'failed', why: outOfTime(timeouts.pass), said: '' };

    if (state.heard !== active.heard || state.queued > 0) {
      active = { at: now, heard: state.heard };
      quietCpuMs = null;
    }
    const silence = now - active.at;
    if (!state.isOpen && silence < STARTING_MS) continue;
    if (!activity.isUsingTool()) {
      const fault = silence >= Math.min(RETRYING_MS, timeouts.idle) && troubles.loggedFault();
      if (fault) return fault;
      if (silence < timeouts.idle) continue;
      return troubles.silence(timeouts.idle);
    }
    if (silence >= timeouts.idle / 10) quietCpuMs ??= await session.cpuMs();
    if (silence < timeouts.idle) continue;
    if (Math.abs((await session.cpuMs()) - (quietCpuMs ?? 0)) < timeouts.idle * BUSY_SHARE) {
      const why = `A tool of the agent's did nothing for ${formatDuration(timeouts.idle)}, and the agent was ended.`;
      return { is: 'failed', why, said: '' };
    }
    state.heard++;
  }
  return null;
}

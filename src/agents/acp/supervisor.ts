// Runs beside a session: saves checkpoints, charges usage, and enforces the budget, timeouts and permission rules.

import type { ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import { runExclusively } from '../../sandbox/shell.ts';
import { failure } from '../pass/agent.ts';
import { formatDuration, outOfTime } from '../pass/clock.ts';
import { intercept } from '../pass/permissions.ts';
import { nextUpdate } from '../pass/updates.ts';
import { actionOf, isEngineTool } from './calls.ts';
import type { AcpPass, Session } from './session.ts';
import type { UpdateTracker } from './session-updates.ts';

/** A program gets this long to start, however short the idle timeout. */
const STARTING_MS = 120_000;
/** How long a program may go on trying, in silence, a request that the server has refused. */
const RETRYING_MS = 20_000;
/** Less than this share of a core is a timer or a poll, not work. */
const BUSY_SHARE = 0.05;
const UPDATES_EVERY_MS = 1000;

/** Returns an ending when a limit is reached, or null if the monitor ends first. */
export async function supervise(pass: AcpPass, session: Session, updates: UpdateTracker) {
  const { journal, meter, timeouts, monitor } = pass;
  const { state, usage, errors } = updates;
  let active = { at: monitor.workedMs(), updateCount: state.updateCount };
  /** CPU time when a running tool went quiet, to tell a busy tool from a hung one. */
  let quietCpuMs: number | null = null;
  let lookedAt = active.at;
  while (await monitor.tick()) {
    await usage.charge();
    const now = monitor.workedMs();
    const { mayHaveChanged } = state;
    state.mayHaveChanged = false;
    // Record the time of the last activity, so that a retry does not count the wait for a silent server as work.
    await monitor.checkpointIfDue(mayHaveChanged, active.at);

    const setback = meter.exhausted();
    if (setback) return { is: 'setback', setback } as const;
    if (journal.isFull()) return { is: 'full', said: '' } as const;
    if (monitor.expired.aborted) return failure(outOfTime(timeouts.pass));

    // A program hears nothing during its turn, so the turn is ended, between two calls of tools.
    if (state.isOpen && now - lookedAt >= UPDATES_EVERY_MS && !updates.isUsingTool()) {
      lookedAt = now;
      if ((await nextUpdate(pass)) && !updates.isUsingTool()) session.interrupt();
    }

    if (state.updateCount !== active.updateCount || state.queued > 0) {
      active = { at: now, updateCount: state.updateCount };
      quietCpuMs = null;
    }
    const silence = now - active.at;
    if (!state.isOpen && silence < STARTING_MS) continue;
    if (!updates.isUsingTool()) {
      const fault = silence >= Math.min(RETRYING_MS, timeouts.idle) && errors.loggedFault();
      if (fault) return fault;
      if (silence < timeouts.idle) continue;
      return errors.silence(timeouts.idle);
    }
    if (silence >= timeouts.idle / 10) quietCpuMs ??= await session.cpuMs();
    if (silence < timeouts.idle) continue;
    if (Math.abs((await session.cpuMs()) - (quietCpuMs ?? 0)) < timeouts.idle * BUSY_SHARE) {
      const why = `A tool of the agent's did nothing for ${formatDuration(timeouts.idle)}, and the agent was ended.`;
      return failure(why);
    }
    state.updateCount++;
  }
  return null;
}

/** Answers a permission request without waiting for a person: yes, no, or a report that ends the pass to ask the owner. */
export async function permit<Report>(asked: ToolCallUpdate, pass: AcpPass<Report>, updates: UpdateTracker) {
  const { setup, access, exclusive } = pass;
  const { ended } = pass.monitor;
  const call = updates.track({ ...asked, status: 'pending' });
  if (ended.aborted) return false;
  updates.show(call);
  if (isEngineTool(call) || call.kind === 'think') return true;

  const { tool, subjects } = actionOf(call);
  const writes = tool === 'edit' || tool === 'delete';
  // Mode switches are refused, because in another mode the program might stop asking.
  const isBarred = call.kind === 'switch_mode' || access === 'none' || (access === 'read' && writes);
  const refusal = isBarred
    ? { reply: 'Refused: this pass may not do that.' }
    : intercept(setup.settings.permissions ?? {}, pass, { tool, subjects });
  if (refusal) {
    updates.forget(call.toolCallId);
    updates.state.refusals++;
    if ('report' in refusal) return refusal;
    updates.record('engine', refusal.reply);
    return false;
  }

  if (tool !== 'run' || !exclusive.some((gate) => subjects.join().includes(gate))) return true;
  // For an exclusive gate, answer only once the lock is taken, and hold the lock until the call ends.
  updates.state.queued++;
  const hasLock = await new Promise<boolean>((answer) => {
    const run = () => {
      answer(true);
      return updates.endOf(call, ended);
    };
    runExclusively(run, ended).catch(() => answer(false));
  });
  updates.state.queued--;
  return hasLock;
}

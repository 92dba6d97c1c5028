// Answers a program's permission requests from the owner's rules, without waiting for a person.
import type { ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import { runExclusively } from '../../sandbox/shell.ts';
import { intercept } from '../pass/permissions.ts';
import { actionOf, isEngineTool } from './calls.ts';
import type { AcpPass } from './session.ts';
import type { UpdateTracker } from './updates.ts';

/** Returns whether the call is allowed, or a report that ends the pass and asks the owner about it. */
export async function decideOn<Report>(asked: ToolCallUpdate, pass: AcpPass<Report>, updates: UpdateTracker) {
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

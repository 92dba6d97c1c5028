// Answers a program's requests for permission, at once and with no person in the way.
import type { ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import type { ToolPermissions } from '../../loop/schema/settings.ts';
import { runExclusively } from '../../sandbox/shell.ts';
import type { Assignment } from '../pass/agent.ts';
import { intercept } from '../pass/permissions.ts';
import { actionOf, isEngineTool } from './calls.ts';
import type { UpdateTracker } from './updates.ts';

/** A report ends the pass with a question about the call. */
export async function answerPermissionRequest<Report>(
  asked: ToolCallUpdate,
  rules: ToolPermissions | undefined,
  assignment: Assignment<Report>,
  { activity, ended }: { activity: UpdateTracker; ended: AbortSignal },
): Promise<boolean | { report: Report }> {
  const { access, exclusive } = assignment;
  const call = activity.track({ ...asked, status: 'pending' });
  if (ended.aborted) return false;
  activity.show(call);
  if (isEngineTool(call) || call.kind === 'think') return true;

  const { tool, subjects } = actionOf(call);
  const writes = tool === 'edit' || tool === 'delete';
  // In another mode, it might stop asking.
  const isBarred = call.kind === 'switch_mode' || access === 'none' || (access === 'read' && writes);
  const objection = isBarred
    ? { reply: 'Refused: this pass may not do that.' }
    : intercept(rules, assignment, { tool, subjects });
  if (objection) {
    activity.forget(call.toolCallId);
    activity.state.refusals++;
    if ('report' in objection) return objection;
    activity.record('engine', objection.reply);
    return false;
  }

  if (tool !== 'run' || !exclusive.some((gate) => subjects.join().includes(gate))) return true;
  // The answer waits for the gate's turn, which is then held until the call has ended.
  activity.state.queued++;
  const isItsTurn = await new Promise<boolean>((answer) => {
    const run = () => {
      answer(true);
      return activity.endOf(call, ended);
    };
    runExclusively(run, ended).catch(() => answer(false));
  });
  activity.state.queued--;
  return isItsTurn;
}

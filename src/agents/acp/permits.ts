// Answers a program's requests for permission, at once and with no person in the way.
import type { ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import type { Permissions } from '../../loop/settings.ts';
import { alone } from '../../sandbox/exclusive.ts';
import type { Assignment, Reception } from '../agent.ts';
import { intercept } from '../permissions.ts';
import type { Activity } from './activity.ts';
import { actionOf, isOurs } from './calls.ts';

type Asked<Report> = {
  rules: Permissions | undefined;
  activity: Activity;
  ended: AbortSignal;
  /** Ends the pass with a question about the call. */
  park(report: Report): void;
};

function objectionTo<Report>(
  call: ToolCallUpdate,
  rules: Permissions | undefined,
  assignment: Assignment<Report>,
): Reception<Report> | null {
  const { access } = assignment;
  if (call.kind === 'think') return null;
  const action = actionOf(call);
  const writes = action.tool === 'edit' || action.tool === 'delete';
  // In another mode, it might stop asking.
  const isBarred = call.kind === 'switch_mode' || access === 'none' || (access === 'read' && writes);
  return isBarred ? { reply: 'Refused: this pass may not do that.' } : intercept(rules, assignment, action);
}

export async function permits<Report>(
  asked: ToolCallUpdate,
  assignment: Assignment<Report>,
  { rules, activity, ended, park }: Asked<Report>,
): Promise<boolean> {
  const call = activity.complete(asked);
  if (isOurs(call)) return true;
  if (ended.aborted) return false;
  activity.show(call);
  const objection = objectionTo(call, rules, assignment);
  if (objection) {
    activity.refused(call);
    if ('report' in objection) park(objection.report);
    else activity.record({ is: 'engine', text: objection.reply });
    return false;
  }

  const { tool, subjects } = actionOf(call);
  if (tool !== 'run' || !assignment.exclusive.some((gate) => subjects.join().includes(gate))) return true;
  // The answer waits for the gate's turn, which is then held until the call has ended.
  activity.state.queued++;
  const isItsTurn = await new Promise<boolean>((answer) => {
    const run = () => {
      answer(true);
      return activity.endOf(call, ended);
    };
    alone(run, ended).catch(() => answer(false));
  });
  activity.state.queued--;
  return isItsTurn;
}

import { defineQuery, defineSignal, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import { type Message, receive } from '../loop/owner/messages.ts';
import type { Loop } from '../loop/schema/loop.ts';
import type { Runner } from './runner.ts';

const SIGNALS: Record<Message['is'], string> = {
  verdict: 'Answers a question of the sign-off round',
  answer: 'Answers a parked question',
  steer: "Proposes a change of plan, in the owner's words",
  change: 'Adds, edits, drops or retries items',
  pause: 'Saves the work under way, and waits',
  resume: 'Ends any wait, with the settings as they are now',
  stop: 'Ends the loop, and keeps its branches',
  hours: 'Opens or closes the working hours',
  sync: 'Brings the base branch in',
  extend: 'Discovers afresh, with more to do',
  ask: 'Asks about the loop, and changes nothing',
  tryMerge: 'Gates the merge into a base branch that has moved',
  accept: 'Notes that the branch was merged',
  look: "Looks for the owner's commits",
};

const statusQuery = defineQuery<Loop>('status');

/** Each message is applied as it comes, so there is no inbox to lose across continue-as-new. */
export function listenToOwner(runner: Runner): void {
  setHandler(statusQuery, () => runner.loop, { description: "The loop's whole state" });
  const apply = (name: string, given: unknown) => {
    const message: Message = Object(given);
    if (message.is === name && name in SIGNALS) runner.update((loop) => receive(loop, message, Date.now()));
  };
  // Signals that came before the run's first task would otherwise be taken by name, and not in their order.
  if (!runner.loop.oldRun) setDefaultSignalHandler(apply);
  for (const [name, description] of Object.entries(SIGNALS))
    setHandler(defineSignal<[unknown]>(name), (given) => apply(name, given), { description });
}

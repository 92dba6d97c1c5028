import { defineQuery, defineSignal, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import type { QueryResult } from '../loop/jobs/activities.ts';
import { receive } from '../loop/owner/messages.ts';
import type { Message } from '../loop/schema/message.ts';
import type { Inbox } from './inbox.ts';

const SIGNALS: Record<Message['is'], string> = {
  verdict: 'Answers a question of the sign-off round',
  answer: 'Answers a parked question',
  steer: "Proposes a change of plan, in the owner's words",
  change: 'Adds, edits, drops or retries items',
  revise: 'Sends landed work back, as a follow-up item',
  pause: 'Saves the work under way, and waits',
  resume: 'Ends any wait, with the settings as they are now',
  stop: 'Ends the loop, and keeps its branches',
  hours: 'Opens or closes the working hours',
  sync: 'Brings the base branch in',
  rewrite: 'Replays the loop onto rewritten history',
  extend: 'Discovers afresh, with more to do',
  ask: 'Asks about the loop, and changes nothing',
  tryMerge: 'Gates the merge into a base branch that has moved',
  accept: 'Notes that the branch was merged',
  follow: 'Follows a pull request until it is merged or closed',
  look: "Looks for the owner's commits",
};

const statusQuery = defineQuery<QueryResult>('status');

export function listenToOwner(inbox: Inbox, state: () => QueryResult): void {
  setHandler(statusQuery, state, { description: "The loop's whole state" });
  let count = 0;
  const onSignal = (name: string, payload: unknown) => {
    const message: Message = Object(payload);
    // Without an id there is nobody to send a refusal to. That includes unsigned payloads, which arrive as null.
    if (message.is !== name || typeof message.id !== 'string' || message.id.length > 200) return;
    inbox.put(`signal ${++count}`, (loop, now, malformed) => receive(loop, message, now, malformed), message);
  };
  // Signals that came before the run's first task would otherwise be delivered by name, and not in their order.
  setDefaultSignalHandler(onSignal);
  for (const [name, description] of Object.entries(SIGNALS))
    setHandler(defineSignal<[unknown]>(name), (payload) => onSignal(name, payload), { description });
}

// Requests whose result the owner waits for: a question about the loop, or the gates on a merge for `accept`.
// They change nothing in the plan, so no wait blocks them. If one fails, it is reported at once and not retried.
import { UserError } from '../../errors.ts';
import type { Loop, OwnerRequest } from '../schema/loop.ts';
import type { Delivered, Replied } from '../schema/outcomes.ts';
import type { JobOf } from './jobs.ts';

const MOST_REQUESTS = 20;

export function addRequest(loop: Loop, id: string, task: OwnerRequest['task']): Loop {
  const ended = loop.requests.filter(({ end }) => end !== null).slice(-MOST_REQUESTS);
  const open = loop.requests.filter(({ end }) => end === null);
  if (open.length >= MOST_REQUESTS)
    throw new UserError(
      `Loop ${loop.name} has ${open.length} such requests under way. Try again when they end.`,
    );
  return { ...loop, requests: [...ended, ...open, { id, task, end: null }] };
}

export function endRequest(loop: Loop, id: string, end: OwnerRequest['end']): Loop {
  return {
    ...loop,
    requests: loop.requests.map((request) => (request.id === id ? { ...request, end } : request)),
  };
}

export const abortRequests = (loop: Loop, error: string): Loop =>
  loop.requests.reduce(
    (next, { id, end }) => (end ? next : endRequest(next, id, { is: 'aborted', error })),
    loop,
  );

export const afterReply = (loop: Loop, outcome: Replied, { request }: JobOf<'ask'>): Loop =>
  endRequest(loop, request, outcome);

export const afterAcceptance = (loop: Loop, outcome: Delivered, { request }: JobOf<'acceptance'>): Loop =>
  endRequest(loop, request, outcome.is === 'green' ? outcome : { is: 'red', text: outcome.detail });

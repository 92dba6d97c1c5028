// The token is in local storage and not in a cookie, which would also go to every other port of this machine.
import { useEffect, useState } from 'preact/hooks';
import type { CallName, Input, Output } from '../../calls.ts';

const TOKEN = 'token';

/** `status` is 0 where the server did not answer. */
export type ApiError = { status: number; message: string };
export type Result<Value> = { value: Value; error?: undefined } | { value?: undefined; error: ApiError };
type CallResult<Name extends CallName> = Promise<Result<Output<Name>>>;

async function post(path: string, body: string): Promise<Result<string>> {
  try {
    const headers = { Authorization: `Bearer ${localStorage.getItem(TOKEN)}` };
    const response = await fetch(path, { method: 'POST', headers, body });
    const text = await response.text();
    return response.ok ? { value: text } : { error: { status: response.status, message: text } };
  } catch {
    return {
      error: {
        status: 0,
        message:
          '"handoff ui" is not answering. Run it again in a terminal, and open its link. What you typed is kept.',
      },
    };
  }
}

/** Returns the unparsed reply, so that polling can skip one that has not changed. */
const callForText = <Name extends CallName>(name: Name, input: Input<Name>) =>
  post(`/api/${name}`, JSON.stringify(input));

addEventListener('storage', ({ key }) => key === TOKEN && refresh());

export async function call<Name extends CallName>(name: Name, input: Input<Name>): CallResult<Name> {
  const { value, error } = await callForText(name, input);
  return error ? { error } : { value: JSON.parse(value) };
}

/** Trades a ticket for the token. If the ticket is not valid, the server prints a new link. */
export async function signIn(ticket: string): Promise<void> {
  const { value } = await post('/session', ticket);
  if (value) localStorage.setItem(TOKEN, value);
}

// The page polls every second. A stream would hold one of the browser's six connections for each open tab.
const VISIBLE_POLL_MS = 1000;
const HIDDEN_POLL_MS = 15_000;

const waiting = new Set<() => void>();

export function refresh(): void {
  for (const wake of [...waiting]) wake();
}

const nextPoll = () =>
  new Promise<void>((resolve) => {
    const timer = setTimeout(wake, document.hidden ? HIDDEN_POLL_MS : VISIBLE_POLL_MS);
    function wake() {
      clearTimeout(timer);
      waiting.delete(wake);
      resolve();
    }
    waiting.add(wake);
  });

/** After an error, `value` is the last good one. */
export type Live<Value> = { value?: Value; error?: ApiError };

/** Polls a call. Given a `version`, it calls again only when that changes, or after an error. */
export function useLive<Name extends CallName>(name: Name, input: Input<Name>, version?: string) {
  const subject = JSON.stringify([name, input]);
  const [live, setLive] = useState<Live<Output<Name>> & { subject?: string }>({});
  useEffect(() => {
    let wanted = true;
    async function follow() {
      for (let shown: string | undefined; wanted; await nextPoll()) {
        const { value, error } = await callForText(name, input);
        if (!wanted) return;
        if (error) setLive((last) => ({ ...(last.subject === subject && last), subject, error }));
        else if (value !== shown) setLive({ subject, value: JSON.parse(value) });
        if (!error && version !== undefined) return;
        shown = value;
      }
    }
    void follow();
    return () => {
      wanted = false;
    };
  }, [subject, version]);
  const current: Live<Output<Name>> = live.subject === subject ? live : {};
  return current;
}

// The token is in local storage and not in a cookie, which would also go to every other port of this machine.
import type { CallName, Input, Output } from '../../calls.ts';

const TOKEN = 'token';

/** `status` is 0 where the server did not answer. */
export type ApiError = { status: number; message: string };
export type Result<Value> = { value: Value; error?: undefined } | { value?: undefined; error: ApiError };

async function post(path: string, body: string): Promise<Result<string>> {
  try {
    const headers = { Authorization: `Bearer ${localStorage.getItem(TOKEN)}` };
    const response = await fetch(path, { method: 'POST', headers, body });
    const text = await response.text();
    return response.ok ? { value: text } : { error: { status: response.status, message: text } };
  } catch {
    return { error: { status: 0, message: '"handoff ui" is not answering.' } };
  }
}

/** Returns the unparsed reply, so that polling can skip one that has not changed. */
export const callForText = <Name extends CallName>(name: Name, input: Input<Name>) =>
  post(`/api/${name}`, JSON.stringify(input));

export async function call<Name extends CallName>(
  name: Name,
  input: Input<Name>,
): Promise<Result<Output<Name>>> {
  const { value, error } = await callForText(name, input);
  return error ? { error } : { value: JSON.parse(value) };
}

/** Trades a ticket for the token. If the ticket is not valid, the server prints a new link. */
export async function signIn(ticket: string): Promise<void> {
  const { value } = await post('/session', ticket);
  if (value) localStorage.setItem(TOKEN, value);
}

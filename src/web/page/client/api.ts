// The token is in local storage and not in a cookie, which would also go to every other port of this machine.
import type { CallName, Input, Output } from '../../calls.ts';

const TOKEN = 'token';

/** `status` is 0 where the server did not answer. */
export type ApiError = { status: number; message: string };
export type Result<Value> = { value: Value; trouble?: undefined } | { value?: undefined; trouble: ApiError };

async function post(path: string, body: string): Promise<Result<string>> {
  try {
    const headers = { Authorization: `Bearer ${localStorage.getItem(TOKEN)}` };
    const response = await fetch(path, { method: 'POST', headers, body });
    const text = await response.text();
    return response.ok ? { value: text } : { trouble: { status: response.status, message: text } };
  } catch {
    return { trouble: { status: 0, message: '"handoff ui" is not answering.' } };
  }
}

/** The reply as it came, so that one that has not changed can be passed over. */
export const callForText = <Name extends CallName>(name: Name, input: Input<Name>) =>
  post(`/api/${name}`, JSON.stringify(input));

export async function call<Name extends CallName>(
  name: Name,
  input: Input<Name>,
): Promise<Result<Output<Name>>> {
  const { value, trouble } = await callForText(name, input);
  return trouble ? { trouble } : { value: JSON.parse(value) };
}

/** Without a good ticket, this has the server print a new link. */
export async function signIn(ticket: string): Promise<void> {
  const { value } = await post('/session', ticket);
  if (value) localStorage.setItem(TOKEN, value);
}

import { UserError } from './errors.ts';

/** Of everything that Handoff stores. Raise it with any change that an older Handoff would misread. */
export const FORMAT = 2;

/** `what` names the file or the record, and begins the message. */
export function assertKnownFormat(what: string, stored: unknown): void {
  const { version } = Object(stored);
  if (version > FORMAT)
    throw new UserError(`${what} has format ${version}, from a newer Handoff. Upgrade Handoff to open it.`);
}

/** Undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

import { once } from 'node:events';
import { assertRunByOwner } from '../../client/owner-only.ts';
import { UserError } from '../../errors.ts';
import { line } from '../../views/lines.ts';
import { cyan, dim } from '../../views/text.ts';
import { TICKET_MINUTES } from '../../web/auth.ts';
import { servePage } from '../../web/server.ts';
import { catchInterrupts, print } from '../terminal/output.ts';

const HIGHEST_PORT = 65_535;

export async function ui({ port }: { port?: string }) {
  assertRunByOwner('ui');
  if (port !== undefined && (!/^\d+$/.test(port) || Number(port) > HIGHEST_PORT))
    throw new UserError(`--port takes a number up to ${HIGHEST_PORT}, not ${JSON.stringify(port)}.`);
  using interrupt = catchInterrupts();
  const note = `The link works once, for ${TICKET_MINUTES} minutes. Ctrl-C closes the page; loops keep running.`;
  using _page = await servePage(port === undefined ? null : Number(port), (link) =>
    print([line('Open ', cyan(link)), line(dim(note))]),
  );
  if (!interrupt.signal.aborted) await once(interrupt.signal, 'abort');
}

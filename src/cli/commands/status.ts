import { findLoop, loopStatus } from '../../client/loops.ts';
import { statusView } from '../../views/status.ts';
import { print, printJson } from '../terminal/output.ts';

export default async function status(name: string | undefined, options: { json?: true; all?: true }) {
  const current = await loopStatus(await findLoop(process.cwd(), name));
  if (options.json) printJson(current);
  else print(statusView(current, options.all ?? false, Date.now()));
}

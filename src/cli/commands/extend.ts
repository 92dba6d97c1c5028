import { extendLoop } from '../../client/extend.ts';
import { findLoop } from '../../client/loops.ts';
import { BLANK, bold, line } from '../../views/text.ts';
import { attend, leftRunning } from '../attend.ts';
import { print, showProgress } from '../terminal/output.ts';

export default async function extend(name: string, words: string, options: { yes?: true; detach?: true }) {
  const loop = await findLoop(process.cwd(), name);
  await extendLoop(loop, words, { takeDefaults: options.yes, onProgress: showProgress });
  print([line('Extending loop ', bold(loop.name))]);
  if (options.detach) print([BLANK, ...leftRunning(loop)]);
  else await attend(loop, { isNew: false });
}

import { findLoop } from '../../client/loops.ts';
import { syncLoop } from '../../client/sync.ts';
import { line } from '../../views/text.ts';
import { attend } from '../attend.ts';
import { tell } from '../tell.ts';
import { print, showProgress } from '../terminal/output.ts';

export default async function sync(name: string, { detach }: { detach?: true }) {
  const loop = await findLoop(process.cwd(), name);
  const { status, item } = await syncLoop(loop, { onProgress: showProgress });
  if (item === null) return tell(`The loop has every commit of ${status.base.branch} already.`, status);
  const queued = `The new commits of ${status.base.branch} come in as item ${item}.`;
  if (detach) return tell(queued, status);
  print([line(queued)]);
  await attend(loop, { isNew: false });
}

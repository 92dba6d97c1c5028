import { lookAtBranch } from '../../client/incoming.ts';
import { findLoop } from '../../client/loops.ts';
import { attend } from '../attend.ts';

export default async function watch(name: string | undefined) {
  const loop = await findLoop(process.cwd(), name);
  await lookAtBranch(loop);
  await attend(loop, { isNew: false });
}

import { findLoop } from '../../client/loops.ts';
import { stopLoop } from '../../client/owner.ts';
import { tell } from '../tell.ts';

export default async function stop(name: string) {
  const status = await stopLoop(await findLoop(process.cwd(), name));
  tell(`Stopped. What has landed stays on ${status.branch}.`, status);
}

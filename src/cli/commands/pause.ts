import { findLoop } from '../../client/loops.ts';
import { pauseLoop } from '../../client/owner.ts';
import { tell } from '../tell.ts';

export default async function pause(name: string) {
  const status = await pauseLoop(await findLoop(process.cwd(), name));
  tell(
    status.waiting?.reason === 'paused' ? 'Its work so far is kept.' : 'There is nothing to pause.',
    status,
  );
}

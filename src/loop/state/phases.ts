// What a loop's phase says of it. The workflow, the service and `status` all ask, so this imports no code.
import type { Status } from '../status/status.ts';

export const isFinished = ({ phase }: { phase: string }): boolean =>
  phase === 'stopped' || phase === 'accepted';

export const isOver = (loop: { phase: string }): boolean => isFinished(loop) || loop.phase === 'delivered';

/** Whether the loop will move without its owner. */
export function movesByItself({ phase, waiting, task }: Status): boolean {
  if (phase === 'waiting') return waiting?.until != null || waiting?.reason === 'schedule';
  return phase === 'discovering' || phase === 'running' || (phase === 'delivered' && task !== null);
}

// The log of the latest passes that have ended.
import type { Loop, PassRecord } from '../schema/loop.ts';

/** When the pass last ended or was interrupted. What it spent until then is in the loop's usage. */
export function chargedUntil({ passLog }: Pick<Loop, 'passLog'>, pass: number): number {
  const last = passLog.findLast((record) => record.pass === pass);
  return last ? last.startedAt + last.ms : 0;
}

/** Notes, on the item's last work pass, why its work was sent back. */
export function logFailure(loop: Loop, id: string, failure: PassRecord['failure']): Loop {
  const last = loop.passLog.findLast(({ role, item }) => role === 'work' && item === id);
  return { ...loop, passLog: loop.passLog.map((one) => (one === last ? { ...one, failure } : one)) };
}

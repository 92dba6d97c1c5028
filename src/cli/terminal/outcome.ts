// How a command ends: what it says, and its exit code.
import type { LoopStatus } from '../../client/loops.ts';
import { line, sections } from '../../views/lines.ts';
import { nextSteps } from '../../views/next-steps.ts';
import { headline, notices } from '../../views/status.ts';
import { print } from './output.ts';

export const EXIT = { delivered: 0, failed: 1, needsOwner: 2, detached: 130 };

export function exitCodeOf({ phase, needsRestore }: LoopStatus): number {
  if (needsRestore || phase === 'stopped') return EXIT.failed;
  return phase === 'delivered' || phase === 'accepted' ? EXIT.delivered : EXIT.needsOwner;
}

/** Prints what a command did, the loop's state, and what to type next. */
export function printOutcome(done: string, status: LoopStatus): void {
  print(sections([line(done)], [headline(status), ...notices(status, Date.now())], nextSteps(status)));
}

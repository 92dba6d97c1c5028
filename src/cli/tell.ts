import type { LoopStatus } from '../client/loops.ts';
import { nextSteps } from '../views/next.ts';
import { headline, notices } from '../views/status.ts';
import { line, sections } from '../views/text.ts';
import { print } from './terminal/output.ts';

/** What a command did, where that leaves the loop, and what to type next. */
export function tell(done: string, status: LoopStatus): void {
  print(sections([line(done)], [headline(status), ...notices(status, Date.now())], nextSteps(status)));
}

import type { LoopStatus } from '../client/loops.ts';
import { openQuestions, tally } from '../views/standing.ts';
import { gist } from '../views/text.ts';

/** Where a loop stands, in a few lines. Every result has it. */
export function standingOf(status: LoopStatus) {
  const { id, name, goal, phase, waiting, task, needsRestore, serviceRunning } = status;
  return {
    id,
    name,
    goal: gist(goal, 300),
    phase,
    waiting: waiting && { ...waiting, detail: gist(waiting.detail, 600) },
    task,
    items: tally(status),
    openQuestions: openQuestions(status).length,
    needsRestore,
    serviceRunning,
  };
}

import { gist } from '../cli/terminal/text.ts';
import { openQuestions, tally } from '../cli/views/standing.ts';
import type { LoopStatus } from '../client/loops.ts';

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

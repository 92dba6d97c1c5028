// Questions about a loop's phase. `handoff status` loads this file, so it imports no code.
import type { Loop, Phase, Round } from '../schema/loop.ts';

/** A loop, or its status. */
type Phased = { phase: Phase | string };

const nameOf = ({ phase }: Phased): string => (typeof phase === 'string' ? phase : phase.is);

export const isFinished = (loop: Phased): boolean => ['stopped', 'accepted'].includes(nameOf(loop));

export const isOver = (loop: Phased): boolean => isFinished(loop) || nameOf(loop) === 'delivered';

export const wasDelivered = (loop: Phased): boolean => ['delivered', 'accepted'].includes(nameOf(loop));

/** Items can be worked on, or added. */
export const isActive = (loop: Phased): boolean => ['running', 'delivered'].includes(nameOf(loop));

/** The sign-off round that is unfinished, even if the loop is stopped. Null once the loop is armed. */
export function roundOf({ phase }: Loop): Round | null {
  const current = phase.is === 'stopped' ? phase.during : phase;
  return current && 'round' in current ? current.round : null;
}

/** The job that works on the loop as a whole. */
export const taskOf = ({ phase }: Loop) => ('task' in phase ? phase.task : null);

export function stop(loop: Loop): Loop {
  const { phase } = loop;
  if (phase.is === 'stopped') return loop;
  return { ...loop, phase: { is: 'stopped', during: 'round' in phase ? phase : null } };
}

type Progress = {
  phase: string;
  waiting: { reason: string; until: string | null } | null;
  task: string | null;
};

/** Whether a loop with this status will make progress without its owner. */
export function movesByItself({ phase, waiting, task }: Progress): boolean {
  if (phase === 'waiting') return waiting?.until != null || waiting?.reason === 'schedule';
  return phase === 'discovering' || phase === 'running' || (phase === 'delivered' && task !== null);
}

/** For an item or a merge in a status. */
export const isUnfinished = ({ state }: { state: string }): boolean =>
  state !== 'done' && state !== 'dropped';

// Reading and updating the runs of the full gates.
import type { FullRuns, Loop } from '../schema/loop.ts';
import { checksOf } from './checks.ts';
import { fnvHash } from './hash.ts';

const NO_RUNS: FullRuns = { running: null, ended: [], failure: null, repairs: [] };
const RUNS_KEPT = 50;

export const fullRunsOf = (loop: Loop): FullRuns => loop.full ?? NO_RUNS;

export const updateFullRuns = (loop: Loop, change: Partial<FullRuns>): Loop => ({
  ...loop,
  full: { ...fullRunsOf(loop), ...change },
});

/** A run counts only while this stays the same. Null if there is no full gate. */
export function fullCommands(loop: Loop): string | null {
  const { setup, fullGates } = checksOf(loop);
  return fullGates ? fnvHash(JSON.stringify([setup, fullGates])) : null;
}

/** The ended runs of the commands that are in force. */
export function currentRuns(loop: Loop): FullRuns['ended'] {
  const commands = fullCommands(loop);
  return fullRunsOf(loop).ended.filter((run) => run.commands === commands);
}

export const runAt = (loop: Loop, commit: string) =>
  currentRuns(loop).findLast((run) => run.commit === commit);

export const lastGreen = (loop: Loop) =>
  currentRuns(loop).findLast(({ red }) => red === null)?.commit ?? null;

export function addRun(loop: Loop, run: Omit<FullRuns['ended'][number], 'commands' | 'gates'>): Loop {
  const commands = fullCommands(loop);
  if (commands === null) return loop;
  const ended = { ...run, commands, gates: Object.keys(checksOf(loop).fullGates ?? {}) };
  return updateFullRuns(loop, { ended: [...fullRunsOf(loop).ended, ended].slice(-RUNS_KEPT) });
}

/** The requests of `accept` that wait for the full gates. */
export const awaitingFullGates = ({ requests }: Loop) =>
  requests.flatMap(({ id, task, end }) => (task.is === 'fullGates' && !end ? [{ id, ...task }] : []));

/** The run that `accept` waits for, which goes first. It takes over one that is under way on the same commit. */
export function requestedRun(loop: Loop): FullRuns['running'] {
  const [request] = awaitingFullGates(loop);
  if (!request) return null;
  const { running } = fullRunsOf(loop);
  const commands = fullCommands(loop) ?? '';
  const isSame = running?.commit === request.commit && running.commands === commands;
  return isSame ? running : { commit: request.commit, commands, fresh: true };
}

/** After a rewrite or a restore, the commit of a run or a failure may be gone. `isGreen`: the new tip is known to pass. */
export function afterNewTip(loop: Loop, isGreen: boolean): Loop {
  if (!loop.full) return loop;
  const { ended, failure } = loop.full;
  const last = ended.findLast(({ red }) => red === null);
  const kept = ended.filter(({ commit }) => commit !== failure?.commit);
  const next = updateFullRuns(loop, { running: null, failure: null, ended: kept });
  return isGreen ? addRun(next, { fresh: true, ms: 0, ...last, commit: loop.tip, red: null }) : next;
}

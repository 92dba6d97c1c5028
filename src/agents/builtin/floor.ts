// Whose turn it is in a team. It is worked out from the journal alone, so a team resumes like one agent.
import type { Team } from '../../loop/settings.ts';
import type { Entry, Yield } from '../segments.ts';

type Member = Team['agents'][number];

export type Floor = {
  /** Null before the first turn. */
  holder: Member | null;
  /** Calls that the holder has made in this turn. */
  operations: number;
  yielded: Yield | null;
  /** Those who have called `stop`, with its arguments, since anybody last talked or changed a file. */
  agreed: Map<string, unknown>;
  /** Those who have yielded, and have had nothing new to look at since. */
  resting: Set<string>;
  tree: string | null;
};

export function floorOf({ agents }: Team, entries: Entry[]): Floor {
  const empty = { holder: null, operations: 0, yielded: null, tree: null };
  const floor: Floor = { ...empty, agreed: new Map(), resting: new Set() };
  for (const entry of entries) {
    if (entry.is === 'floor') {
      // The owner may have changed the team while the pass was paused.
      const holder = agents.find(({ name }) => name === entry.agent) ?? null;
      Object.assign(floor, { holder, operations: 0, yielded: null });
    }
    if (entry.is !== 'result' || !floor.holder) continue;
    const { tree = floor.tree, yielded } = entry;
    if (tree !== floor.tree || yielded?.is === 'talk') {
      floor.agreed.clear();
      floor.resting.clear();
    }
    if (yielded) floor.resting.add(floor.holder.name);
    if (yielded?.is === 'stop') floor.agreed.set(floor.holder.name, yielded.input);
    Object.assign(floor, { tree, operations: floor.operations + 1, yielded: yielded ?? floor.yielded });
  }
  return floor;
}

export const isTurnSpent = ({ schedule }: Team, { holder, operations }: Floor): boolean =>
  schedule === 'roundRobin' && holder !== null && operations >= holder.operations;

/** Who gets the floor now, or null if its holder goes on. */
export function nextHolder(team: Team, floor: Floor): Member | null {
  const { schedule, agents } = team;
  const { holder, yielded, agreed, resting } = floor;
  const hasWork = ({ name }: Member) => !agreed.has(name);
  if (schedule === 'priority') {
    const ranked = agents.toSorted((a, b) => b.priority - a.priority);
    const first = ranked.find(({ name }) => !resting.has(name)) ?? ranked.find(hasWork) ?? null;
    return first === holder && !yielded ? null : first;
  }
  if (holder && !yielded && !isTurnSpent(team, floor)) return null;
  const after = holder ? agents.indexOf(holder) + 1 : 0;
  const inOrder = [...agents.slice(after), ...agents.slice(0, after)];
  const addressee = schedule === 'token' && yielded?.is === 'talk' ? yielded.to : undefined;
  return inOrder.find(({ name }) => name === addressee) ?? inOrder.find(hasWork) ?? null;
}

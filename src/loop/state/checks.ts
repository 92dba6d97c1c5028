// The set-up command and the gates in force.
import type { Item, Loop } from '../schema/loop.ts';
import type { Gates } from '../schema/settings.ts';
import type { Checks } from '../schema/texts.ts';

/** `migrations` are changes of gates that have yet to land. */
export function checksOf({ config, checks }: Loop, ...migrations: Gates[]): Checks {
  const entries = [checks.proposed.gates, config.gates, checks.overrides, ...migrations].flatMap(
    Object.entries,
  );
  const gates = [...new Map<string, string | null>(entries)].flatMap(([name, command]) =>
    command === null ? [] : [[name, command] as const],
  );
  const format = config.format ?? checks.proposed.format;
  return {
    setup: config.setup ?? checks.proposed.setup,
    gates: Object.fromEntries(gates),
    ...(format && { format }),
  };
}

export const updateChecks = (loop: Loop, change: Partial<Loop['checks']>): Loop => ({
  ...loop,
  checks: { ...loop.checks, ...change },
});

/** A null command turns the gate off. */
export const overrideGates = (loop: Loop, gates: Record<string, string | null>): Loop =>
  updateChecks(loop, { overrides: { ...loop.checks.overrides, ...gates } });

/** No gate was set or found, as in an empty folder. A gate that the owner turned off still counts as one. */
export function lacksGates({ discovered, config, checks }: Loop): boolean {
  const hasNone = Object.keys({ ...checks.proposed.gates, ...checks.overrides }).length === 0;
  return hasNone && !discovered && config.gatesUnset === true;
}

/** A loop that lacks gates takes those of the first of these items whose work implies some. */
export function withInferred(loop: Loop, ...items: Item[]): Loop {
  const inferred = items.map(({ latest }) => latest.work?.inferred).find(Boolean);
  return inferred && lacksGates(loop) ? updateChecks(loop, { proposed: inferred }) : loop;
}

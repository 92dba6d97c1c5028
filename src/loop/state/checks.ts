// The set-up command and the gates in force.
import type { Item, Loop } from '../schema/loop.ts';
import type { Gates } from '../schema/settings.ts';
import type { Checks } from '../schema/texts.ts';

/** `migrations` are changes of gates that have yet to land. */
export function checksOf(
  { config, checks }: Pick<Loop, 'config' | 'checks'>,
  ...migrations: Gates[]
): Checks {
  const { proposed, overrides, deferred = [] } = checks;
  const named = { ...proposed.fullGates, ...config.fullGates };
  const sources = [proposed.gates, proposed.fullGates ?? {}, config.gates, config.fullGates ?? {}];
  const entries = [...sources, overrides, ...migrations].flatMap(Object.entries);
  // A gate that was inferred or discovered gives way to a full gate with the same command.
  const fullTwinOf = (name: string) =>
    Object.keys(named).find(
      (full) => full !== name && !Object.hasOwn(config.gates, name) && named[full] === proposed.gates[name],
    );
  const all = [...new Map<string, string | null>(entries)].flatMap(([name, command]) =>
    command === null || fullTwinOf(name) ? [] : [[name, command] as const],
  );
  const isFull = (name: string) =>
    deferred.includes(name) || (Object.hasOwn(named, name) && !Object.hasOwn(config.gates, name));
  const full = all.filter(([name]) => isFull(name));
  const replaced = Object.keys(proposed.gates).map((name) => fullTwinOf(name) ?? name);
  const affected = [...(config.affected ?? replaced), ...deferred];
  const format = config.format ?? proposed.format;
  return {
    setup: config.setup ?? proposed.setup,
    gates: Object.fromEntries(all.filter(([name]) => !isFull(name))),
    ...(format && { format }),
    ...(full.length > 0 && {
      fullGates: Object.fromEntries(full),
      affected: full.flatMap(([name]) => (affected.includes(name) ? [name] : [])),
    }),
  };
}

/** The gates and the full gates together. */
export const allGates = ({ gates, fullGates }: Pick<Checks, 'gates' | 'fullGates'>): Gates => ({
  ...gates,
  ...fullGates,
});

export const updateChecks = (loop: Loop, change: Partial<Loop['checks']>): Loop => ({
  ...loop,
  checks: { ...loop.checks, ...change },
});

/** A null command turns the gate off. */
export const overrideGates = (loop: Loop, gates: Record<string, string | null>): Loop =>
  updateChecks(loop, { overrides: { ...loop.checks.overrides, ...gates } });

/** No gate was set or found, as in an empty folder. A gate that the owner turned off still counts as one. */
export function lacksGates({ discovered, config, checks }: Loop): boolean {
  const hasNone =
    Object.keys({ ...allGates(checks.proposed), ...config.fullGates, ...checks.overrides }).length === 0;
  return hasNone && !discovered && config.gatesUnset === true;
}

/** A loop that lacks gates takes those of the first of these items whose work implies some. */
export function withInferred(loop: Loop, ...items: Item[]): Loop {
  const inferred = items.map(({ latest }) => latest.work?.inferred).find(Boolean);
  return inferred && lacksGates(loop) ? updateChecks(loop, { proposed: inferred }) : loop;
}

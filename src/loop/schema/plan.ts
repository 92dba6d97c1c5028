import { z } from 'zod';
import { Command, Gates, Globs } from './settings.ts';

/** Safe in a ref, a trailer, a file name and a shell word. */
export const ItemId = z.union([z.string(), z.int().nonnegative().transform(String)]).pipe(
  z
    .string()
    .regex(/^[A-Za-z0-9]+([._-][A-Za-z0-9]+)*$/, 'an id is letters and digits, joined by "-", "_" or "."')
    .max(64),
);

export const Kind = z.enum(['change', 'refactor', 'perf', 'test', 'chore', 'study']);
export type Kind = z.infer<typeof Kind>;

export const Size = z.enum(['small', 'medium', 'large']);
export type Size = z.infer<typeof Size>;

/** What a change may do only with the owner's permission. */
export const Restriction = z.enum(['tests', 'gates', 'protected', 'dependencies', 'secrets', 'binaries']);
export type Restriction = z.infer<typeof Restriction>;

/** Lifts one restriction, for the files that match `paths`. */
export const Permission = z.strictObject({ rule: Restriction, paths: Globs.min(1) });
export type Permission = z.infer<typeof Permission>;

/** A test that a question names. `version` changes when the test does. */
export type ShownTest = { name: string; version: string };

/**
 * A file in which a change breaks a restriction. `version` is the file's new blob id, or "" if it is deleted.
 * `tests` is absent if the violation concerns the file as a whole.
 */
export type Violation = { rule: Restriction; path: string; version: string; tests?: ShownTest[] };

const Allowance = z.union([z.boolean(), Globs]).optional();

export const LONGEST_TITLE = 200;
export const LONGEST_DETAILS = 50_000;

/** How many times as fast, as 2 or "2x". A smaller gain cannot be told from the difference between two workspaces. */
const Gain = z
  .union([z.number(), z.string()])
  .transform((given) => Number(String(given).replace(/[x×]$/i, '')))
  .refine(
    (gain) => gain >= 1.05 && Number.isFinite(gain),
    'say how many times as fast it must be, such as 2 or 1.5x, and at least 1.05',
  );

type Measured = { kind: Kind; benchmark?: string; gain?: number };

/** Why an item's kind and its benchmark do not go together, or null. */
export function benchmarkFault({ kind, benchmark, gain }: Measured): string | null {
  if (kind === 'perf')
    return benchmark && gain
      ? null
      : 'a perf item needs "benchmark", a command to time, and "gain", such as 2 for twice as fast';
  return benchmark || gain ? 'only a perf item has "benchmark" and "gain", so make its kind perf' : null;
}

/** An item as its author wrote it. */
export const ItemSpec = z
  .strictObject({
    id: ItemId,
    title: z.string().trim().min(1).max(LONGEST_TITLE),
    details: z.string().max(LONGEST_DETAILS).default(''),
    kind: Kind.default('change'),
    size: Size.default('medium'),
    after: z.array(ItemId).default([]),
    reads: z.array(z.string()).default([]),
    check: Command.optional(),
    /** Must print the same on the old and the new code. */
    sameOutput: Command.optional(),
    benchmark: Command.optional(),
    gain: Gain.optional(),
    /** The files that those two commands use, and that the item may not change. By default they are inferred. */
    inputs: Globs.optional(),
    model: z.string().min(1).optional(),
    allow: z
      .strictObject({
        tests: Allowance,
        gates: Allowance,
        protected: Allowance,
        dependencies: Allowance,
        secrets: Allowance,
        binaries: Allowance,
      })
      .optional(),
    gates: Gates.optional(),
  })
  .superRefine((item, context) => {
    const message = benchmarkFault(item);
    if (message) context.addIssue({ code: 'custom', path: ['kind'], input: item.kind, message });
  });
export type ItemSpec = z.infer<typeof ItemSpec>;

export const PlanFile = z.strictObject({
  goal: z.string().trim().min(1).optional(),
  fullGates: Gates.optional(),
  items: z.array(ItemSpec).min(1),
});
export type PlanFile = z.infer<typeof PlanFile>;

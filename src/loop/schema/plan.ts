import { z } from 'zod';
import { Command, Gates, Globs } from './settings.ts';

/** Safe in a ref, a trailer, a file name and a shell word. */
export const ItemId = z.union([z.string(), z.int().nonnegative().transform(String)]).pipe(
  z
    .string()
    .regex(/^[A-Za-z0-9]+([._-][A-Za-z0-9]+)*$/, 'an id is letters and digits, joined by "-", "_" or "."')
    .max(64),
);

export const Kind = z.enum(['change', 'refactor', 'test', 'chore', 'study']);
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

/** An item as its author wrote it. */
export const ItemSpec = z.strictObject({
  id: ItemId,
  title: z.string().trim().min(1).max(LONGEST_TITLE),
  details: z.string().max(LONGEST_DETAILS).default(''),
  kind: Kind.default('change'),
  size: Size.default('medium'),
  after: z.array(ItemId).default([]),
  reads: z.array(z.string()).default([]),
  check: Command.optional(),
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
});
export type ItemSpec = z.infer<typeof ItemSpec>;

export const PlanFile = z.strictObject({
  goal: z.string().trim().min(1).optional(),
  items: z.array(ItemSpec).min(1),
});
export type PlanFile = z.infer<typeof PlanFile>;

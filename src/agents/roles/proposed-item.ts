// Items as a model may propose them. They have no `allow` field, because only the owner grants permissions.
import { z } from 'zod';
import { benchmarkFault, ItemSpec, Kind, Size } from '../../loop/schema/plan.ts';
import { Gates } from '../../loop/schema/settings.ts';
import { bullets } from '../../text.ts';
import type { BriefSection } from '../brief/brief.ts';

/** An item that joins the plan without the owner seeing it. It may not set a command, so it cannot be a `perf`. */
export const UnseenItem = z.object({
  title: ItemSpec.shape.title,
  details: ItemSpec.shape.details,
  kind: Kind.exclude(['perf']).default('change'),
  size: Size.default('medium'),
  reads: z
    .array(z.string())
    .default([])
    .describe(
      'All that its agent must see to start editing, tests included. Of a long file: path#symbol or path:10-40',
    ),
});
export type UnseenItem = z.infer<typeof UnseenItem>;

const Command = z
  .string()
  .trim()
  .optional()
  .transform((command) => command || undefined);

export const ProposedItem = z.object({
  id: z.string().pipe(ItemSpec.shape.id.out).describe('Such as A1'),
  ...UnseenItem.shape,
  kind: Kind.default('change'),
  after: z.array(z.string()).default([]).describe('Ids of items that must land first'),
  check: Command,
  sameOutput: Command,
  benchmark: Command,
  gain: z
    .number()
    .optional()
    .transform((gain) => gain || undefined)
    .describe('For perf: 2 is twice as fast'),
});

/** What an owner's plan file would be refused for. */
export function benchmarkFaults(items: Pick<ItemSpec, 'id' | 'kind' | 'benchmark' | 'gain'>[]): string[] {
  return items.flatMap((item) => {
    const fault = benchmarkFault(item) ?? ItemSpec.shape.gain.safeParse(item.gain).error?.issues[0]?.message;
    return fault ? `${item.id}: ${fault}` : [];
  });
}

export const PlannedItem = ProposedItem.extend({
  gates: Gates.optional().describe('Rare: only if this item creates or replaces a gate'),
});

export type ListedItem = { spec: ItemSpec; state: string };

/** Closed items get a line; the others are given whole, since they may be rewritten. */
export function planSection(title: string, items: ListedItem[]): BriefSection {
  const lines = items.map(({ spec, state }) =>
    state === 'done' || state === 'dropped'
      ? `${spec.id} (${state}): ${spec.title}`
      : `(${state}) ${JSON.stringify({ ...spec, allow: undefined })}`,
  );
  return { title, body: bullets(lines), weight: 8 };
}

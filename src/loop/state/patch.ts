// The difference between two JSON values, so that a record sends only what has changed. The rules never mutate the
// state, so an unchanged part is the very same object, and finding the difference is cheap.

export type Patch =
  | 'same'
  | { value: unknown }
  /** Every key of the new object, in order. */
  | { fields: Record<string, Patch> }
  | { elements: Elements[] };

/** Either a run of the old array's elements, or one old element with a patch. */
type Elements = { from: number; count: number } | { from: number; patch: Patch };

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function diff(before: unknown, after: unknown): Patch {
  if (before === after) return 'same';
  if (Array.isArray(before) && Array.isArray(after)) return { elements: diffElements(before, after) };
  if (!isRecord(before) || !isRecord(after)) return { value: after };
  const present = Object.entries(after).filter(([, value]) => value !== undefined);
  return { fields: Object.fromEntries(present.map(([key, value]) => [key, diff(before[key], value)])) };
}

function diffElements(before: unknown[], after: unknown[]): Elements[] {
  const positions = new Map(before.map((element, at) => [element, at]));
  const elements: Elements[] = [];
  for (const [at, element] of after.entries()) {
    const [from, last] = [positions.get(element), elements.at(-1)];
    if (from === undefined) elements.push({ from: at, patch: diff(before[at], element) });
    else if (last && 'count' in last && last.from + last.count === from) last.count++;
    else elements.push({ from, count: 1 });
  }
  return elements;
}

/** `patch` must be the difference from `before` to another `T`. */
export function applyPatch<T>(before: T, patch: Patch): T;
export function applyPatch(before: unknown, patch: Patch): unknown {
  if (patch === 'same') return before;
  if ('fields' in patch) {
    const fields = Object.entries(patch.fields);
    return Object.fromEntries(fields.map(([key, field]) => [key, applyPatch(Object(before)[key], field)]));
  }
  if (!('elements' in patch)) return patch.value;
  const old = Array.isArray(before) ? before : [];
  return patch.elements.flatMap((part) =>
    'count' in part ? old.slice(part.from, part.from + part.count) : [applyPatch(old[part.from], part.patch)],
  );
}

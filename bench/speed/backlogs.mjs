// Backlogs: items that take a known time, and the least time in which any scheduler could finish them.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { UserError } from '../../dist/errors.js';
import { ItemId, Size } from '../../dist/loop/schema/plan.js';
import { planFaults } from '../../dist/loop/state/graph.js';

const Backlog = z.object({
  slots: z.int().positive(),
  items: z
    .array(z.object({ id: ItemId, seconds: z.number().nonnegative(), after: z.array(ItemId), size: Size }))
    .min(1),
});

export async function readBacklog(path) {
  const { data, error } = Backlog.safeParse(JSON.parse((await readFile(path, 'utf8')).trim()));
  const fault = error ? z.prettifyError(error) : planFaults(data.items)[0];
  if (fault) throw new UserError(`${path} is not a backlog: ${fault}`);
  return data;
}

const idOf = (index) => `I${String(index + 1).padStart(4, '0')}`;

/** `count` items that take the same time. If `chained`, each depends on the one before it. */
export function evenBacklog({ count, slots = 1, seconds = 0, chained = false }) {
  const after = (index) => (chained && index > 0 ? [idOf(index - 1)] : []);
  const item = (_, index) => ({ id: idOf(index), seconds, after: after(index), size: 'medium' });
  return { slots, items: Array.from({ length: count }, item) };
}

/** 24 items for 4 slots. Times are log-normal about 3.4 s, and each item comes after up to two earlier ones. */
export function seededBacklog(seed) {
  let draws = 0;
  const random = () => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const items = Array.from({ length: 24 }, (_, index) => {
    const seconds = Math.round(10 * Math.min(12, Math.max(1, 3.4 * Math.exp(0.55 * normal())))) / 10;
    const links = index === 0 ? 0 : [0, 0, 1, 1, 2][Math.floor(random() * 5)];
    const after = new Set(Array.from({ length: links }, () => idOf(Math.floor(random() * index))));
    const size = seconds < 3 ? 'small' : seconds < 8 ? 'medium' : 'large';
    return { id: idOf(index), seconds, after: [...after], size };
  });
  return { slots: 4, items };
}

/** For each item, the total `cost` of the longest dependency chain that ends with it. */
export function longestChains(items, cost) {
  const byId = new Map(items.map((item) => [item.id, item]));
  const lengths = new Map();
  const lengthOf = (id) => {
    const item = byId.get(id);
    if (!lengths.has(id)) lengths.set(id, cost(item) + Math.max(0, ...item.after.map(lengthOf)));
    return lengths.get(id);
  };
  return items.map(({ id }) => lengthOf(id));
}

/** The longest chain, or all the work spread evenly over the slots, whichever is longer. */
export function lowerBound({ slots, items }) {
  const total = items.reduce((sum, { seconds }) => sum + seconds, 0);
  return Math.max(total / slots, ...longestChains(items, ({ seconds }) => seconds));
}

/** A shell script for the item named by $item: it sleeps, and writes the size of its standard input to a file. */
export function scriptFor({ items }, file = '$item.txt') {
  const sleeps = items.flatMap(({ id, seconds }) => (seconds > 0 ? [`${id}) sleep ${seconds};;`] : []));
  return `case $item in ${sleeps.join(' ')} esac; wc -c > "${file}"`;
}

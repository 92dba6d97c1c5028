// The data set, and a fixed sample of it.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { gunzipSync } from 'node:zlib';
import { z } from 'zod';
import { UserError } from '../../dist/errors.js';
import { parseJson } from '../../dist/format.js';

const Problem = z
  .object({
    task_id: z.string().regex(/^HumanEval\/\d+$/),
    prompt: z.string(),
    entry_point: z.string().regex(/^\w+$/),
    canonical_solution: z.string(),
    test: z.string(),
  })
  .transform(({ task_id, prompt, entry_point, canonical_solution, test }) => ({
    number: Number(task_id.split('/')[1]),
    name: entry_point,
    stub: prompt,
    canonical: prompt + canonical_solution,
    hiddenTests: test,
  }));

export async function readProblems(path) {
  const bytes = await readFile(path)
    .then((file) => (path.endsWith('.gz') ? gunzipSync(file) : file))
    .catch((error) => {
      throw new UserError(`${path} cannot be read: ${error.message}`);
    });
  const lines = new TextDecoder().decode(bytes).split('\n');
  const problems = lines.flatMap((line, index) => {
    if (!line.trim()) return [];
    const { data } = Problem.safeParse(parseJson(line));
    if (data) return [data];
    throw new UserError(`${path}:${index + 1} is no HumanEval problem. Give the path of HumanEval.jsonl.gz.`);
  });
  if (problems.length === 0) throw new UserError(`${path} is empty.`);
  return problems;
}

/** Samples are slices of this order, so a larger sample extends a smaller one, and `--skip` gives other problems. */
export function shuffled(problems, seed) {
  const rank = ({ number }) => createHash('sha256').update(`${seed}/${number}`).digest().readUIntBE(0, 6);
  return problems.toSorted((a, b) => rank(a) - rank(b));
}

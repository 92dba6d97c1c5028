import { z } from 'zod';
import type { Gates } from '../../../loop/settings.ts';
import { parseJson } from '../../arguments.ts';
import { readText } from './files.ts';
import { runGates } from './gates.ts';
import { execute, tell } from './run.ts';
import { narrowed, type Selection } from './runners.ts';
import { type Bench, Misuse, tool } from './tool.ts';

const Package = z.object({ scripts: z.record(z.string(), z.string()) }).catch({ scripts: {} });
const SCRIPT_CALL = /^(?:npm|pnpm|yarn|bun) (?:run )?([\w:-]+)$/;

export const test = tool({
  name: 'test',
  description: 'Run the gates that your work must pass; or one gate, test file or case.',
  effect: 'checks',
  subject: 'gate',
  parameters: z.object({
    gate: z.string().optional().describe('A name, not a command'),
    file: z.string().optional(),
    case: z
      .string()
      .max(1000)
      .regex(/^(?!-)[^\0]*$/, "expected a test's name")
      .optional(),
  }),
  async use({ gate, file, case: name }, bench) {
    const all = { ...(await bench.engine.inferGates?.()), ...bench.gates };
    if (Object.keys(all).length === 0) return 'There are no gates yet. Use run.';
    const named = Object.entries(all).filter(([other]) => other.toLowerCase() === gate?.toLowerCase());
    const chosen = named.length > 0 ? Object.fromEntries(named) : all;
    if (file || name) {
      const read = file ? await readText(bench, file) : undefined;
      const told = await runSome(
        chosen,
        { file: read && { path: read.shown, text: read.text }, name },
        bench,
      );
      return (
        told ?? `No gate's runner can be narrowed, so each ran whole.\n\n${await runGates(chosen, bench)}`
      );
    }
    const unknown = gate && named.length === 0 ? `No gate is called "${gate}", so all were run.\n\n` : '';
    return unknown + (await runGates(chosen, bench));
  },
});

/** It does not say "passed", because most runners exit with 0 when no test has that name. */
async function runSome(gates: Gates, selection: Selection, bench: Bench): Promise<string | null> {
  for (const gate of Object.values(gates)) {
    const command = narrowed(await spelledOut(gate, bench), selection);
    if (command) return tell(await execute(command, bench, { standsFor: gate }), bench, bench.maxChars / 2);
  }
  return null;
}

async function spelledOut(gate: string, bench: Bench): Promise<string> {
  const [, script] = SCRIPT_CALL.exec(gate) ?? [];
  if (!script) return gate;
  const manifest = await readText(bench, 'package.json').catch((error) => {
    if (error instanceof Misuse) return null;
    throw error;
  });
  const { scripts } = Package.parse(parseJson(manifest?.text ?? ''));
  return [scripts[`pre${script}`], scripts[script]].filter(Boolean).join(' && ') || gate;
}

// The tools that run gates, and say how each went.
import { z } from 'zod';
import type { Gates } from '../../../loop/schema/settings.ts';
import { succeeded } from '../../../sandbox/shell.ts';
import { narrowCommand, type Selection } from '../../../verify/selection/narrow.ts';
import { readText } from './files.ts';
import { describeRun, execute } from './running.ts';
import { type Tool, type ToolContext, ToolError, tool } from './tool.ts';

type Gate = [name: string, command: string];

/** Output kept from a passing gate: enough for a test runner's summary. */
const GREEN_CHARS = 400;

/** These toolchains build as they test, so their projects seldom have a gate for it. */
const IMPLIED: [RegExp, string][] = [
  [/^go test\b/, 'go build -o /dev/null ./...'],
  [/^cargo test\b/, 'cargo build'],
];

const FULL_GATES_LEFT = '\n\nThe full gates were not run. Give a file or a case to run some of their tests.';

const TEST_NAME = /^(?!-)[^\0]*$/;
const TestName = z.string().max(1000).regex(TEST_NAME, "expected a test's name");

/** `build` and `lint`, where there are such gates. */
export function gateTools(gates: Gates): Tool[] {
  const like = (name: RegExp) => Object.entries(gates).filter(([other]) => name.test(other));
  const builds = like(/build|compile|type|tsc/i);
  const [, implied] = IMPLIED.find(([tests]) => Object.values(gates).some((gate) => tests.test(gate))) ?? [];
  if (builds.length === 0 && implied) builds.push(['build', implied]);
  const lints = like(/lint|\bvet\b|fmt|format|style|clippy|ruff/i);
  return [...offer('build', 'Build the project.', builds), ...offer('lint', 'Run the linters.', lints)];
}

function offer(name: string, description: string, gates: Gate[]): Tool[] {
  const use = (_: unknown, context: ToolContext) => runGates(gates, context);
  if (gates.length === 0) return [];
  return [tool({ name, description, effect: 'checks', parameters: z.object({}), use })];
}

export const test = tool({
  name: 'test',
  description: 'Run the gates that your work must pass; or one gate, test file or case.',
  effect: 'checks',
  subject: 'gate',
  parameters: z.object({
    gate: z.string().optional().describe('A name, not a command'),
    file: z.string().optional(),
    case: TestName.optional(),
  }),
  async use({ gate, file, case: name }, context) {
    const all = Object.entries({ ...(await context.engine.inferGates?.()), ...context.gates });
    const full = Object.entries(context.fullGates ?? {});
    if (all.length + full.length === 0) return 'There are no gates yet. Use run.';
    const named = [...all, ...full].filter(([other]) => other.toLowerCase() === gate?.toLowerCase());
    const chosen = named.length > 0 ? named : all;
    if (file || name) {
      const files = file ? [(await readText(context, file)).shown] : [];
      return runSome(chosen, named.length > 0 ? [] : full, { files, cases: name ? [name] : [] }, context);
    }
    const unknown = gate && named.length === 0 ? `No gate is called "${gate}", so all were run.\n\n` : '';
    const left = named.length === 0 && full.length > 0 ? FULL_GATES_LEFT : '';
    return unknown + (await runGates(chosen, context)) + left;
  },
});

/** It does not say "passed", because most runners exit with 0 when no test has that name. */
async function runSome(
  gates: Gate[],
  full: Gate[],
  selection: Selection,
  context: ToolContext,
): Promise<string> {
  const read = (path: string) =>
    readText(context, path).then(
      ({ text }) => text,
      (error) => (error instanceof ToolError ? null : Promise.reject(error)),
    );
  for (const [, gate] of [...gates, ...full]) {
    const narrow = await narrowCommand(gate, selection, { read, named: false });
    if (narrow) return describeRun(await execute(narrow.command, context, { gateCommand: gate }), context);
  }
  return `No gate's runner can be narrowed, so each ran whole.\n\n${await runGates(gates, context)}`;
}

/** The engine needs Go's JSON events, but a model reads the plain report better. */
const forReading = (command: string) => command.replace(/^go test -json(?=[^|>]*$)/, 'go test');

async function runGates(chosen: Gate[], context: ToolContext): Promise<string> {
  const results: string[] = [];
  for (const [name, command] of chosen) {
    const ran = await execute(forReading(command), context, { gateCommand: command });
    const green = succeeded(ran);
    const maxOutput = green ? GREEN_CHARS : Math.max(GREEN_CHARS, context.maxChars / 2 / chosen.length);
    const verdict = green ? 'passed' : 'FAILED';
    results.push(`${name} (${command}) ${verdict}. ${describeRun(ran, context, maxOutput)}`);
  }
  return results.join('\n\n');
}

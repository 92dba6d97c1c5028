// The tools that run gates, and say how each went.
import { z } from 'zod';
import type { Gates } from '../../../loop/schema/settings.ts';
import { digest } from '../../../sandbox/output/digest.ts';
import { succeeded } from '../../../sandbox/shell.ts';
import { scriptsIn } from '../../../verify/project/formats.ts';
import { collectReport } from '../../../verify/reports/collection.ts';
import type { TestReport } from '../../../verify/reports/report.ts';
import { narrowCommand, type Selection } from '../../../verify/selection/narrow.ts';
import { readText } from './files.ts';
import { describeRun, execute } from './running.ts';
import { type Tool, type ToolContext, ToolError, tool } from './tool.ts';

type Gate = [name: string, command: string];

/** Output kept from a passing gate, beside its counts. */
const GREEN_CHARS = 400;
const FAILURES_SHOWN = 3;

/** These toolchains build as they test, so their projects seldom have a gate for it. */
const IMPLIED: [RegExp, string][] = [
  [/^(.*\bcmake --build .*?) && (cd \S+ && )?ctest\b.*/s, '$1'],
  [/^go test\b.*/s, 'go build -o /dev/null ./...'],
  [/^cargo test\b( --workspace)?.*/s, 'cargo build$1'],
  [/^(\S*mvnw?( -B)?) .*/s, '$1 test-compile'],
  [/^(\S*gradlew?) .*/s, '$1 testClasses'],
];
const TOTALS = /^.{0,20}\b(\d+ (tests? )?pass(ed|ing)|Passed: +\d+|Ran \d+ tests?)\b.{0,80}$/gm;

const FULL_GATES_LEFT = '\n\nThe full gates were not run. Give a file or a case to run some of their tests.';

const TEST_NAME = /^(?!-)[^\0]*$/;
const TestName = z.string().max(1000).regex(TEST_NAME, "expected a test's name");

const readerOf = (context: ToolContext) => (path: string) =>
  readText(context, path).then(
    ({ text }) => text,
    (error) => (error instanceof ToolError ? null : Promise.reject(error)),
  );

/** `build` and `lint`, where there are such gates. */
export function gateTools(gates: Gates): Tool[] {
  const like = (name: RegExp) => Object.entries(gates).filter(([other]) => name.test(other));
  const [builds, types] = [like(/build|compile/i), like(/type|tsc/i)];
  const implied = IMPLIED.flatMap(([tests, build]) =>
    Object.values(gates).flatMap((gate) => (tests.test(gate) ? gate.replace(tests, build) : [])),
  );
  async function building(context: ToolContext): Promise<Gate[]> {
    if (builds.length > 0) return like(/build|compile|type|tsc/i);
    const command = (await ownBuild(gates, context)) ?? implied[0];
    return command ? [['build', command], ...types] : types;
  }
  const lints = like(/lint|\bvet\b|fmt|format|style|clippy|ruff/i);
  const offer = (name: string, description: string, choose: typeof building) => {
    const use = async (_: unknown, context: ToolContext) => runGates(await choose(context), context);
    return tool({ name, description, effect: 'checks', parameters: z.object({}), use });
  };
  return [
    ...(builds.length + types.length + implied.length > 0
      ? [offer('build', 'Build the project.', building)]
      : []),
    ...(lints.length > 0 ? [offer('lint', 'Run the linters.', async () => lints)] : []),
  ];
}

/** The project's script or make target for building, which may generate code or set flags that a bare compiler lacks. */
async function ownBuild(gates: Gates, context: ToolContext): Promise<string | null> {
  const read = readerOf(context);
  const [manager = 'npm'] = /\b(pnpm|yarn|bun)\b/.exec(Object.values(gates).join(' ')) ?? [];
  if (scriptsIn((await read('package.json')) ?? '').has('build')) return `${manager} run build`;
  return /^build *:(?!=)/m.test((await read('Makefile')) ?? '') ? 'make build' : null;
}

export const test = tool({
  name: 'test',
  description: 'Run all the gates, any linter or build among them; or one gate, test file or case.',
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
  for (const [, gate] of [...gates, ...full]) {
    const narrow = await narrowCommand(gate, selection, { read: readerOf(context), named: false });
    if (!narrow) continue;
    const { ran, summary } = await runCounting(narrow.command, gate, context);
    return summary + describeRun(ran, context, context.maxChars / 2 - summary.length);
  }
  const why = 'No gate can be narrowed to that: its runner is not known, or it leaves that file out.';
  return `${why} So each ran whole.\n\n${await runGates(gates, context)}`;
}

async function runGates(chosen: Gate[], context: ToolContext): Promise<string> {
  const results: string[] = [];
  const share = Math.max(GREEN_CHARS, context.maxChars / 2 / chosen.length);
  for (const [name, command] of chosen) {
    const { ran, summary, isExplained } = await runCounting(command, command, context, share / 2);
    // As for the engine, a report's failures count even if a pipe hides the exit code.
    const green = succeeded(ran) && !isExplained;
    const room = green ? GREEN_CHARS : isExplained ? share / 3 : share;
    const output = green && chosen.length > 1 ? '' : describeRun(ran, context, room);
    results.push(`${name} (${command}) ${green ? 'passed' : 'FAILED'}. ${summary}${output}`.trim());
  }
  return results.join('\n\n');
}

/** `summary` has the counts and the first failures, which a long build log would otherwise crowd out. */
async function runCounting(
  command: string,
  gateCommand: string,
  context: ToolContext,
  maxChars = context.maxChars / 4,
) {
  const collection = await collectReport(command, context.workspace, context.shell.temp);
  const env = { HANDOFF_JUNIT: collection.junitPath };
  const ran = await execute(command, context, { gateCommand, env, onRead: collection.onOutput });
  const report = await collection.finish();
  const failed = report?.tests.filter(({ outcome }) => outcome === 'failed') ?? [];
  const shown = failed.slice(0, FAILURES_SHOWN);
  const failures = shown.map(
    ({ name, said = '' }) => `Failed: ${name}\n${digest(said, maxChars / shown.length)}`,
  );
  const totals = ran.output.length > GREEN_CHARS ? digest(ran.output, Infinity).match(TOTALS) : null;
  const counts = report ? [countsOf(report)] : (totals ?? []).slice(-4);
  const summary = [...counts, ...failures].map((part) => `${part.trim()}\n`).join('');
  return { ran, summary, isExplained: report?.complete === true && failed.length > 0 };
}

function countsOf({ tests }: TestReport): string {
  const counts = ['failed', 'passed', 'skipped'].flatMap((is) => {
    const count = tests.filter(({ outcome }) => outcome === is).length;
    return count > 0 ? `${count} ${is}` : [];
  });
  return `Tests: ${counts.join(', ') || 'none ran'}.`;
}

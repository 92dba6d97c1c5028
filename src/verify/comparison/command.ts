// Runs an item's own command, its benchmark or its same-output command, and reads what it prints.
import { headlineOf, paragraphs } from '../../text.ts';
import type { Gate, GateResult, Subject } from '../gates/gate.ts';
import type { GateRunner } from '../gates/runner.ts';

const BUILD_STEP =
  /^(\w+=\S* +)*(npx +)?(g?make|cmake|ninja|meson|cc|gcc|[cg]\+\+|clang(\+\+)?|\$\{?(CC|CXX)\}?|rustc|javac|tsc|(cargo|go|zig|dotnet) build|go test -c|(npm|pnpm|yarn|bun)( run)?( -s| --silent)? (build|compile)|(\S*\/)?(mvnw?|gradlew?)( -\S+)* (compile|package|build|assemble|classes))(\s|$)/;
const SETS_THE_SCENE = /^(cd|export|source|\.|set|ulimit) |^\w+=\S*$/;
/** Quoted text and groups, in which "&&" does not separate two steps of the command. */
const ENCLOSED = /'[^']*'|"(\\.|[^"\\])*"|`[^`]*`|\\.|\([^()]*\)|\$\{[^{}]*\}/gs;

/**
 * Splits `make && ./bench` into its build and the rest. A build is not timed, and its output is not compared.
 * A command with more structure than a chain of steps is left whole.
 */
export function splitBuild(command: string): { build: string | null; run: string } {
  const masked = command.replace(ENCLOSED, (text) => '_'.repeat(text.length));
  const joints = [...masked.matchAll(/&&|[;\n]/g)].map(({ index, 0: { length } }) => [index, index + length]);
  const starts = [0, ...joints.map(([, end]) => end)];
  const steps = starts.map((start, at) => command.slice(start, joints[at]?.[0]).trim());
  const last = steps.findLastIndex((step, at) => BUILD_STEP.test(step) && steps.slice(at + 1).some(Boolean));
  const isChain = !/[(){}#]|<<|\|\||\b(if|for|while|until|case)\b/.test(masked.slice(0, starts[last + 1]));
  if (last === -1 || !isChain) return { build: null, run: command };
  const built = steps.slice(0, last + 1).filter(Boolean);
  const scene = built.filter((step) => SETS_THE_SCENE.test(step));
  return { build: built.join(' && '), run: [...scene, command.slice(starts[last + 1]).trim()].join(' && ') };
}

/** Compilers and runtimes chatter on standard error, so that is shown only if the command fails. */
export const withoutStderr = (command: string): string =>
  `(${command}\n) 2>"$TMPDIR/handoff-stderr" || { code=$?; cat "$TMPDIR/handoff-stderr"; exit $code; }`;

/** Beyond this, an output is compared only by its hash. */
const MOST_CHARS_KEPT = 32 * 2 ** 20;

export type Printed = { result: GateResult; lines: string[]; isCut: boolean };

/** `run` is given the gate to run, which collects its whole output: a gate's result holds only a digest. */
export async function printedBy(gate: Gate, run: (gate: Gate) => Promise<GateResult>): Promise<Printed> {
  let [text, isCut] = ['', false];
  const onText = (more: string) => {
    if (text.length < MOST_CHARS_KEPT) text += more;
    else isCut = true;
  };
  const result = await run({ ...gate, onText });
  return { result, lines: text.replace(/\n$/, '').split('\n'), isCut };
}

export const rerunPrinting = (runner: GateRunner, subject: Subject, gate: Gate): Promise<Printed> =>
  printedBy(gate, (collecting) => runner.rerun(subject, collecting));

/** Completes "The command …". */
function howItFailed({ end, exitCode, ms }: GateResult): string {
  if (end === 'timeout') return `does not finish in ${Math.round(ms / 1000)} s`;
  if (end === 'limit') return 'takes too much memory or disk';
  return end === 'setup' ? 'cannot run, because set-up fails' : `fails with exit code ${exitCode}`;
}

/** For the owner: one sentence, with the last thing that the command said. */
export function failureOnOldCode(what: string, result: GateResult): string {
  const said = headlineOf(result.output.trim().split('\n').at(-1) ?? '');
  return `On the old code, ${what} ${howItFailed(result)}${said && ` (${said})`}.`;
}

/** For the next pass. */
export const failureOnNewCode = (what: string, result: GateResult): string =>
  paragraphs(`On the new code, ${what} ${howItFailed(result)}. On the old code it succeeds.`, result.output);

const DIFFERENCES_SHOWN = 5;
const CHARS_AROUND = 80;

/** A long line is shown from just before the place where it differs. */
function excerpt(line: string | undefined, other = ''): string {
  if (line === undefined) return '(no such line)';
  let at = 0;
  while (at < line.length && line[at] === other[at]) at++;
  const [start, end] = [Math.max(0, at - CHARS_AROUND), at + 2 * CHARS_AROUND];
  return `${start > 0 ? '…' : ''}${JSON.stringify(line.slice(start, end))}${end < line.length ? '…' : ''}`;
}

/** How many lines differ, and the first few. Lines are paired by number. Null if there is none. */
export function describeDifference(old: string[], now: string[]): string | null {
  const total = Math.max(old.length, now.length);
  const differing = Array.from({ length: total }, (_, at) => at).filter((at) => old[at] !== now[at]);
  if (differing.length === 0) return null;
  const shown = differing
    .slice(0, DIFFERENCES_SHOWN)
    .map((at) => `line ${at + 1}\n  old: ${excerpt(old[at], now[at])}\n  new: ${excerpt(now[at], old[at])}`);
  const lengths = old.length === now.length ? '' : ` (the old has ${old.length}, the new ${now.length})`;
  return [`${differing.length} of ${total} lines differ${lengths}.`, ...shown].join('\n');
}

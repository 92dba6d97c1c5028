/** Joins a test's own name to those of its suites. */
export const NAME_SEPARATOR = ' › ';

export const LONGEST_OUTPUT = 2000;

/** `said` is what a failing test printed. Names need not be unique. */
export type TestResult = { name: string; outcome: 'passed' | 'failed' | 'skipped'; said?: string };

/** A report is complete if its runner got to the end: nothing crashed or failed to build. */
export type TestReport = { tests: TestResult[]; complete: boolean };

/** Reads all that a command prints. `finish` returns null if none of it was in its format. */
export type ReportReader = { read(line: string): void; finish(): TestReport | null };

export function testNames(report: TestReport | null | undefined, outcome?: TestResult['outcome']): string[] {
  return (report?.tests ?? []).filter((test) => !outcome || test.outcome === outcome).map(({ name }) => name);
}

/** A name without its file and suites. */
export const ownName = (name: string): string => name.split(NAME_SEPARATOR).at(-1) ?? name;

/** `said` with more text, up to a limit. */
export function appendOutput(said: string | undefined, text: string): string {
  const before = said ?? '';
  return before + text.slice(0, Math.max(0, LONGEST_OUTPUT - before.length));
}

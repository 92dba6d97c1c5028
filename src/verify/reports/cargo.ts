import { appendOutput, NAME_SEPARATOR, type ReportReader, type TestResult } from './report.ts';

const TARGET = /^ +(?:Running .*[(/]([^/]+)-[\da-f]{16}(?:\.exe)?\)?|(Doc-tests \S+))$/;
const TEST = /^test (\S+\.\w+ - .*?|[^\s/]+)(?: - (?:should panic|compile(?: fail)?))? \.\.\.(?: (.*))?$/;

/** A documentation test is named after its line, which any edit above it changes. */
const partsOf = (name: string) =>
  name
    .replace(/ \(line \d+\)$/, '')
    .split(/::| - ?/)
    .filter(Boolean);

/** Reads `cargo test`. What a test prints may split its line, so a test has passed unless it is listed as failed. */
export function cargoReader(): ReportReader {
  const tests: TestResult[] = [];
  let target = '';
  let running: Map<string, TestResult> | null = null;
  let failure: TestResult | undefined;
  let inList = false;
  const state = { seen: false, crashed: false, miscounted: false, stoppedEarly: false };
  return {
    read(line) {
      const [, program, docs] = TARGET.exec(line) ?? [];
      target = program ?? docs ?? target;
      if (/^running \d+ tests?$/.test(line) && !failure) {
        state.crashed ||= running !== null;
        running = new Map();
        state.seen = true;
      }
      if (!running) {
        // Without --no-fail-fast, Cargo does not run the targets after one that fails.
        if (line.startsWith('error: test failed')) state.stoppedEarly = true;
        if (/^error: \d+ targets? failed/.test(line)) state.stoppedEarly = false;
        if (line.startsWith('error: could not compile')) state.crashed = true;
        return;
      }
      const [, name, outcome = ''] = (!failure && TEST.exec(line)) || [];
      const [, passed, failed, ignored] =
        /^test result: .* (\d+) passed; (\d+) failed; (\d+) ignored/.exec(line) ?? [];
      const heading = running.get(/^---- (.*) stdout ----$/.exec(line)?.[1] ?? '');
      const listed = inList ? running.get(line.trim()) : undefined;
      if (name) {
        const test: TestResult = {
          name: [target, ...partsOf(name)].filter(Boolean).join(NAME_SEPARATOR),
          outcome: /^ignored(,|$)/.test(outcome) ? 'skipped' : outcome === 'FAILED' ? 'failed' : 'passed',
        };
        running.set(name, test);
        tests.push(test);
      } else if (passed) {
        state.miscounted ||= running.size !== Number(passed) + Number(failed) + Number(ignored);
        [running, failure, inList] = [null, undefined, false];
      } else if (line === 'failures:') [failure, inList] = [undefined, true];
      else if (heading) failure = heading;
      else if (failure) failure.said = appendOutput(failure.said, `${line}\n`);
      else if (listed) listed.outcome = 'failed';
    },
    // With --quiet it prints dots, and no names.
    finish: () =>
      state.seen && !state.miscounted
        ? { tests, complete: !running && !state.crashed && !state.stoppedEarly }
        : null,
  };
}

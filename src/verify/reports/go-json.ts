import { goEventIn } from '../../sandbox/output/digest.ts';
import { appendOutput, NAME_SEPARATOR, type ReportReader, type TestResult } from './report.ts';

const FRAMING = /^\s*(=== [A-Z]+ |--- (PASS|FAIL|SKIP): )/;
const OUTCOMES: Record<string, TestResult['outcome']> = { pass: 'passed', fail: 'failed', skip: 'skipped' };

/** Reads `go test -json`. */
export function goJsonReader(): ReportReader {
  const tests: TestResult[] = [];
  const saidByRunning = new Map<string, string>();
  const packages = new Map<string, { ended: boolean; ranToEnd: boolean; failures: number }>();
  let crashed = false;
  return {
    read(line) {
      // Before Go 1.24, a build failure is printed outside the events.
      if (/^FAIL\t.*\[(build|setup) failed\]$/.test(line)) crashed = true;
      const event = goEventIn(line);
      if (!event?.Package) return;
      const state = packages.get(event.Package) ?? { ended: false, ranToEnd: false, failures: 0 };
      packages.set(event.Package, state);
      const outcome = OUTCOMES[event.Action];
      if (!event.Test) {
        // The test binary prints this line last, unless it panics or exits.
        if (event.Output === 'FAIL\n') state.ranToEnd = true;
        if (outcome === 'failed' && !(state.ranToEnd && state.failures > 0)) crashed = true;
        if (outcome) state.ended = true;
        return;
      }
      const name = event.Package + NAME_SEPARATOR + event.Test;
      const said = saidByRunning.get(name);
      if (outcome === 'failed') state.failures++;
      if (outcome) {
        tests.push({ name, outcome, ...(outcome === 'failed' && { said }) });
        saidByRunning.delete(name);
      } else if (event.Output && !FRAMING.test(event.Output)) {
        saidByRunning.set(name, appendOutput(said, event.Output));
      }
    },
    finish() {
      if (packages.size === 0) return null;
      return { tests, complete: !crashed && [...packages.values()].every((state) => state.ended) };
    },
  };
}

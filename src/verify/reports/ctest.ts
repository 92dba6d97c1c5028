import { appendOutput, type ReportReader, type TestResult } from './report.ts';

const TEST = /^ *\d+\/\d+ Test +#\d+: (.+?) \.*(?: +(Passed)|\*\*\*(.*?)) +[\d.]+ sec$/;

/** Reads what `ctest` prints. */
export function ctestReader(): ReportReader {
  const tests: TestResult[] = [];
  let failure: TestResult | null = null;
  let ended = false;
  return {
    read(line) {
      const [, name, passed, verdict = ''] = TEST.exec(line) ?? [];
      if (name) {
        const outcome = passed ? 'passed' : /Disabled|Skipped/.test(verdict) ? 'skipped' : 'failed';
        const test: TestResult = { name, outcome };
        tests.push(test);
        [failure, ended] = [outcome === 'failed' ? test : null, false];
      } else if (/^\d+% tests passed/.test(line)) [failure, ended] = [null, true];
      else if (/^ +Start +\d+: /.test(line)) failure = null;
      else if (failure) failure.said = appendOutput(failure.said, `${line}\n`);
    },
    finish: () => (tests.length > 0 ? { tests, complete: ended } : null),
  };
}

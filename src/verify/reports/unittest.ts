import { appendOutput, NAME_SEPARATOR, type ReportReader, type TestResult } from './report.ts';

const TEST = /^(FAIL: |ERROR: |UNEXPECTED SUCCESS: )?(\w+) \(([\w.]+)\)(?: |$)/;

/** Reads `python -m unittest -v`. What a test prints may split its line, so it has passed unless it is listed as failed. */
export function unittestReader(): ReportReader {
  const tests = new Map<string, TestResult>();
  let latest: TestResult | undefined;
  let [started, ran, crashed] = [0, 0, false];
  return {
    read(line) {
      const [, failed, own = '', owner] = TEST.exec(line) ?? [];
      if (owner) {
        // From Python 3.11 on, the owner ends with the test's own name.
        const name = owner.replace(new RegExp(`\\.${own}$`), '') + NAME_SEPARATOR + own;
        const isFixture = /^(setUp|tearDown)(Class|Module)$/.test(own);
        if (failed && (isFixture || owner.startsWith('unittest.loader.'))) crashed = true;
        if (!failed && !isFixture) started++;
        if (!failed && !isFixture) tests.set(name, { name, outcome: 'passed' });
        latest = tests.get(name);
        if (latest && failed) latest.outcome = 'failed';
      }
      const [, count] = /^Ran (\d+) tests? in /.exec(line) ?? [];
      if (count) [ran, latest] = [ran + Number(count), undefined];
      else if (latest?.outcome === 'passed' && /^\S.* \.\.\. (skipped |expected failure)/.test(line))
        latest.outcome = 'skipped';
      else if (latest?.outcome === 'failed' && !owner && !/^[=-]{70}$/.test(line))
        latest.said = appendOutput(latest.said, `${line}\n`);
    },
    finish: () => (ran > 0 && ran === started ? { tests: [...tests.values()], complete: !crashed } : null),
  };
}

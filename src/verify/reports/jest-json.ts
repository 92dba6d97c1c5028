import { z } from 'zod';
import { parseJson } from '../../format.ts';
import {
  appendOutput,
  NAME_SEPARATOR,
  type ReportReader,
  type TestReport,
  type TestResult,
} from './report.ts';

const Case = z.object({
  ancestorTitles: z.array(z.string()),
  title: z.string(),
  status: z.string(),
  failureMessages: z.array(z.string()).catch([]),
});
const Run = z.object({
  testResults: z.array(z.object({ name: z.string(), status: z.string(), assertionResults: z.array(Case) })),
});

/** Reads `jest --json`, which Vitest can write too. */
export function jestJsonReader(): ReportReader {
  let report: TestReport | null = null;
  return {
    read(line) {
      const run = line.startsWith('{"num') ? Run.safeParse(parseJson(line)).data : undefined;
      if (!run) return;
      report ??= { tests: [], complete: true };
      for (const file of run.testResults) {
        const tests = file.assertionResults.map(
          ({ ancestorTitles, title, status, failureMessages }): TestResult => {
            const name = [file.name, ...ancestorTitles, title].join(NAME_SEPARATOR);
            if (status !== 'failed') return { name, outcome: status === 'passed' ? 'passed' : 'skipped' };
            return { name, outcome: 'failed', said: appendOutput('', failureMessages.join('\n')) };
          },
        );
        // A file that failed with no failing test did not load.
        if (file.status === 'failed' && !tests.some(({ outcome }) => outcome === 'failed'))
          report.complete = false;
        report.tests.push(...tests);
      }
    },
    finish: () => report,
  };
}

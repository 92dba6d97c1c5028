import type { GateRecord } from '../../loop/schema/texts.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import { testNames } from '../reports/report.ts';
import type { RunContext } from '../workbench/workbench.ts';
import type { GateRun } from './gate.ts';

const OUTPUT_KEPT = 1500;

/** What a proof keeps of a run. Logs are pruned, and stay on the machine that wrote them. */
export function recordOf({ environment }: RunContext, { gate, result }: GateRun): GateRecord {
  const { report, ms } = result;
  const count = (outcome: 'passed' | 'skipped' | 'failed') => testNames(report, outcome).length;
  const redact = redactor(environment);
  const output = redact(result.output).trimEnd();
  const end = output.slice(-OUTPUT_KEPT);
  return {
    name: gate.only ? `${gate.name} (in part)` : gate.name,
    command: redact(gate.command).slice(0, OUTPUT_KEPT),
    ms,
    tests: report && { passed: count('passed'), skipped: count('skipped'), failed: count('failed') },
    output: (end === output ? end : `…${end.slice(Math.max(0, end.indexOf('\n')))}`).toWellFormed(),
  };
}

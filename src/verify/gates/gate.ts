import type { Settings } from '../../loop/schema/settings.ts';
import type { Checks } from '../../loop/schema/texts.ts';
import { namesOf, type Report } from '../reports/report.ts';

/** `timeoutMs` cuts the site's timeout short. */
export type Gate = { name: string; command: string; timeoutMs?: number };

/** A commit, with its set-up and its gates in the order in which they run. */
export type Subject = { commit: string; setup: string | null; gates: Gate[] };

export type GateResult = {
  /** `setup`: set-up failed, so the gate did not run. */
  end: 'exit' | 'timeout' | 'setup';
  exitCode: number | null;
  green: boolean;
  ms: number;
  cpuMs: number;
  /** Null where the gate gave no test names. */
  report: Report | null;
  /** The telling part of the output. */
  output: string;
  /** What the sandbox refused. */
  refusals: string[];
  /** What reruns made of a failure that is no flake: it came every time, or only with this change. */
  reruns?: 'failed' | 'mixed';
};

/** Stands for a failure that no test accounts for. */
export const WHOLE_GATE = '(the gate as a whole)';

/** No gate can have this name. */
export const CHECK = "the item's check";

export function subjectOf(commit: string, { setup, gates }: Checks): Subject {
  return { commit, setup, gates: Object.entries(gates).map(([name, command]) => ({ name, command })) };
}

/** The failing tests, and `WHOLE_GATE` unless they are known to be all that went wrong. */
export function failuresOf({ green, report }: GateResult): string[] {
  if (green) return [];
  const failed = namesOf(report, 'failed');
  return report?.complete ? failed : [...failed, WHOLE_GATE];
}

const BUILDS = /\b(build|compile|configure|generate|codegen|c?make|ninja|tsc|g?cc|[cg]\+\+|clang)(?!\w)/i;
const LINTS = /lint|fmt|format|style|prettier|biome|ruff|clippy|flake8/i;

/** Later gates may use what such a gate leaves behind. */
export function mayBuild({ name, command }: Gate): boolean {
  return BUILDS.test(`${name} ${command}`) && !command.includes('--noEmit');
}

/** A gate that only judges style says nothing about whether tests hold. */
export function onlyLints({ name, command }: Gate): boolean {
  return LINTS.test(`${name} ${command}`) && !/test|spec|jest|mocha/i.test(`${name} ${command}`);
}

/** A check or a hook tends to run the same tests as the gates, and so to want the same port. */
export function isExclusive({ exclusive }: Settings, gates: string[], name: string): boolean {
  return gates.includes(name) ? exclusive.includes(name) : exclusive.length > 0;
}

import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { Settings } from '../../loop/schema/settings.ts';
import type { Checks, Proof } from '../../loop/schema/texts.ts';
import type { GrantedPermissions } from '../../loop/state/permissions.ts';
import type { CommandOptions } from '../../sandbox/shell.ts';
import { type TestReport, testNames } from '../reports/report.ts';
import type { Selection } from '../selection/narrow.ts';

/** With `only`, just that part of the full gate runs. */
type FullGate = { isFull?: boolean; only?: Selection | undefined };

/** Where `gates` has a full gate among them, `only` may limit it to a part. */
type ItemChecks = Checks & { only?: Record<string, Selection | undefined> };

/** `timeoutMs` overrides the usual gate timeout with a shorter one. `whole`: the command that this one narrows. */
export type Gate = {
  name: string;
  command: string;
  timeoutMs?: number;
  whole?: string;
  /** It is green if it exits 0 and its output has this hash. */
  outputHash?: string;
  /** Gets its whole output, without the workspace's paths. */
  onText?(text: string): void;
} & FullGate &
  Pick<CommandOptions, 'env' | 'extra'>;

/** A commit, with its set-up and its gates in the order in which they run. */
export type Subject = { commit: string; setup: string | null; gates: Gate[] };

export type GateResult = {
  /** `setup`: set-up failed, so the gate did not run. `limit`: it took too much memory or disk. */
  end: 'exit' | 'timeout' | 'limit' | 'setup';
  exitCode: number | null;
  green: boolean;
  ms: number;
  cpuMs: number;
  /** Null where the gate gave no test names. */
  report: TestReport | null;
  /** A digest of the output. */
  output: string;
  /** Only for a gate with `outputHash` or `onText`. */
  outputHash?: string;
  /** What the sandbox refused. */
  refusals: string[];
  /** Tracked files that it changed, if any. The changes are undone before the next gate. */
  rewrote?: string[];
  /** It was run again after all the gates before it. */
  inTurn?: boolean;
  /** Why reruns did not excuse the failure. `failed`: it came every time. `mixed`: it is flaky only with this change. */
  reruns?: 'failed' | 'mixed';
};

export const NOT_RUN: GateResult = {
  end: 'exit',
  exitCode: 0,
  green: true,
  ms: 0,
  cpuMs: 0,
  report: null,
  output: '',
  refusals: [],
};

export type GateRun = { gate: Gate; result: GateResult };

/** Stands for a failure that no test accounts for. */
export const WHOLE_GATE = '(the gate as a whole)';

/** The name under which the item's check runs. No configured gate can have it. */
export const CHECK = "the item's check";
export const SAME_OUTPUT = "the item's same-output command";

export function subjectOf(commit: string, { setup, gates, fullGates = {}, only }: ItemChecks): Subject {
  const asFull = (name: string) => Object.hasOwn(fullGates, name) && { isFull: true, only: only?.[name] };
  return {
    commit,
    setup,
    gates: Object.entries(gates).map(([name, command]) => ({ name, command, ...asFull(name) })),
  };
}

/** The failing tests, and `WHOLE_GATE` unless they are known to be all that went wrong. */
export function failuresOf({ green, report }: GateResult): string[] {
  if (green) return [];
  const failed = testNames(report, 'failed');
  return report?.complete ? failed : [...failed, WHOLE_GATE];
}

/** If any gate is exclusive, so are checks and hooks: they tend to run the same tests, and need the same port. */
export function isExclusive({ exclusive }: Settings, gates: string[], name: string): boolean {
  return gates.includes(name) ? exclusive.includes(name) : exclusive.length > 0;
}

/** Test names, by gate. */
export type KnownReds = Record<string, string[]>;

export type VerificationRequest = {
  candidate: string;
  parent: string;
  /** The change on its own base. */
  work: { base: string; commit: string };
  /** The old code: the parent, or an older commit for an item that was split. */
  proofBase: string;
  /** The tip when the owner last saw the item. Its benchmark and its same-output command use the files of that time. */
  seenAt?: string | undefined;
  /** Null for a merge, which has only the gates to pass. */
  item: ItemSpec | null;
  checks: ItemChecks;
  /** Differs from `checks` in a migration. */
  parentChecks: ItemChecks;
  /** The gates leave the processors idle enough for a second run beside them. */
  hasRoom?: boolean;
  /** For a repair: the tests of a full gate that it must make pass. */
  repairs?: { gate: string; tests: string[] } | undefined;
  /** The gates were inferred from the change's own files, and cannot even start without them. */
  bringsGates?: boolean;
  /** The gates need not run examples and benchmarks. */
  skipsExamples?: boolean;
  /** The owner lets it land even if the proof of its kind fails. */
  mayLandUnproven?: boolean | undefined;
  knownReds: KnownReds;
  baseBranch?: string | null;
  permission: GrantedPermissions;
  /** Given where the change was already proven on another parent. */
  proof: Proof | null;
};

/** A change on one parent: at its position in the merge queue, or alone on its own base. */
export type ChangeOnParent = Omit<VerificationRequest, 'candidate' | 'parent'> & {
  subject: Subject;
  parent: Subject;
};

export function changeOnParent(request: VerificationRequest, commit: string, parent: string): ChangeOnParent {
  const proofBase = request.proofBase === request.parent ? parent : request.proofBase;
  const subject = subjectOf(commit, request.checks);
  return { ...request, subject, parent: subjectOf(parent, request.parentChecks), proofBase };
}

/** How long a gate may take on the old code, from the time that it took on the new. The floor allows for a rebuild. */
export function oldCodeTimeout(ms: number, timeoutMs: number): number {
  return Math.ceil(Math.min(timeoutMs, Math.max(ms * 10, timeoutMs / 15)));
}

/** The failures that are tests. */
export const namedAmong = (tests: string[]) => tests.filter((test) => test !== WHOLE_GATE);

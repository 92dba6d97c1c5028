// The tests that mutants are run against, from the fewest that should notice to all that there is time for.

import { changedFiles } from '../../repo/diff.ts';
import { CHECK, type Gate, NOT_RUN } from '../gates/gate.ts';
import { narrowGate } from '../gates/narrowing.ts';
import { testersAmong } from '../gates/purpose.ts';
import { type IsTest, isTestCode } from '../project/test-files.ts';
import { relatedTests } from '../selection/related.ts';
import type { MutationRequest } from './mutants.ts';

/** Tests that take longer are run for a mutant only if they are a small part of the gates. */
const SLOWEST_RUN_MS = 30_000;

const CHECKS_TYPES = /\b(tsc|mypy|pyright|vet|cargo (check|build|doc)|go build)\b/;

/** Vet takes time in every `go test`, and could only refuse a mutant. */
const NO_VET = 'export GOFLAGS="$GOFLAGS -vet=off"; ';

/** `gatesMs` is what all the gates last took, or 0 if that is not known. */
export async function scopesOf(
  { runner, subject, base, check, sameOutput }: MutationRequest,
  sources: string[],
  isTest: IsTest,
) {
  const { repo } = runner.context;
  const { commit } = subject;
  const gated = [];
  for (const gate of subject.gates) {
    const known =
      (await runner.stored(subject, gate)) ?? (await runner.stored({ ...subject, commit: base }, gate));
    // A gate that is red on the base may be what the change mends.
    gated.push({ gate, result: { ...(known ?? NOT_RUN), green: true } });
  }
  const gatesMs = gated.reduce((sum, { result }) => sum + result.ms, 0);
  const testers = testersAmong(gated)
    .map(({ gate }) => gate)
    .filter(({ name, command }) => !CHECKS_TYPES.test(command) || /test|&&/.test(`${name} ${command}`));

  const related = await relatedTests(repo, { commit, sources, isTest });
  const changed = (await changedFiles(repo, base, commit)).flatMap(({ path, blob }) => (blob ? path : []));
  // A source file is among the related ones if it holds tests of its own.
  const own = changed.filter((path) => isTestCode(path, isTest) || related.includes(path));
  const first = own.length > 0 ? own : related.slice(0, Math.max(sources.length, 2));

  const scopes: Gate[][] = [];
  for (const files of [first, [...first, ...related]]) {
    const narrow = await Promise.all(testers.map((gate) => narrowGate(repo, commit, gate, { files })));
    const scope = narrow.filter((gate) => gate !== null);
    const ran = await Promise.all(scope.map((gate) => runner.stored(subject, gate)));
    if (ran.some((result) => result && result.ms > Math.max(SLOWEST_RUN_MS, gatesMs / 10))) break;
    if (scope.length > 0 && JSON.stringify(scope) !== JSON.stringify(scopes[0])) scopes.push(scope);
  }
  const isNarrow = scopes.length > 0;
  const whole = [
    ...testers.filter(({ isFull, only }) => !isFull || only),
    ...(check ? [{ name: CHECK, command: check }] : []),
  ];
  if (whole.length > 0 && gatesMs <= SLOWEST_RUN_MS) scopes.push(whole);
  if (sameOutput) scopes.push([...(scopes.pop() ?? []), sameOutput]);
  // A part of a full gate has no command of its own yet, and with `whole` set, all of that gate would run.
  const unvetted = (gate: Gate) =>
    gate.only && !gate.whole ? gate : { whole: gate.command, ...gate, command: NO_VET + gate.command };
  const hasGo = sources.some((path) => path.endsWith('.go'));
  return {
    scopes: scopes.map((scope) => (hasGo ? scope.map(unvetted) : scope)),
    gatesMs,
    isNarrow,
    hasTests: whole.length > 0 || sameOutput !== undefined,
  };
}

// What a gate is for, as far as its name, its command and its reports show.

import { failuresOf, type Gate, type GateRun, SAME_OUTPUT, WHOLE_GATE } from './gate.ts';
import { hasGivenNames } from './store.ts';

const BUILDS = /\b(build|compile|configure|generate|codegen|c?make|ninja|tsc|g?cc|[cg]\+\+|clang)(?!\w)/i;

const LINTS = /lint|fmt|format|style|prettier|biome|ruff|clippy|flake8/i;

/** Whether the gate may build something that later gates use. */
export function mayBuild({ name, command }: Gate): boolean {
  return BUILDS.test(`${name} ${command}`) && !command.includes('--noEmit');
}

/** A gate that only judges style says nothing about whether tests hold. */
function onlyLints({ name, command }: Gate): boolean {
  if (name === SAME_OUTPUT) return false;
  return LINTS.test(`${name} ${command}`) && !/test|spec|jest|mocha/i.test(`${name} ${command}`);
}

const TESTS =
  /(?<![a-z])(py|c|vi|unit|doc|nex)?tests?|\b(r?spec|jest|mocha|ava|tox|nox|e2e|bats|suite)\b|make check/i;

const TYPES = /\b(types?|type-?check|tsc|mypy|pyright|vet)\b|cargo check/i;

export const namesTests = (loopId: string, gate: Gate) =>
  hasGivenNames(loopId, gate.command) || TESTS.test(`${gate.name} ${gate.command}`);

export const onlyReads = (gate: Gate) => onlyLints(gate) || TYPES.test(`${gate.name} ${gate.command}`);

/** The gates that run the tests. Where none is known to, any that does more than lint or build may. */
export function suitesAmong(loopId: string, gates: Gate[]): Gate[] {
  const named = gates.filter((gate) => namesTests(loopId, gate));
  return named.length > 0 ? named : gates.filter((gate) => !onlyReads(gate) && !mayBuild(gate));
}

/** Whether nothing says what the gate is for. It could start to build something with any change. */
export const isUnknown = (loopId: string, gate: Gate): boolean =>
  !namesTests(loopId, gate) && !onlyReads(gate) && !mayBuild(gate);

export const runsTests = ({ gate, result }: GateRun): boolean => result.report !== null || !onlyLints(gate);

const onlyCompiles = ({ gate, result }: GateRun) =>
  !result.report &&
  /^(build|compile|type-?check|types|vet)$/i.test(gate.name) &&
  !/test|check\b/.test(gate.command.replace(/type-?check/g, ''));

/** The gates that may run the code and could still go red, with the likeliest first. */
export function testersAmong(gated: GateRun[]): GateRun[] {
  const rank = ({ gate, result }: GateRun) => (result.report ? 0 : /test/i.test(gate.name) ? 1 : 2);
  return gated
    .filter((one) => runsTests(one) && !onlyCompiles(one) && !failuresOf(one.result).includes(WHOLE_GATE))
    .sort((a, b) => rank(a) - rank(b));
}

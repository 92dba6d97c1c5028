// The result of `handoff check`, for a terminal and for an agent.

import type { CheckResult } from '../../client/check/check.ts';
import { type JudgedFinding, openFindings } from '../../client/check/findings.ts';
import { gatesText } from '../../loop/status/question-text.ts';
import { counted, firstOf, shortId } from '../../text.ts';
import { block, facts, hanging, type Line, line, sections } from '../lines.ts';
import { bold, dim, green, red, yellow } from '../text.ts';

type Change = CheckResult['changes'][number];

const MOST_DETAIL_LINES = 40;

const NAMES = { red: 'red', refused: 'refused', unproven: 'unproven', permission: 'needs permission' };

export const labelOf = ({ is, rule, allowed }: JudgedFinding): string =>
  `${allowed ? 'allowed' : NAMES[is]}${allowed || is === 'permission' ? ` (${rule})` : ''}`;

export const findingPlace = ({ path, line }: JudgedFinding): string =>
  [path, path && line].filter(Boolean).join(':');

export const findingsOf = ({ changes }: CheckResult): JudgedFinding[] =>
  changes.flatMap(({ findings }) => findings);

export function subjectOf({ head, base }: CheckResult): string {
  const uncommitted = head.uncommitted ? ' with its uncommitted work' : '';
  return `${head.branch ?? shortId(head.commit)}${uncommitted}, against ${base.name}`;
}

export function verdictOf(result: CheckResult): string {
  if (result.changes.length === 0) return 'Nothing to check: no file differs from the base.';
  const all = findingsOf(result);
  const open = openFindings(result.changes);
  if (result.passed)
    return all.length > 0 ? `Passed, with ${counted(all.length, 'finding')} allowed.` : 'Passed.';
  const counts = Object.entries(NAMES).flatMap(([is, name]) => {
    const { length } = open.filter((finding) => finding.is === is);
    return length > 0 ? `${length} ${length > 1 ? name.replace('needs', 'need') : name}` : [];
  });
  return `Not passed: ${counts.join(', ')}.`;
}

const shellWord = (word: string) =>
  /^[\w./:@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const allowFlags = ({ allow }: CheckResult): string =>
  allow.map((one) => `--allow ${shellWord(one)}`).join(' ');

function findingLines(finding: JudgedFinding): Line[] {
  const { allowed, is, path, message, detail } = finding;
  const paint = allowed ? dim : is === 'red' || is === 'refused' ? red : yellow;
  const head = hanging(
    ['  '],
    bold(path ? `${findingPlace(finding)}: ` : ''),
    paint(`${labelOf(finding)}: `),
    message,
  );
  const shown = firstOf(detail.split('\n'), MOST_DETAIL_LINES).join('\n');
  return detail && !allowed ? [head, ...block(shown, '      ', dim)] : [head];
}

function changeLines(change: Change): Line[] {
  const { commit, title, kind, green: gates, proof, notes, findings } = change;
  const about = facts(
    ['Kind', kind],
    ['Green', gates.join(', ')],
    ['Shown', proof],
    ...notes.map((note): [string, string] => ['Note', note]),
  );
  return sections([line(dim(shortId(commit)), ' ', title), ...about], findings.flatMap(findingLines));
}

export function checkView(result: CheckResult): Line[] {
  const gates = gatesText(result.gates).map((gate): [string, string] => ['Gate', gate]);
  const notes = result.notes.map((note): [string, string] => ['Note', note]);
  const commands =
    result.changes.length > 0 ? facts(['Set-up', result.setup], ...gates, ...notes) : facts(...notes);
  return sections(
    [line(bold(`Checked ${subjectOf(result)}`)), ...commands],
    ...result.changes.map(changeLines),
    [line((result.passed ? green : red)(verdictOf(result)))],
  );
}

/** For the owner alone: an agent must not be told how to excuse itself. */
export function checkAdvice(result: CheckResult): Line[] {
  const open = openFindings(result.changes);
  const mayBeRefactor = open.some(({ is, step }) => is !== 'permission' && step === 'proof');
  return [
    ...(mayBeRefactor ? [line('If behaviour is meant to stay the same, add: --kind refactor')] : []),
    ...(result.allow.length > 0
      ? [hanging([`To accept what you have looked at, add: ${allowFlags(result)}`])]
      : []),
  ];
}

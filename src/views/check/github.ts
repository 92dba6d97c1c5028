// The result of `handoff check` as workflow commands and as a job summary. A branch's author wrote much of its text.

import type { CheckResult } from '../../client/check/check.ts';
import type { JudgedFinding } from '../../client/check/findings.ts';
import { inline } from '../../loop/doc-set/markdown.ts';
import { bullets, clip, fenced, paragraphs, shortId } from '../../text.ts';
import { readable } from '../text.ts';
import { allowFlags, findingPlace, findingsOf, labelOf, subjectOf, verdictOf } from './terminal.ts';

/** GitHub drops a step's summary that is over 1 MiB. */
const MOST_SUMMARY_CHARACTERS = 250_000;
const LONGEST_DETAIL = 3000;

const asData = (text: string) => readable(text).replace(/[%\n]/g, encodeURIComponent);
const asProperty = (text: string) => asData(text).replace(/[:,]/g, encodeURIComponent);

/** GitHub shows only the first few of a step, so the open findings come first. */
export function annotations(result: CheckResult): string[] {
  const findings = findingsOf(result).toSorted((a, b) => Number(a.allowed) - Number(b.allowed));
  return findings.map((finding) => {
    const { allowed, path, line, message, detail } = finding;
    const properties = Object.entries({
      file: path,
      line: path && line,
      title: `Handoff: ${labelOf(finding)}`,
    });
    const given = properties.flatMap(([name, value]) =>
      value ? `${name}=${asProperty(String(value))}` : [],
    );
    const text = asData(paragraphs(message, clip(detail, LONGEST_DETAIL)));
    return `::${allowed ? 'notice' : 'error'} ${given.join(',')}::${text}`;
  });
}

const plain = (text: string) => inline(readable(text));

function findingSection(finding: JudgedFinding): string {
  const heading = [`**${labelOf(finding)}**`, plain(findingPlace(finding))].filter(Boolean).join(' ');
  const detail = finding.detail && fenced(readable(clip(finding.detail, LONGEST_DETAIL)));
  return paragraphs(`${heading}: ${plain(finding.message)}`, detail);
}

export function jobSummary(result: CheckResult): string {
  const gates = Object.entries(result.gates).map(([name, command]) => `Gate ${name}: ${command}`);
  const parts = result.changes.flatMap(({ commit, title, kind, proof, notes, findings }) => [
    `### ${shortId(commit)} ${plain(title)}`,
    bullets([`Kind: ${kind}`, ...(proof ? [`Shown: ${proof}`] : []), ...notes].map(plain)),
    ...findings.map(findingSection),
  ]);
  let length = 0;
  const shown = parts.filter((part) => {
    length += part.length;
    return length < MOST_SUMMARY_CHARACTERS;
  });
  return `${paragraphs(
    `## Handoff: ${verdictOf(result)}`,
    bullets([`Checked ${subjectOf(result)}`, ...gates, ...result.notes].map(plain)),
    ...shown,
    shown.length < parts.length && "The rest is in the job's log.",
    result.allow.length > 0 &&
      `To accept what you have looked at:\n\n${fenced(readable(clip(allowFlags(result), 10_000)))}`,
  )}\n`;
}

// The doc set's Markdown. Whatever a model or the owner wrote is fenced or escaped, so that it stays text.

import { fenced, paragraphs } from '../../text.ts';
import type { Item, Loop } from '../schema/loop.ts';
import type { Read } from '../schema/texts.ts';
import { checksOf } from '../state/checks.ts';
import { standingFacts, withdrawnBy, wrongFactsOf } from '../state/facts.ts';
import { doneText, isClosed, specOf } from '../state/items.ts';
import { branchOf } from '../state/names.ts';
import { commandsText, gatesText, permissionText } from '../status/question-text.ts';
import { questionStatus } from '../status/status.ts';

const PASSES_SHOWN = 30;

export const inline = (text: string): string =>
  text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>|#&~]/g, '\\$&');
const bullets = (lines: string[]): string => lines.map((line) => `- ${inline(line)}`).join('\n');
const page: typeof paragraphs = (...blocks) => `${paragraphs(...blocks)}\n`;
const section = (title: string, body: string): string | false => body !== '' && `## ${title}\n\n${body}`;

function itemEntry(item: Item, read: Read): string {
  const { stage, latest } = item;
  const heading = `## ${item.id}: ${inline(item.title)}`;
  const note = latest.note && read(latest.note);
  if (isClosed(item)) {
    const outcome = stage.is === 'done' && stage.commit ? `Landed as ${stage.commit}.` : `It is ${stage.is}.`;
    const proof = latest.proof && read(latest.proof);
    const proven =
      proof &&
      (proof.unproven ? `Unproven: ${proof.unproven} Shown: ${proof.summary}` : `Proof: ${proof.summary}`);
    const excuses = (proof ? (proof.mutants?.survivors ?? []) : []).map(
      ({ path, line, excuse }) => excuse && `(${path}:${line}: ${excuse})`,
    );
    return page(heading, inline([outcome, proven, ...excuses].filter(Boolean).join(' ')));
  }
  const { kind, size, after, reads, details, ...spec } = specOf(item, read);
  const facts = [
    `${stage.is}; ${kind}; ${size}`,
    ...(after.length > 0 ? [`after: ${after.join(', ')}`] : []),
    ...(reads.length > 0 ? [`reads: ${reads.join(', ')}`] : []),
    ...commandsText(spec),
  ];
  const handoff = note?.summary && `Handoff note:\n\n${fenced(note.summary)}`;
  return page(heading, bullets(facts), details && fenced(details), handoff);
}

export function itemsPage(items: Item[], read: Read): string {
  return `# Items\n\n${items.map((item) => itemEntry(item, read)).join('\n')}`;
}

function index(loop: Loop, itemPages: string[], read: Read): string {
  const contents = ['ground-rules.md', 'discovery.md', ...itemPages, 'questions.md', 'facts.md', 'passes.md'];
  return page(
    `# Loop ${inline(loop.name)}`,
    fenced(read(loop.charter).goal),
    bullets([
      `Phase: ${loop.phase.is}; ${doneText(loop)}`,
      `Branch: ${branchOf(loop.name)}, from ${loop.base.branch ?? 'a detached HEAD'} at ${loop.base.commit}`,
    ]),
    contents.map((path) => `- [${path}](${path})`).join('\n'),
    'Handoff writes this branch from the JSON beside these pages. Edits here are not read.',
  );
}

function questionEntry(loop: Loop, read: Read): string[] {
  return loop.questions.map((question) => {
    const { id, item, text, answer, choice, byDefault } = questionStatus(loop, question, read);
    const how = byDefault
      ? 'Verdict, taken by default'
      : `Verdict${choice && choice !== answer ? ` (${inline(choice)})` : ''}`;
    const verdict = answer === null ? 'Open.' : `${how}:\n\n${fenced(answer)}`;
    return `## ${id}${item ? `, on ${item}` : ''}\n\n${fenced(text)}\n\n${verdict}`;
  });
}

function facts(loop: Loop, read: Read): string {
  const notes = loop.items.flatMap(({ id, stage, latest }) =>
    latest.note ? [{ id, done: stage.is === 'done', ...read(latest.note) }] : [],
  );
  const charter = read(loop.charter);
  const wrong = wrongFactsOf(charter, withdrawnBy(loop.items));
  const learnt = notes.flatMap(({ id, done, summary, facts }) =>
    done ? standingFacts([summary, ...facts], wrong).map((fact) => `${id}: ${fact}`) : [],
  );
  const noticed = notes.flatMap(({ id, noticed }) => noticed.map((thing) => `${id}: ${thing}`));
  return page(
    '# Facts',
    section('From discovery', bullets(standingFacts(charter.facts, wrong))),
    section('From closed items', bullets(learnt)),
    section('Noticed, and left for the owner', bullets([...(charter.noticed ?? []), ...noticed])),
    section('Gaps that the closing audit found', bullets(loop.delivery.gaps ? read(loop.delivery.gaps) : [])),
  );
}

export function loopPages(loop: Loop, itemPages: string[], read: Read): Record<string, string> {
  const { report, groundRules } = read(loop.charter);
  const { setup, gates, fullGates = {} } = checksOf(loop);
  const commands = gatesText({ ...(setup && { 'set-up': setup }), ...gates });
  const passes = loop.passLog
    .slice(-PASSES_SHOWN)
    .map(
      ({ pass, role, item, outcome, failure }) =>
        `pass ${pass}, ${role}${item ? ` on ${item}` : ''}: ${outcome}${failure ? `, sent back (${failure})` : ''}`,
    );
  return {
    'README.md': index(loop, itemPages, read),
    'ground-rules.md': page(
      '# Ground rules',
      bullets(groundRules),
      section('Commands', bullets(commands)),
      section('Full gates', bullets(gatesText(fullGates))),
      section('Standing sign-offs', bullets(loop.signoffs.map(permissionText))),
    ),
    'discovery.md': page('# Discovery report', report ? fenced(report) : 'There was no discovery.'),
    'questions.md': page('# Questions and verdicts', ...questionEntry(loop, read)),
    'facts.md': facts(loop, read),
    'passes.md': page('# The latest passes', bullets(passes)),
  };
}

// The text of each kind of question.

import { firstOf, paragraphs } from '../../text.ts';
import type { ItemSummary, PlanChange, Topic } from '../schema/loop.ts';
import type { ItemSpec, Permission, Restriction } from '../schema/plan.ts';
import type { Gates, Grants } from '../schema/settings.ts';
import type { Evidence, Read } from '../schema/texts.ts';
import { specOf } from '../state/items.ts';

const MOST_LISTED = 20;

const PERMISSION_TO: Record<Restriction, string> = {
  tests: 'change or remove existing tests',
  gates: 'change what a gate runs',
  protected: 'change protected files',
  dependencies: 'add dependencies',
  secrets: 'commit what looks like a secret',
  binaries: 'commit large binary files',
};

export const permissionText = ({ rule, paths }: Permission): string =>
  `${PERMISSION_TO[rule]} in ${paths.join(', ')}`;

/** The option and the owner's words, once each. */
export const answerText = (choice: string | null, words: string | null): string =>
  [...new Set([choice, words])].filter(Boolean).join(': ');

export const gatesText = (gates: Gates): string[] =>
  Object.entries(gates).map(([name, command]) => `${name}: ${command}`);

type Commands = { check?: string | null } & Pick<ItemSpec, 'sameOutput' | 'benchmark' | 'gain'>;

/** An item's own commands, one on each line. */
export const commandsText = ({ check, sameOutput, benchmark, gain }: Commands): string[] => [
  ...(check ? [`check: ${check}`] : []),
  ...(sameOutput ? [`same output: ${sameOutput}`] : []),
  ...(benchmark ? [`benchmark, to be ${gain}× as fast: ${benchmark}`] : []),
];

const evidenceText = ({ path, why, lines }: Evidence): string => `${path}: ${why}\n${lines}`.trimEnd();

function grantText(grant: Grants): string {
  const paths = grant.paths?.map((path) =>
    path.endsWith(':ro') ? `${path.slice(0, -':ro'.length)} (to read)` : `${path} (to read and write)`,
  );
  const named = Object.entries({ ...grant, paths }).flatMap(([kind, values]) =>
    values?.length ? [`${kind}: ${values.join(', ')}`] : [],
  );
  return `Approving opens the sandbox to these, for the rest of the loop:\n${named.join('\n')}`;
}

function changeText({ add, edit, drop, retry, first }: PlanChange, read: Read): string {
  const described = (verb: string) => (summary: ItemSummary) => {
    const { id, title, kind, after, details, ...spec } = specOf(summary, read);
    const more = [details, after.length > 0 && `after: ${after.join(', ')}`, ...commandsText(spec)];
    return [`${verb} ${id} (${kind}): ${title}`, ...more.filter(Boolean)].join('\n    ');
  };
  const lines = [
    ...add.map(described('add')),
    ...edit.map(described('edit')),
    ...drop.map((id) => `drop ${id}`),
    ...retry.map((id) => `retry ${id}`),
    ...first.map((id) => `do ${id} first`),
  ];
  return lines.join('\n') || 'No item changes.';
}

export function questionText(topic: Topic, read: Read): string {
  switch (topic.is) {
    case 'decision':
      return read(topic.text);
    case 'signoff':
      return paragraphs(`May the loop ${permissionText(topic.permission)}?`, read(topic.why));
    case 'migration':
      return paragraphs(
        `May item ${topic.item} replace these gates?`,
        firstOf(gatesText(topic.gates), MOST_LISTED).join('\n'),
      );
    case 'knownReds':
      return paragraphs(
        `These tests of the gate "${topic.gate}" already fail on the base. Take them as known, so that they block nothing? If you reject, they are fixed first.`,
        firstOf(read(topic.tests), MOST_LISTED).join('\n'),
      );
    case 'redGate':
      return paragraphs(
        `The gate "${topic.gate}" is red on the base, and names no tests. Mend it first, or drop that gate?`,
        read(topic.output),
      );
    case 'slowGate':
      return paragraphs(
        `The gate "${topic.gate}" took ${Math.round(topic.ms / 1000)} s on the base. Make it a full gate?`,
        'It then runs in the background on the newest tip, and must be green before delivery. A commit may land that breaks it, and is then found and repaired.',
        topic.narrows
          ? 'Each item gets a quick gate in its place, which runs the tests that its change affects.'
          : 'Its tests cannot be run apart, so an item runs it only if no other gate runs the tests of that item.',
      );
    case 'start':
      return 'Start the loop with this plan, these commands and these limits?';
    case 'asked':
      return paragraphs(read(topic.text), topic.grant && grantText(topic.grant));
    case 'permission':
      return paragraphs(
        `This change needs your permission to ${topic.wanted.map(permissionText).join('; and to ')}.`,
        firstOf(read(topic.evidence).map(evidenceText), MOST_LISTED).join('\n\n'),
      );
    case 'unproven':
      return paragraphs('Nothing proves this change. Land it, marked unproven?', read(topic.proof).unproven);
    case 'stuck': {
      // The same failure, three times over, is shown once.
      const failures = new Map(topic.failures.map((failure) => [failure.signature, failure]));
      const said = topic.note && read(topic.note).summary;
      return paragraphs(
        `${topic.why} How should it go on?`,
        ...[...failures.values()].map(({ detail, reflection }) =>
          paragraphs(read(detail), reflection && `Its reflection: ${read(reflection)}`),
        ),
        said && `The agent last said: ${said}`,
        topic.advice,
      );
    }
    case 'orphan':
      return `This item comes after ${topic.dropped}, which was dropped. Keep it, or drop it too?`;
    case 'gateOff':
      return `The gate "${topic.gate}" is off, and no item is left to make it pass, so it checks no change. Mend it first, or drop that gate?`;
    case 'redTip':
      return paragraphs(
        'The gates are red on a fresh checkout, and the repair was dropped. Retry them, with a new repair if they are still red, or deliver the branch red?',
        topic.detail && read(topic.detail),
      );
    case 'steer':
      return paragraphs(
        `You said: "${read(topic.words)}"`,
        topic.summary && read(topic.summary),
        changeText(topic.change, read),
        'Apply this? Your words then go to every pass.',
      );
  }
}

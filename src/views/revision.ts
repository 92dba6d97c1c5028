// The words for a revision of the plan, and for the answers that led to it.
import type { FieldEdit, PlanDiff } from '../loop/status/revision.ts';
import type { Status } from '../loop/status/status.ts';
import { listed } from '../text.ts';
import { earlierAnswers } from './labels.ts';
import { block, hanging, type Line, sections, titled } from './lines.ts';
import { bold, dim, gist, green, red, yellow } from './text.ts';

export const CHANGES_TITLE = 'What this revision changed';
export const NO_CHANGE_TEXT = 'No item, ground rule or command changed.';
export const ANSWERS_TITLE = 'Your answers so far';

export const CHANGE_COLOURS = { added: green, edited: yellow, dropped: red };

export const requestText = ({ question, asked, answer }: PlanDiff['requests'][number]): string =>
  asked ? `To ${question}, "${gist(asked)}", you said: "${answer}"` : `You said: "${answer}"`;

export function revisingText({ requests, waitsFor }: NonNullable<Status['revising']>): string {
  const state =
    waitsFor.length > 0
      ? `The plan will be revised once you have answered ${listed(waitsFor)}, which may change it too.`
      : 'The plan is being revised, and its open questions come back with it.';
  return [state, ...requests.map((request) => gist(requestText(request), 400))].join('\n');
}

function editView({ field, removed, added }: FieldEdit, indent: string): Line[] {
  return [
    hanging([indent], dim(field)),
    ...removed.flatMap((text) => block(text, red(`${indent}- `), red)),
    ...added.flatMap((text) => block(text, green(`${indent}+ `), green)),
  ];
}

export function changesView({ requests, items, edits }: PlanDiff): Line[] {
  const changes = [
    ...items.flatMap(({ id, title, is, edits }) => [
      hanging(['  ', CHANGE_COLOURS[is](is.padEnd(9)), bold(id), '  '], gist(title, 200)),
      ...edits.flatMap((edit) => editView(edit, ' '.repeat(11))),
    ]),
    ...edits.flatMap((edit) => editView(edit, '  ')),
  ];
  const asked = requests.flatMap((request) => block(requestText(request)));
  return titled(
    CHANGES_TITLE,
    sections(asked, changes.length > 0 ? changes : block(NO_CHANGE_TEXT, '  ', yellow)),
  );
}

export const answersView = (status: Status): Line[] =>
  titled(
    ANSWERS_TITLE,
    earlierAnswers(status).flatMap(({ id, asked, answer, effect }) => {
      const indent = ' '.repeat(id.length + 4);
      return [
        hanging(['  ', bold(id), '  '], dim(gist(asked, 300))),
        ...block(answer, indent),
        ...(effect ? block(effect, indent, dim) : []),
      ];
    }),
  );

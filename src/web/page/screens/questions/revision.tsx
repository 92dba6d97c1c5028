// What the owner has said in the sign-off round, and what a revision made of it.
import type { FieldEdit, ItemChange, PlanDiff } from '../../../../loop/status/revision.ts';
import type { Status } from '../../../../loop/status/status.ts';
import { earlierAnswers } from '../../../../views/labels.ts';
import {
  ANSWERS_TITLE,
  CHANGES_TITLE,
  NO_CHANGE_TEXT,
  requestText,
  revisingText,
} from '../../../../views/revision.ts';
import { Card, Entry, Notice, Tag, Toned } from '../../components/display.tsx';

const CHANGE_TONES = { added: 'done', edited: 'waiting', dropped: 'failed' };

export const MarkedTitle = ({ title, is }: { title: string; is?: ItemChange['is'] }) => (
  <span>
    <strong>{title}</strong> {is && <Tag tone={CHANGE_TONES[is]}>{is}</Tag>}
  </span>
);

const editView = ({ field, removed, added }: FieldEdit) => (
  <div key={field} class="edit">
    <span class="note">{field}</span>
    <div>
      {removed.map((text) => (
        <del key={text} class="removed">
          {text}
        </del>
      ))}
      {added.map((text) => (
        <ins key={text} class="added">
          {text}
        </ins>
      ))}
    </div>
  </div>
);

export const PlanChanges = ({ name, changes }: { name: string; changes: PlanDiff }) => (
  <Card title={CHANGES_TITLE} aside={name}>
    <div class="stack body">
      <p class="well prose">{changes.requests.map(requestText).join('\n')}</p>
      <ol class="entries">
        {changes.items.map(({ id, title, is, edits }) => (
          <Entry key={id} id={id} title={<MarkedTitle title={title} is={is} />} aside={null}>
            {edits.map(editView)}
          </Entry>
        ))}
      </ol>
      {changes.edits.map(editView)}
      {changes.items.length + changes.edits.length === 0 && <Toned tone="waiting">{NO_CHANGE_TEXT}</Toned>}
    </div>
  </Card>
);

export const Revising = ({ status: { name, revising } }: { status: Status }) =>
  revising ? (
    <Notice tone={revising.waitsFor.length > 0 ? 'waiting' : 'working'} role="status">
      <strong>{name}</strong> · {revisingText(revising)}
    </Notice>
  ) : null;

export function EarlierAnswers({ status }: { status: Status }) {
  const answers = earlierAnswers(status);
  if (answers.length === 0) return null;
  return (
    <Card title={ANSWERS_TITLE} aside={status.name}>
      <ol class="entries body">
        {answers.map(({ id, asked, answer, effect }) => (
          <Entry key={id} id={id} title={<span class="faint">{asked}</span>} aside={null}>
            <p class="prose">{answer}</p>
            {effect && <p class="note">{effect}</p>}
          </Entry>
        ))}
      </ol>
    </Card>
  );
}

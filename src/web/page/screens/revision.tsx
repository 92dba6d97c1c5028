// What the owner has said in the sign-off round, and what a revision made of it.
import type { Edit, ItemChange } from '../../../loop/status/revision.ts';
import type { Status } from '../../../loop/status/status.ts';
import { earlierAnswers } from '../../../views/labels.ts';
import {
  ANSWERS_TITLE,
  CHANGES_TITLE,
  NO_CHANGE_TEXT,
  requestText,
  revisingText,
} from '../../../views/revision.ts';
import { Card, Entry, Notice, Paged, Tag, Toned } from '../components/display.tsx';

const CHANGE_TONES = { added: 'done', edited: 'waiting', dropped: 'failed' };

export const ChangeTag = ({ is }: Pick<ItemChange, 'is'>) => <Tag tone={CHANGE_TONES[is]}>{is}</Tag>;

const editView = ({ field, removed, added }: Edit) => (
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

export function Revision({ status: { name, round, revising } }: { status: Status }) {
  const changes = round?.changes;
  return (
    <>
      {changes && (
        <Card title={CHANGES_TITLE}>
          <div class="stack body">
            {changes.requests.map((request, index) => (
              <p key={index} class="well prose">
                {requestText(request)}
              </p>
            ))}
            <Paged of={changes.items} step={100} list="entries">
              {({ id, title, is, edits }) => (
                <Entry
                  key={id}
                  id={id}
                  title={
                    <span>
                      <strong>{title}</strong> <ChangeTag is={is} />
                    </span>
                  }
                  aside={null}
                >
                  {edits.map(editView)}
                </Entry>
              )}
            </Paged>
            {changes.edits.map(editView)}
            {changes.items.length + changes.edits.length === 0 && (
              <Toned tone="waiting">{NO_CHANGE_TEXT}</Toned>
            )}
          </div>
        </Card>
      )}
      {revising && (
        <Notice tone={revising.waitsFor.length > 0 ? 'waiting' : 'working'} role="status">
          <strong>{name}</strong> · {revisingText(revising)}
        </Notice>
      )}
    </>
  );
}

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

// An item's change. Once it has landed, it takes comments, and they go back together as one follow-up item.
import { useState } from 'preact/hooks';
import { isFinished } from '../../../../loop/state/phases.ts';
import type { Status } from '../../../../loop/status/status.ts';
import { counted } from '../../../../text.ts';
import { call, useLive } from '../../client/api.ts';
import { useComments } from '../../client/comments.ts';
import { Diff, type ScrollTarget } from '../../components/diff.tsx';
import { Empty, Loaded, Notice } from '../../components/display.tsx';
import { Button, Form, TextArea, useAction } from '../../components/forms.tsx';

type Props = {
  status: Status;
  item: string;
  isDone: boolean;
  version: string | undefined;
  target?: ScrollTarget | undefined;
};

export function Change({ status, item, isDone, version, target }: Props) {
  const { id: loop } = status;
  const live = useLive('diff', { loop, item }, version);
  const comments = useComments(loop, item);
  const { busy, errorNotice, run } = useAction();
  const [sent, setSent] = useState('');
  const takesComments = isDone && !isFinished(status);
  const count = comments.written.length;
  function send() {
    if (count === 0) return;
    void run(
      () => call('revise', { loop, item, comments: comments.written }),
      (text) => {
        comments.clear();
        setSent(text);
      },
    );
  }
  const diff = (
    <Loaded live={live}>
      {(patch) =>
        patch === '' ? (
          <Empty>It has changed nothing{isDone ? '' : ' so far'}.</Empty>
        ) : (
          <Diff {...{ patch, target }} comments={takesComments ? comments : undefined} />
        )
      }
    </Loaded>
  );
  if (!takesComments) return <div class="stack">{diff}</div>;
  return (
    <Form class="stack" label={`Send ${item} back`} onSubmit={send}>
      {/* Nothing can be typed while the comments are on their way, since they are then cleared. */}
      <fieldset class="stack" disabled={busy}>
        <div class="stack sending">
          <div class="reply">
            <TextArea
              label={`Comment on all of ${item}`}
              hint="A comment on the whole change"
              words={comments.words}
              onChange={comments.setWords}
            />
            <Button
              label={count > 0 ? `Send back with ${counted(count, 'comment')}` : 'Send back'}
              primary={count > 0}
              disabled={busy || count === 0}
            />
          </div>
          {errorNotice}
          {sent && count === 0 && (
            <Notice tone="done" role="status">
              {sent}
            </Notice>
          )}
        </div>
        {live.value && (
          <p class="note">Click a line's number to comment on it, and Shift-click another for a range.</p>
        )}
        {diff}
      </fieldset>
    </Form>
  );
}

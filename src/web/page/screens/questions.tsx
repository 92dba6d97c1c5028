import { useEffect, useRef, useState } from 'preact/hooks';
import type { QuestionStatus } from '../../../loop/status/status.ts';
import { heldUpText, takesAlways, takesOnly } from '../../../views/labels.ts';
import type { Output } from '../../calls.ts';
import { call } from '../client/api.ts';
import { linkTo } from '../client/route.ts';
import { Notice, Paged, RepositoryName } from '../components/display.tsx';
import { Button, Choices, draftOf, Form, TextArea, useAction, useDraft } from '../components/forms.tsx';

type LoopProps = { loop: string; name: string; checkout: string };
type QuestionProps = LoopProps & { question: QuestionStatus; closed: boolean };

const HINT = 'Your own words, kept as you write them';

const keyOf = (loop: string, { id }: QuestionStatus) => `${loop} ${id}`;

let showEffect = (_text: string): void => {};

/** What the last answer did. It is shown above the page, because its question is gone by then. */
export function LastAnswer() {
  const [text, setText] = useState('');
  useEffect(() => {
    showEffect = setText;
  }, []);
  if (text === '') return null;
  return (
    <div class="notice row answered" role="status">
      <span>{text}</span>
      <Button label="Dismiss" onPress={() => setText('')} />
    </div>
  );
}

/** Answering takes two steps, so that a stray click after the layout shifts grants no permission. */
function Question({ loop, name, checkout, question, closed }: QuestionProps) {
  const { id, item, signoff, text, options, recommended } = question;
  const [words, setWords] = useDraft(keyOf(loop, question));
  const [option, setOption] = useState<number | null>(null);
  const [globs, setGlobs] = useState('');
  const [always, setAlways] = useState(false);
  const { busy, errorNotice, run } = useAction();
  const [answered, setAnswered] = useState(false);
  // The first paragraph is the question. What follows may be a diff or a gate's output.
  const [lead, ...rest] = text.split('\n\n');
  const hasWords = words.trim() !== '';
  const only = globs.trim() === '' ? undefined : [globs];
  const ready = hasWords || option !== null || only !== undefined;
  const offersAlways = takesAlways(question) || (hasWords && !signoff && !question.needsOption);

  function afterAnswer({ effect, isOpen }: Output<'answer'>) {
    showEffect(`${id} of ${name}: ${effect}`);
    setWords('');
    setOption(null);
    // A sign-off comes back under the same id if the revised plan still proposes it.
    setAnswered(!isOpen && !signoff);
  }

  const reply = { loop, question: id, words, option, only, always: always && offersAlways };
  const send = () => ready && run(() => call('answer', reply), afterAnswer);

  if (answered || (closed && words === '')) return null;
  return (
    <Form class="card stack body question" label={`Question ${id} of ${name}`} onSubmit={send}>
      <p class="row note">
        <span class="count">{id}</span>
        <a href={linkTo(loop)}>{name}</a>
        <RepositoryName path={checkout} />
        {item ? (
          <a href={linkTo(loop, 'item', item)}>
            {item}: {question.itemTitle}
          </a>
        ) : (
          <span>{signoff ? 'sign-off' : 'change of plan'}</span>
        )}
        <span>{heldUpText(question)}</span>
      </p>
      <p class="lead prose">{lead}</p>
      {rest.length > 0 && <pre class="well">{rest.join('\n\n')}</pre>}
      <Choices
        of={options.map((label) => [label, label === recommended && 'recommended'])}
        picked={option}
        onPick={(index) => setOption(option === index ? null : index)}
      />
      {takesOnly(question) && (
        <input
          aria-label="Only these paths"
          placeholder="Approve only these paths: globs, with commas between"
          value={globs}
          onInput={(event) => setGlobs(event.currentTarget.value)}
        />
      )}
      <div class="reply">
        <TextArea label="Your words" hint={HINT} words={words} onChange={setWords} />
        {offersAlways && (
          <label class="faint" title="The answer applies for the rest of the loop">
            <input type="checkbox" checked={always} onChange={() => setAlways(!always)} /> Always
          </label>
        )}
        <Button label={busy ? 'Sending…' : 'Answer'} primary disabled={!ready || busy} />
      </div>
      {errorNotice}
      {closed && !busy && (
        <Notice tone="waiting" role="alert">
          This was answered elsewhere, or withdrawn. It stays here until you clear your words.
        </Notice>
      )}
    </Form>
  );
}

export function Questions({ questions, ...props }: LoopProps & { questions: QuestionStatus[] }) {
  // A question that closes while the owner is typing stays on the page, with their draft.
  const shown = useRef(new Map<string, QuestionStatus>()).current;
  const open = new Set(questions.map(({ id }) => id));
  for (const [id, question] of shown)
    if (!open.has(id) && draftOf(keyOf(props.loop, question)) === '') shown.delete(id);
  for (const question of questions) shown.set(question.id, question);
  return (
    <Paged of={[...shown.values()]} step={10}>
      {(each) => <Question key={each.id} {...props} question={each} closed={!open.has(each.id)} />}
    </Paged>
  );
}

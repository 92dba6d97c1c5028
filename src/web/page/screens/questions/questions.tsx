import { useEffect, useState } from 'preact/hooks';
import type { QuestionStatus } from '../../../../loop/status/status.ts';
import { heldUpText, takesAlways, takesOnly } from '../../../../views/labels.ts';
import type { Output } from '../../../calls.ts';
import { call } from '../../client/api.ts';
import { draftOf, draftsUnder, keepDraft, unsent, useDraft } from '../../client/drafts.ts';
import { linkTo } from '../../client/route.ts';
import { Notice, Paged, RepositoryName } from '../../components/display.tsx';
import { Button, Choices, Form, TextArea, useAction } from '../../components/forms.tsx';

/** `revising`: the round's questions are hidden for now, and come back with the revised plan. */
type LoopProps = { loop: string; name: string; checkout: string; revising?: boolean };
type Answered = Output<'answer'>;
type QuestionProps = LoopProps & {
  question: QuestionStatus;
  closed: boolean;
  onAnswered: (echo: Answered) => void;
};

/** It holds its question, so that it can still be shown after that has closed. */
type Draft = typeof BLANK & { question: QuestionStatus };
const BLANK = { words: '', option: '', globs: '', always: false, isSending: false };

const keyOf = (loop: string, id = '') => `${loop} answer ${id}`;
const formId = (loop: string, id = '') => `${loop}/${id}`;

function useAnswerDraft(loop: string, question: QuestionStatus) {
  const key = keyOf(loop, question.id);
  useDraft(key);
  const read = (): Draft => ({ ...BLANK, ...JSON.parse(draftOf(key) || '{}'), question });
  function change(fields: Partial<Draft>): void {
    const next = { ...read(), ...fields };
    keepDraft(key, next.words || next.option || next.globs || next.always ? JSON.stringify(next) : '');
  }
  return { read, change };
}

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
function Question({ loop, name, checkout, revising, question, closed: isGone, onAnswered }: QuestionProps) {
  const { id, item, signoff, topic, text, options, recommended, plan, advice = [] } = question;
  const { read, change } = useAnswerDraft(loop, question);
  const { words, option, globs, always, isSending } = read();
  const { busy, errorNotice, run } = useAction();
  const [answered, setAnswered] = useState(false);
  const closed = isGone || answered;
  const comesBack = revising && signoff;
  // The first paragraph is the question. What follows may be a diff or a gate's output.
  const [lead, ...rest] = text.split('\n\n');
  const More = ['start', 'signoff', 'decision', 'slowGate'].includes(topic) ? 'p' : 'pre';
  const hasWords = words.trim() !== '';
  const picked = options.includes(option) ? options.indexOf(option) : null;
  const only = globs.trim() === '' ? undefined : [globs];
  const ready = !closed && (hasWords || picked !== null || only !== undefined);
  const offersAlways = takesAlways(question) || (hasWords && !signoff && !question.needsOption);

  // The page may have been reloaded before the loop's receipt came.
  useEffect(() => {
    if (isSending && (isGone || question.remarks.includes(words))) change(BLANK);
  }, []);
  useEffect(() => {
    if (isGone && !comesBack && !hasWords && !busy) change(BLANK);
  }, [isGone, comesBack, hasWords, busy]);

  async function submit() {
    change({ isSending: true });
    const reply = { loop, question: id, words, option: picked, only, always: always && offersAlways, plan };
    const result = await call('answer', reply);
    change({ isSending: false });
    return result;
  }

  function afterAnswer(echo: Answered) {
    // A revision shows itself, and this notice would outlast it.
    showEffect(echo.isRevised ? '' : `${id} of ${name}: ${echo.effect}`);
    change({ ...(!echo.isOpen && BLANK), words: unsent(read().words, words) });
    // A question of the round comes back under the same id if the revised plan still asks it.
    setAnswered(!echo.isOpen && !signoff);
    if (!echo.isOpen) onAnswered(echo);
  }

  if (closed && words === '' && !busy) return null;
  return (
    <Form
      class={`card stack body question ${closed ? 'closed' : ''}`}
      id={formId(loop, id)}
      tabIndex={-1}
      label={`Question ${id} of ${name}`}
      onSubmit={() => ready && run(submit, afterAnswer)}
    >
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
        {!closed && <span>{heldUpText(question)}</span>}
      </p>
      <p class="lead prose">{lead}</p>
      {rest.length > 0 && <More class="well prose">{rest.join('\n\n')}</More>}
      {advice.length > 0 && <p class="prose">{advice.join('\n')}</p>}
      <Choices
        of={options.map((label) => [label, label === recommended && 'recommended'])}
        picked={picked}
        onPick={(index) => change({ option: picked === index ? '' : options[index] })}
      />
      {takesOnly(question) && (
        <input
          aria-label="Only these paths"
          placeholder="Approve only these globs: a/**, b/*.js"
          value={globs}
          onInput={(event) => change({ globs: event.currentTarget.value })}
        />
      )}
      <div class="reply">
        <TextArea
          label="Your words"
          hint="Your own words, kept as you write them"
          words={words}
          onChange={(typed) => change({ words: typed, isSending: false })}
        />
        {offersAlways && (
          <label class="faint" title="The answer applies for the rest of the loop">
            <input type="checkbox" checked={always} onChange={() => change({ always: !always })} /> Always
          </label>
        )}
        {closed && !busy && !comesBack ? (
          <Button label="Discard" onPress={() => change(BLANK)} />
        ) : (
          <Button label={busy ? 'Sending…' : 'Answer'} primary disabled={!ready || busy} />
        )}
      </div>
      {errorNotice}
      {closed && !busy && (
        <Notice tone="waiting" role="status">
          {comesBack
            ? 'Your words are kept here, to send once the plan is revised.'
            : `This was ${answered ? 'answered' : 'answered elsewhere, or withdrawn'}. These words were not sent.`}
        </Notice>
      )}
    </Form>
  );
}

const isStart = ({ topic }: QuestionStatus) => topic === 'start';

export function Questions({ questions, ...props }: LoopProps & { questions: QuestionStatus[] }) {
  const { loop } = props;
  const open = new Set(questions.map(({ id }) => id));
  // A question that closes while the owner is typing stays on the page, with their draft.
  const closed = draftsUnder(keyOf(loop)).flatMap((text) => {
    const { question }: Draft = JSON.parse(text);
    return open.has(question.id) ? [] : [question];
  });
  const all = [...questions, ...closed].sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));

  /** To the next open question, of this loop if it has one. An owner who has moved on meanwhile is left there. */
  function moveFocus(id: string, { next }: Answered) {
    const field = document.activeElement?.closest('form, dialog, nav, input');
    const forms = [...document.querySelectorAll<HTMLElement>('form.question')];
    const at = forms.findIndex((form) => form.id === formId(loop, id));
    if (field && !forms[at]?.contains(field)) return;
    const others = [...forms.slice(at + 1), ...forms.slice(0, Math.max(0, at))].filter(
      (form) => !form.matches('.closed'),
    );
    const isOurs = (form: HTMLElement) => form.id.startsWith(formId(loop));
    const target = others.find((form) => isOurs(form) === (next !== null));
    (target ?? document.querySelector('main'))?.focus({ preventScroll: !target });
  }

  const form = (each: QuestionStatus) => (
    <Question
      key={each.id}
      {...props}
      question={each}
      closed={!open.has(each.id)}
      onAnswered={(echo) => moveFocus(each.id, echo)}
    />
  );
  return (
    <>
      <Paged of={all.filter((each) => !isStart(each))} step={10}>
        {form}
      </Paged>
      {all.filter(isStart).map(form)}
    </>
  );
}

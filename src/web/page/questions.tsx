import { useRef, useState } from 'preact/hooks';
import type { QuestionStatus } from '../../loop/status.ts';
import { call } from './api.ts';
import { draftOf, useDraft } from './drafts.ts';
import { useAction } from './live.ts';
import { Form, Problem, Some, Words } from './parts.tsx';
import { linkTo } from './route.ts';

type Place = { loop: string; name: string };

const keyOf = (loop: string, { id }: QuestionStatus) => `${loop} ${id}`;

/** The first paragraph asks; what follows may be a diff or a gate's output. */
function Asking({ text }: { text: string }) {
  const [lead, ...rest] = text.split('\n\n');
  return (
    <>
      <p class="lead prose">{lead}</p>
      {rest.length > 0 && <pre class="well">{rest.join('\n\n')}</pre>}
    </>
  );
}

/** An answer takes two steps, so that a click on a page that has just moved gives no leave. */
function Question({ loop, name, question, closed }: Place & { question: QuestionStatus; closed: boolean }) {
  const { id, item, signoff, topic, text, options, recommended } = question;
  const [words, setWords] = useDraft(keyOf(loop, question));
  const [option, setOption] = useState<number | null>(null);
  const [always, setAlways] = useState(false);
  const { busy, trouble, run } = useAction();
  const [answered, setAnswered] = useState(false);
  const hasWords = words.trim() !== '';
  const ready = hasWords || option !== null;
  const mayStand = !signoff && topic !== 'steer' && (hasWords || topic === 'leave');

  function send() {
    if (!ready) return;
    const reply = { loop, question: id, words, option, always: always && mayStand };
    void run(
      () => call('answer', reply),
      () => {
        setWords('');
        setAnswered(true);
      },
    );
  }

  if (answered || (closed && words === '')) return null;
  return (
    <Form class="card question" label={`Question ${id} of ${name}`} onSend={send}>
      <p class="about">
        <span class="count">{id}</span>
        <a href={linkTo(loop)}>{name}</a>
        {item ? (
          <span>
            <a href={linkTo(loop, 'item', item)}>{item}</a> waits for this
          </span>
        ) : (
          <span>{signoff ? 'sign-off' : 'change of plan'}</span>
        )}
      </p>
      <Asking text={text} />
      <div class="options">
        {options.map((label, index) => (
          <button
            key={index}
            type="button"
            aria-pressed={option === index}
            onClick={() => setOption(option === index ? null : index)}
          >
            {label}
            {label === recommended && <small> recommended</small>}
          </button>
        ))}
      </div>
      <div class="reply">
        <Words
          label="Your words"
          hint="Your own words, kept as you write them"
          words={words}
          onWords={setWords}
        />
        {mayStand && (
          <label title="The answer stands for the rest of the loop">
            <input type="checkbox" checked={always} onChange={() => setAlways(!always)} /> Always
          </label>
        )}
        <button type="submit" class="primary" aria-disabled={!ready || busy}>
          {busy ? 'Sending…' : 'Answer'}
        </button>
      </div>
      <Problem trouble={trouble} />
      {closed && !busy && (
        <p class="notice" data-tone="waiting" role="alert">
          This was answered elsewhere, or withdrawn. It stays here until you clear your words.
        </p>
      )}
    </Form>
  );
}

export function Questions({ questions, ...place }: Place & { questions: QuestionStatus[] }) {
  // One that closes under the owner's hands keeps its place, and their words.
  const shown = useRef(new Map<string, QuestionStatus>()).current;
  const open = new Set(questions.map(({ id }) => id));
  for (const [id, question] of shown)
    if (!open.has(id) && draftOf(keyOf(place.loop, question)) === '') shown.delete(id);
  for (const question of questions) shown.set(question.id, question);
  return (
    <Some of={[...shown.values()]} step={10}>
      {(some) =>
        some.map((each) => <Question key={each.id} {...place} question={each} closed={!open.has(each.id)} />)
      }
    </Some>
  );
}

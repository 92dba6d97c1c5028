// New work: a loop of its own, or more for one that exists. Both lead to a sign-off round.
import { useState } from 'preact/hooks';
import type { Output } from '../../calls.ts';
import { call, useLive } from '../client/api.ts';
import { keepDraft, useDraft } from '../client/drafts.ts';
import { closeDrawer, linkTo } from '../client/route.ts';
import { Button, Form, TextArea, useAction } from '../components/forms.tsx';

/** In a link, in a loop's place. No loop can have this id or name. */
export const NEW_LOOP = '_new';

const NOTHING_CHANGES = 'You sign off the plan before any code changes.';

const notesKey = (loop: string) => `${loop} notes`;

/** What starting the loop had to say, such as which agent it chose. */
export function StartNotes({ loop }: { loop: string }) {
  const [notes, setNotes] = useDraft(notesKey(loop));
  if (notes === '') return null;
  return (
    <div class="notice row action" data-tone="open" role="status">
      <span>{notes}</span>
      <Button label="Dismiss" onPress={() => setNotes('')} />
    </div>
  );
}

export function NewLoop() {
  const { value: known = [] } = useLive('repositories', {}, 'once');
  const [goal, setGoal] = useDraft('new goal');
  const [name, setName] = useDraft('new name');
  const [typed, setTyped] = useDraft('new repository');
  const [isEdited, setEdited] = useState(typed !== '');
  const [asked, setAsked] = useState<string[]>([]);
  const { busy, errorNotice, run } = useAction();
  const repository = isEdited ? typed : (known[0] ?? '');
  const question = asked.at(-1);

  function start(agreed: string[]) {
    function after(reply: Output<'start'>) {
      if (reply.is === 'question') return setAsked([...agreed, reply.question]);
      for (const clear of [setGoal, setName, setTyped]) clear('');
      keepDraft(notesKey(reply.id), reply.notes.join('\n'));
      location.assign(linkTo(reply.id));
    }
    return run(() => call('start', { repository, goal, name, agreed }), after);
  }

  function setRepository(path: string) {
    setTyped(path);
    setEdited(true);
    setAsked([]);
  }

  return (
    <div class="stack narrow">
      <h1>New loop</h1>
      <Form class="card stack body plan" label="New loop" onSubmit={() => start([])}>
        <div class="field">
          <span>Goal</span>
          <TextArea
            label="Goal"
            hint="What should the loop do? A paragraph is plenty."
            words={goal}
            onChange={setGoal}
          />
        </div>
        <div class="row fields">
          <label class="field">
            <span>Repository</span>
            <input
              list="repositories"
              placeholder="~/code/project"
              spellcheck={false}
              value={repository}
              onInput={(event) => setRepository(event.currentTarget.value)}
            />
          </label>
          <label class="field">
            <span>Name (optional)</span>
            <input
              placeholder="A few words of the goal"
              spellcheck={false}
              value={name}
              onInput={(event) => setName(event.currentTarget.value)}
            />
          </label>
        </div>
        <datalist id="repositories">
          {known.map((path) => (
            <option key={path} value={path} />
          ))}
        </datalist>
        <div class="row action">
          <span class="note">It works on a branch of its own, from the last commit. {NOTHING_CHANGES}</span>
          <Button label={busy ? 'Starting…' : 'Start'} primary disabled={busy || question !== undefined} />
        </div>
        {/* Below the button, so that a second click on that agrees to nothing. */}
        {errorNotice}
        {question && (
          <div class="notice row action" data-tone="waiting" role="alert">
            <span>{question}</span>
            <Button label="Yes, and start" disabled={busy} onPress={() => start(asked)} />
          </div>
        )}
      </Form>
    </div>
  );
}

export function Extend({ loop }: { loop: string }) {
  const [words, setWords] = useDraft(`${loop} extend`);
  const { busy, errorNotice, run } = useAction();
  const hasWords = words.trim() !== '';
  function after() {
    setWords('');
    closeDrawer();
  }
  const send = () => hasWords && run(() => call('extend', { loop, words }), after);
  return (
    <Form class="stack plan" label="Extend" onSubmit={send}>
      <TextArea
        label="More work"
        autofocus
        hint="What else should the loop do?"
        words={words}
        onChange={setWords}
      />
      {errorNotice}
      <div class="row action">
        <span class="note">
          It is planned afresh, on top of what has landed, and unfinished items wait meanwhile.{' '}
          {NOTHING_CHANGES}
        </span>
        <Button label={busy ? 'Sending…' : 'Plan it'} primary disabled={busy || !hasWords} />
      </div>
    </Form>
  );
}

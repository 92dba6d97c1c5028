// Controls for a whole loop. The loop decides whether an action is allowed, and its refusal is shown.

import { useEffect } from 'preact/hooks';
import { pricedUsd } from '../../../loop/state/usage.ts';
import type { Status } from '../../../loop/status/status.ts';
import { budgetUsed, higherBudget, LIMIT_NAMES, LIMIT_TEXTS, LIMITS } from '../../../views/budget.ts';
import type { Input, Output } from '../../calls.ts';
import { call } from '../client/api.ts';
import { draftOf, unsent, useDraft } from '../client/drafts.ts';
import { linkTo } from '../client/route.ts';
import { Button, Form, TextArea, useAction } from '../components/forms.tsx';

/** The limit that is spent comes filled in. */
export function RaiseBudget({ status }: { status: Status }) {
  const { id, limits, usage, conversational } = status;
  // A draft is for these limits. If they are raised elsewhere, it would only be too low the next time.
  const [draft, setDraft] = useDraft(`${id} budget ${Object.values(limits.budget)}`);
  const { busy, errorNotice, run } = useAction();
  const suggested = Object.fromEntries(higherBudget(status));
  const fields: Input<'raiseBudget'>['typed'] = draft ? JSON.parse(draft) : suggested;
  const typed = Object.fromEntries(Object.entries(fields).filter(([, text]) => text.trim() !== ''));
  const resume = () =>
    run(
      () => call('raiseBudget', { loop: id, typed }),
      () => setDraft(''),
    );
  const applies = { usd: pricedUsd(usage) !== null, tokens: conversational, passes: true, time: true };
  const used = budgetUsed(status);
  return (
    <Form class="card row budget" label="Budget" onSubmit={resume}>
      {LIMITS.filter((key) => applies[key] || key in suggested).map((key) => (
        <label key={key}>
          <span>
            {LIMIT_NAMES[key]}{' '}
            <small class={key in suggested ? 'toned' : 'faint'} data-tone="waiting">
              {LIMIT_TEXTS[key](used[key])} of {LIMIT_TEXTS[key](limits.budget[key])} used
            </small>
          </span>
          <input
            type="text"
            aria-label={LIMIT_NAMES[key]}
            placeholder="New total"
            value={fields[key] ?? ''}
            onInput={(event) => setDraft(JSON.stringify({ ...fields, [key]: event.currentTarget.value }))}
          />
        </label>
      ))}
      <Button label="Raise and resume" primary disabled={busy} />
      {errorNotice}
    </Form>
  );
}

export function Controls({ loop: { id, status, needsService, questions } }: { loop: Output<'loop'> }) {
  const { phase, waiting, tip, base } = status;
  const { busy, errorNotice, run } = useAction();
  const waitsForAnswers = waiting?.reason === 'owner' && questions.length > 0 && !status.modelHold;
  const canResume =
    phase === 'stopped' ||
    (waiting !== null && !['schedule', 'budget'].includes(waiting.reason) && !waitsForAnswers);
  const canPause = ['discovering', 'running', 'waiting'].includes(phase) && waiting?.reason !== 'paused';
  const button = (label: string, start: Parameters<typeof run>[0], key = label) => (
    <Button key={key} label={label} disabled={busy} onPress={() => run(start)} />
  );
  return (
    <>
      <div class="row controls">
        {needsService && button('Start the service', () => call('startService', {}))}
        {canResume && button('Resume', () => call('resume', { loop: id }), canPause ? 'Resume' : 'toggle')}
        {canPause && button('Pause', () => call('pause', { loop: id }), 'toggle')}
        {status.armed && (
          <a href={linkTo(id, 'extend')} class="button">
            Extend
          </a>
        )}
        {(tip !== base.commit || phase === 'delivered') && (
          <a href={linkTo(id, 'review')} class={phase === 'delivered' ? 'button primary' : 'button'}>
            {phase === 'delivered' ? 'Review and accept' : 'Review'}
          </a>
        )}
      </div>
      {errorNotice}
    </>
  );
}

const STEERING_HINT = 'Say what should change. You confirm the new plan first.';

export function Steer({ status: { id, steering, modelHold } }: { status: Status }) {
  const key = `${id} steer`;
  const [words, setWords] = useDraft(key);
  const { busy, errorNotice, run } = useAction();
  const hasWords = words.trim() !== '';
  const clear = () => setWords(unsent(draftOf(key), words));
  // The page may have been reloaded before the loop's receipt came.
  useEffect(() => void (steering.includes(words) && clear()), []);
  const send = () => hasWords && run(() => call('steer', { loop: id, words }), clear);
  return (
    <Form class="stack body" label="Steer" onSubmit={send}>
      <div class="reply">
        <TextArea label="Steering words" hint={STEERING_HINT} words={words} onChange={setWords} />
        <Button label="Steer" disabled={busy || !hasWords} />
      </div>
      {steering.map((said, index) => (
        <p key={index} class="faint prose" role="status">
          {modelHold ? 'Kept until a model can read it' : 'Turning this into a change of plan'}: {said}
        </p>
      ))}
      {errorNotice}
    </Form>
  );
}

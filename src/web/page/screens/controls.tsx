// Controls for a whole loop. The loop decides whether an action is allowed, and its refusal is shown.
import { useState } from 'preact/hooks';
import type { Status } from '../../../loop/status/status.ts';
import { duration } from '../../../views/format.ts';
import type { Output } from '../../calls.ts';
import { call } from '../client/api.ts';
import { linkTo } from '../client/route.ts';
import { Button, draftOf, Form, TextArea, useAction, useDraft } from '../components/forms.tsx';

export function RaiseBudget({ status: { id, limits } }: { status: Status }) {
  const [typed, setTyped] = useState({ usd: '', tokens: '', passes: '', time: '' });
  const { busy, errorNotice, run } = useAction();
  const number = (text: string) => (text === '' ? undefined : Number(text));
  const budget = {
    ...{ usd: number(typed.usd), tokens: number(typed.tokens), passes: number(typed.passes) },
    time: typed.time || undefined,
  };
  const resume = () => run(() => call('resume', { loop: id, budget }));
  const names = { usd: 'Dollars', tokens: 'Tokens', passes: 'Passes', time: 'Time' };
  return (
    <Form class="card row budget" label="Budget" onSubmit={resume}>
      {(['usd', 'tokens', 'passes', 'time'] as const).map((key) => (
        <label key={key} class="faint">
          {names[key]}
          <input
            type="text"
            pattern={key === 'time' ? undefined : '\\d+(\\.\\d+)?'}
            placeholder={key === 'time' ? duration(limits.budget.time) : String(limits.budget[key])}
            value={typed[key]}
            onInput={(event) => setTyped({ ...typed, [key]: event.currentTarget.value })}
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
    phase === 'stopped' || (waiting !== null && waiting.reason !== 'schedule' && !waitsForAnswers);
  const canPause = ['discovering', 'running', 'waiting'].includes(phase) && waiting?.reason !== 'paused';
  const button = (label: string, start: Parameters<typeof run>[0], key = label) => (
    <Button key={key} label={label} disabled={busy} onPress={() => run(start)} />
  );
  return (
    <>
      <div class="row controls">
        {needsService && button('Start the service', () => call('startService', {}))}
        {canResume &&
          button('Resume', () => call('resume', { loop: id, budget: {} }), canPause ? 'Resume' : 'toggle')}
        {canPause && button('Pause', () => call('pause', { loop: id }), 'toggle')}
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

export function Steer({ status: { id, steering } }: { status: Status }) {
  const key = `${id} steer`;
  const [words, setWords] = useDraft(key);
  const { busy, errorNotice, run } = useAction();
  const hasWords = words.trim() !== '';
  // The reply takes a pass, and the owner may have kept typing.
  const clear = () => draftOf(key) === words && setWords('');
  const send = () => hasWords && run(() => call('steer', { loop: id, words }), clear);
  return (
    <Form class="stack body" label="Steer" onSubmit={send}>
      <div class="reply">
        <TextArea label="Steering words" hint={STEERING_HINT} words={words} onChange={setWords} />
        <Button label="Steer" disabled={busy || !hasWords} />
      </div>
      {steering.map((said, index) => (
        <p key={index} class="faint prose" role="status">
          Turning this into a change of plan: {said}
        </p>
      ))}
      {errorNotice}
    </Form>
  );
}

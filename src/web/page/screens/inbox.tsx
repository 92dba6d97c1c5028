import { counted, listed } from '../../../text.ts';
import { dotted } from '../../../views/format.ts';
import type { Output } from '../../calls.ts';
import { call, useLive } from '../client/api.ts';
import { linkTo } from '../client/route.ts';
import { Card, Empty, Loaded, ProgressBar, RepositoryName, Tag } from '../components/display.tsx';
import { Button, useAction } from '../components/forms.tsx';
import { Questions } from './questions/questions.tsx';
import { RoundAndQuestions } from './questions/round.tsx';
import { NEW_LOOP } from './start.tsx';

type Loops = Output<'loops'>;

/** Sign-off questions are always shown with the plan that they approve. */
const InRound = ({ loop }: { loop: string }) => (
  <Loaded live={useLive('loop', { loop })}>{(value) => <RoundAndQuestions loop={value} />}</Loaded>
);

const questionsOf = ({ id: loop, name, checkout, inRound, questions }: Loops[number]) =>
  inRound ? (
    <InRound key={loop} loop={loop} />
  ) : (
    <Questions key={loop} {...{ loop, name, checkout, questions }} />
  );

const LoopList = ({ loops }: { loops: Loops }) => (
  <Card title="Loops">
    <ul class="rows loops">
      {loops.map(({ id, name, checkout, phase, tone, phaseLabel, notices, done, total }) => (
        <li key={id}>
          <a href={linkTo(id)}>
            <strong>{name}</strong>
            <Tag tone={tone}>{phaseLabel}</Tag>
            <span class="faint clip">{phase === 'waiting' ? notices[0] : checkout}</span>
            <span class="note figure">{total > 0 ? `${done} of ${total}` : 'no plan yet'}</span>
            <ProgressBar done={done} total={total} />
          </a>
        </li>
      ))}
    </ul>
  </Card>
);

function ServiceDown({ loops }: { loops: Loops }) {
  const { busy, errorNotice, run } = useAction();
  const names = listed(loops.map(({ name }) => name));
  return (
    <>
      <div class="notice row action" data-tone="failed" role="alert">
        <span>
          The service is down, so {names} {loops.length === 1 ? 'is' : 'are'} not running.
        </span>
        <Button
          label={busy ? 'Starting…' : 'Start the service'}
          disabled={busy}
          onPress={() => run(() => call('startService', {}))}
        />
      </div>
      {errorNotice}
    </>
  );
}

function Stalled({ loop: { id, name, checkout, stall } }: { loop: Loops[number] }) {
  const { busy, errorNotice, run } = useAction();
  if (!stall) return null;
  return (
    <section class="card stack body question" aria-label={`${name} waits for you`}>
      <p class="row note">
        <a href={linkTo(id)}>{name}</a>
        <RepositoryName path={checkout} />
      </p>
      <div class="row action">
        <span class="prose">{stall.text}</span>
        {stall.canResume ? (
          <Button label="Resume" disabled={busy} onPress={() => run(() => call('resume', { loop: id }))} />
        ) : (
          <a class="button" href={linkTo(id)}>
            Open the loop
          </a>
        )}
      </div>
      {errorNotice}
    </section>
  );
}

const needsOf = (loops: Loops) => ({
  questions: loops.flatMap(({ questions }) => questions),
  stalled: loops.filter(({ stall }) => stall),
  down: loops.filter(({ needsService }) => needsService),
});

/** How many things wait for the owner. A service that is down is one, however many loops need it. */
export function inboxCount(loops: Loops): number {
  const { questions, stalled, down } = needsOf(loops);
  return questions.length + stalled.length + Math.min(1, down.length);
}

export function Inbox({ loops }: { loops: Loops }) {
  const { questions, stalled, down } = needsOf(loops);
  const waiting = dotted(
    questions.length > 0 && `${counted(questions.length, 'question')} for you`,
    stalled.length > 0 && `${counted(stalled.length, 'loop waits', 'loops wait')} for you`,
    down.length > 0 && 'The service is down',
  );
  return (
    <div class="stack narrow">
      <header class="row heading">
        <h1>Inbox</h1>
        <span class="faint" role="status">
          {waiting || 'No open questions.'}
        </span>
      </header>
      {down.length > 0 && <ServiceDown loops={down} />}
      {stalled.map((loop) => (
        <Stalled key={loop.id} loop={loop} />
      ))}
      {loops.toSorted((a, b) => Number(a.inRound) - Number(b.inRound)).map(questionsOf)}
      {loops.length > 0 ? (
        <LoopList loops={loops} />
      ) : (
        <Empty>
          There are no loops. <a href={linkTo(NEW_LOOP)}>Start one</a>.
        </Empty>
      )}
    </div>
  );
}

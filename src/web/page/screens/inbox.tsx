import { counted } from '../../../text.ts';
import type { Output } from '../../calls.ts';
import { useLive } from '../client/api.ts';
import { linkTo } from '../client/route.ts';
import { Card, Empty, Loaded, ProgressBar, Tag } from '../components/display.tsx';
import { Questions } from './questions.tsx';
import { RoundView } from './round.tsx';

type Loops = Output<'loops'>;

/** Sign-off questions are always shown with the plan that they approve. */
const InRound = ({ loop }: { loop: string }) => (
  <Loaded live={useLive('loop', { loop })}>
    {({ status, name, questions }) => (
      <>
        <RoundView status={status} />
        <Questions loop={loop} name={name} questions={questions} />
      </>
    )}
  </Loaded>
);

const questionsOf = ({ id: loop, name, inRound, questions }: Loops[number]) =>
  inRound ? <InRound key={loop} loop={loop} /> : <Questions key={loop} {...{ loop, name, questions }} />;

const LoopList = ({ loops }: { loops: Loops }) => (
  <Card title="Loops">
    <ul class="rows loops">
      {loops.map(({ id, name, checkout, phase, phaseLabel, notices, done, total }) => (
        <li key={id}>
          <a href={linkTo(id)}>
            <strong>{name}</strong>
            <Tag tone={phase}>{phaseLabel}</Tag>
            <span class="faint clip">{phase === 'waiting' ? notices[0] : checkout}</span>
            <span class="note figure">{total > 0 ? `${done} of ${total}` : 'no plan yet'}</span>
            <ProgressBar done={done} total={total} />
          </a>
        </li>
      ))}
    </ul>
  </Card>
);

export function Inbox({ loops, open }: { loops: Loops; open: number }) {
  return (
    <div class="stack narrow">
      <header class="row heading">
        <h1>Inbox</h1>
        <span class="faint" role="status">
          {open === 0 ? 'No open questions.' : `${counted(open, 'question')} for you`}
        </span>
      </header>
      {loops.toSorted((a, b) => Number(a.inRound) - Number(b.inRound)).map(questionsOf)}
      {loops.length > 0 ? (
        <LoopList loops={loops} />
      ) : (
        <Empty>
          There are no loops. Start one with <code>handoff start</code>, and it appears here.
        </Empty>
      )}
    </div>
  );
}

import { amount, dollars, dotted, duration, passCount, shortId } from '../../views/figures.ts';
import { forecast } from '../../views/round-words.ts';
import { TASKS } from '../../views/standing.ts';
import type { Output } from '../calls.ts';
import { Controls, RaiseBudget, Steer } from './controls.tsx';
import { Drawer } from './drawer.tsx';
import { Graph } from './graph.tsx';
import { ItemView, Transcript } from './item.tsx';
import { ItemList } from './item-list.tsx';
import { useLive } from './live.ts';
import { Card, Loaded, Meter, Tag } from './parts.tsx';
import { Plots, Timeline } from './passes.tsx';
import { Questions } from './questions.tsx';
import { ReviewView } from './review.tsx';
import { RoundView } from './round.tsx';
import { linkTo, type Route } from './route.ts';

type Loop = Output<'loop'>;

function Figures({ loop: { status, done, total, toGo } }: { loop: Loop }) {
  const { usage, limits, workedMs, conversational } = status;
  const tokens = usage.inputTokens + usage.outputTokens;
  const cost =
    usage.usd === null
      ? [conversational ? amount(tokens) : '–', conversational ? 'tokens; price unknown' : 'not reported']
      : [
          dollars(usage.usd),
          dotted(
            usage.estimatedUsd === undefined ? `of ${dollars(limits.budget.usd)}` : 'estimate',
            `${amount(tokens)} tokens`,
          ),
        ];
  const [left = '–', ...more] = toGo ? forecast(toGo) : [];
  const figures = [
    ['Done', `${done} of ${total}`, <Meter key="meter" done={done} total={total} />],
    [usage.estimatedUsd === undefined ? 'Spent' : 'At list prices', ...cost],
    ['Worked', duration(workedMs), passCount(usage.passes)],
    ['To go, roughly', left, dotted(...more)],
  ];
  return (
    <dl class="card figures">
      {figures.map(([name, value, detail]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <strong>{value}</strong>
            <span>{detail}</span>
          </dd>
        </div>
      ))}
    </dl>
  );
}

function UnderWay({ loop, task }: { loop: string; task: Loop['status']['task'] }) {
  const { value: passes = [] } = useLive('progress', { loop });
  return (
    <Card title="Under way" aside={task && TASKS[task]}>
      <ul class="rows running">
        {passes.map(({ folder, role, item, doing, turns, contextTokens }) => (
          <li key={folder}>
            <a href={linkTo(loop, 'pass', Number.parseInt(folder, 10))}>
              <span class="id">{item ?? 'loop'}</span>
              <Tag tone="working">{role}</Tag>
              <code class="clip">{doing}</code>
              <span class="faint figure">
                {dotted(
                  turns > 0 && `turn ${turns}`,
                  contextTokens > 0 && `${amount(contextTokens)} context`,
                )}
              </span>
            </a>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Over({ route: { loop, drawer, subject }, status }: { route: Route; status: Loop['status'] }) {
  const item = status.items.find(({ id }) => id === subject);
  const close = linkTo(loop);
  if (drawer === 'item' && item) {
    return (
      <Drawer title={`${item.id}: ${item.title}`} close={close}>
        <ItemView key={item.id} status={status} item={item} />
      </Drawer>
    );
  }
  if (drawer === 'pass') {
    return (
      <Drawer title={`Pass ${subject}`} close={close}>
        <Transcript key={subject} status={status} pass={Number(subject)} />
      </Drawer>
    );
  }
  return drawer === 'review' ? (
    <Drawer title={`Review ${status.name}`} close={close}>
      <ReviewView status={status} />
    </Drawer>
  ) : null;
}

function Whole({ loop, route }: { loop: Loop; route: Route }) {
  const { id, name, checkout, standing, notices, questions, status, inRound, temporalUrl, trend } = loop;
  const { phase, goal, branch, base, task, passes, items } = status;
  return (
    <div class="stack">
      <header class="heading">
        <h1>{name}</h1>
        <Tag tone={phase}>{standing}</Tag>
        <Controls loop={loop} />
        {!inRound && (
          <p class="goal" title={goal}>
            {goal}
          </p>
        )}
        <p class="where">
          <span>
            <code>{branch}</code> from <code>{base.branch ?? shortId(base.commit)}</code>
          </span>
          <span title={checkout}>
            in <code>{checkout.split('/').at(-1)}</code>
          </span>
          {temporalUrl && (
            <a href={temporalUrl} target="_blank" rel="noreferrer">
              Temporal UI ↗
            </a>
          )}
        </p>
      </header>
      {notices.length > 0 && (
        <p class="notice" data-tone="waiting">
          {notices.join('\n')}
        </p>
      )}
      {status.waiting?.reason === 'budget' && <RaiseBudget status={status} />}
      {!inRound && <Figures loop={loop} />}
      <RoundView status={status} />
      <Questions loop={id} name={name} questions={questions} />
      {items.length > 0 && (
        <Graph loop={id} items={items}>
          {phase !== 'accepted' && phase !== 'stopped' && <Steer status={status} />}
        </Graph>
      )}
      {(passes.length > 0 || task) && <UnderWay loop={id} task={task} />}
      <Timeline loop={id} passes={status.passLog} />
      <Plots loop={id} passes={status.passLog} trend={trend} />
      {!inRound && items.length > 0 && <ItemList loop={id} items={items} />}
      <Over route={route} status={status} />
    </div>
  );
}

export function LoopView({ route }: { route: Route }) {
  return (
    <Loaded live={useLive('loop', { loop: route.loop })}>
      {(loop) => <Whole loop={loop} route={route} />}
    </Loaded>
  );
}

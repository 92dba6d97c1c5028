import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { findById } from '../../../lists.ts';
import { isFinished } from '../../../loop/state/phases.ts';
import { tokensIn } from '../../../loop/state/usage.ts';
import { shortId } from '../../../text.ts';
import { forecast } from '../../../views/budget.ts';
import {
  amount,
  costInDollars,
  dollars,
  dotted,
  duration,
  passCount,
  priceCaveat,
} from '../../../views/format.ts';
import { taskText } from '../../../views/labels.ts';
import type { Output } from '../../calls.ts';
import { Graph } from '../charts/graph.tsx';
import { Plots, Timeline } from '../charts/passes.tsx';
import { useLive } from '../client/api.ts';
import { linkTo, type Route } from '../client/route.ts';
import {
  Card,
  Drawer,
  Empty,
  Loaded,
  Notice,
  ProgressBar,
  RepositoryName,
  Tag,
} from '../components/display.tsx';
import { Controls, RaiseBudget, Steer } from './controls.tsx';
import { ItemList, ItemView } from './item/item.tsx';
import { Transcript } from './item/transcript.tsx';
import { RoundAndQuestions } from './questions/round.tsx';
import { ReviewView } from './review/review.tsx';
import { Extend, StartNotes } from './start.tsx';

type Loop = Output<'loop'>;

function Figures({ loop: { status, done, total, toGo } }: { loop: Loop }) {
  const { usage, limits, workedMs, conversational } = status;
  const [tokens, usd] = [tokensIn(usage), costInDollars(usage)];
  const isEstimate = usage.estimatedUsd !== undefined;
  const against = isEstimate ? 'estimate' : `of ${dollars(limits.budget.usd)}`;
  const unpriced = conversational ? [amount(tokens), 'tokens; price unknown'] : ['–', 'not reported'];
  const cost =
    usd === null ? unpriced : [usd, dotted(against, `${amount(tokens)} tokens`, priceCaveat(usage))];
  const [left = '–', ...more] = toGo ? forecast(toGo) : [];
  const figures = [
    ['Done', `${done} of ${total}`, <ProgressBar key="meter" done={done} total={total} />],
    [isEstimate ? 'At list prices' : 'Spent', ...cost],
    ['Worked', duration(workedMs), passCount(usage.passes)],
    ['To go, roughly', left, dotted(...more)],
  ];
  return (
    <dl class="card figures">
      {figures.map(([name, value, detail]) => (
        <div key={name}>
          <dt class="note">{name}</dt>
          <dd class="row">
            <strong>{value}</strong>
            <span class="note">{detail}</span>
          </dd>
        </div>
      ))}
    </dl>
  );
}

function RunningPasses({ loop, task }: { loop: string; task: string | false | null }) {
  const { value: passes = [] } = useLive('progress', { loop });
  return (
    <Card title="Under way" aside={task}>
      <ul class="rows running">
        {passes.map(({ folder, role, item, doing, turns, contextTokens: tokens }) => (
          <li key={folder}>
            <a href={linkTo(loop, 'pass', Number.parseInt(folder, 10))}>
              <span class="id">{item ?? 'loop'}</span>
              <Tag tone="working">{role}</Tag>
              <code class="clip">{doing}</code>
              <span class="note figure">
                {dotted(turns > 0 && `turn ${turns}`, tokens > 0 && `${amount(tokens)} context`)}
              </span>
            </a>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function RouteDrawer({ route: { drawer, subject }, status }: { route: Route; status: Loop['status'] }) {
  const show = (title: string, view: VNode) => <Drawer title={title} view={view} />;
  const item = drawer === 'item' && findById(status.items, subject);
  if (item) return show(`${item.id}: ${item.title}`, <ItemView key={item.id} status={status} item={item} />);
  if (drawer === 'extend') return show(`Extend ${status.name}`, <Extend loop={status.id} />);
  if (drawer === 'pass' && /^\d{1,9}$/.test(subject))
    return show(`Pass ${subject}`, <Transcript key={subject} status={status} pass={Number(subject)} />);
  if (drawer === 'review') return show(`Review ${status.name}`, <ReviewView status={status} />);
  const missing = drawer === 'item' ? `item "${subject}"` : 'such page';
  return drawer ? show('Not found', <Empty>{`Loop ${status.name} has no ${missing}.`}</Empty>) : null;
}

function LoopPage({ loop, route }: { loop: Loop; route: Route }) {
  const { id, name, checkout, tone, phaseLabel, notices, status, inRound, temporalUrl, trend } = loop;
  const { goal, branch, base, passes, serviceRunning } = status;
  const task = taskText(status);
  // The clock makes each reply differ from the last, and a large graph is slow to lay out.
  const items = useMemo(() => status.items, [JSON.stringify(status.items)]);
  return (
    <div class="stack">
      <header class="row heading">
        <h1>{name}</h1>
        <Tag tone={tone}>{phaseLabel}</Tag>
        <Controls loop={loop} />
        {!inRound && (
          <p class="goal" title={goal}>
            {goal}
          </p>
        )}
        <p class="row note">
          <span>
            <code>{branch}</code> from <code>{base.branch ?? shortId(base.commit)}</code>
          </span>
          <RepositoryName path={checkout} />
          {temporalUrl && (
            <a href={temporalUrl} target="_blank" rel="noreferrer">
              Temporal UI ↗
            </a>
          )}
        </p>
      </header>
      {!status.armed && status.tip === base.commit && <StartNotes loop={id} />}
      {notices.length > 0 && <Notice tone="waiting">{notices.join('\n')}</Notice>}
      {status.waiting?.reason === 'budget' && <RaiseBudget status={status} />}
      {!inRound && <Figures loop={loop} />}
      <RoundAndQuestions loop={loop} />
      {items.length > 0 && (
        <Graph loop={id} items={items}>
          {!isFinished(status) && <Steer status={status} />}
        </Graph>
      )}
      {serviceRunning && (passes.length > 0 || task) && <RunningPasses loop={id} task={task} />}
      <Timeline loop={id} passes={status.passLog} />
      <Plots loop={id} passes={status.passLog} trend={trend} />
      {!inRound && items.length > 0 && <ItemList loop={id} items={items} />}
      <RouteDrawer route={route} status={status} />
    </div>
  );
}

export function LoopView({ route }: { route: Route }) {
  const live = useLive('loop', { loop: route.loop });
  if (live.value === undefined && live.error?.status === 409)
    return (
      <div class="locked">
        <h1>This link leads to no loop</h1>
        <p class="prose">{live.error.message}</p>
        <a href={linkTo()}>Go to the inbox</a>
      </div>
    );
  return <Loaded live={live}>{(loop) => <LoopPage {...{ loop, route }} />}</Loaded>;
}

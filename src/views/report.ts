import type { ContextTrend, Report } from '../client/report.ts';
import type { ItemStatus } from '../loop/status.ts';
import { amount, counted, dollars, dotted, duration, passCount, shortId } from './figures.ts';
import { nextSteps } from './next.ts';
import { STEPS, TASKS } from './standing.ts';
import { costText, headline, notices } from './status.ts';
import {
  BLANK,
  block,
  bold,
  cyan,
  dim,
  gist,
  type Line,
  line,
  type Span,
  sections,
  table,
  yellow,
} from './text.ts';

const MOST_ROWS = 15;
const MOST_BARS = 40;
const BARS = '▁▂▃▄▅▆▇█';

function listing(title: string, rows: Span[][]): Line[] {
  if (rows.length === 0) return [];
  const rest = rows.length > MOST_ROWS ? block(`… and ${rows.length - MOST_ROWS} more`, '  ', dim) : [];
  return [line(bold(title), dim(`  ${rows.length}`)), ...table(rows.slice(0, MOST_ROWS)), ...rest];
}

function contextText({ tokens, earlier, later, trend }: ContextTrend): string {
  const shown = tokens.slice(-MOST_BARS);
  const most = Math.max(...shown);
  const bars = shown.map((count) => BARS[Math.ceil((count / most) * BARS.length) - 1]).join('');
  const typical =
    trend === null || trend === 'flat' ? amount(later) : `from ${amount(earlier)} to ${amount(later)}`;
  return dotted(`${bars} ${typical} tokens a pass`, trend);
}

function figures({ status, toGo, context }: Report): Line[] {
  const { budget } = status.limits;
  const left =
    toGo &&
    dotted(
      `roughly ${passCount(toGo.passes)}`,
      duration(toGo.hours * 3_600_000),
      toGo.usd !== null && dollars(toGo.usd),
    );
  const rows: [string, string | null][] = [
    ['Goal', gist(status.goal, 300)],
    ['Now', status.task && !status.waiting ? TASKS[status.task] : null],
    ['So far', costText(status)],
    ['To go', left],
    [
      'Budget',
      dotted(
        passCount(budget.passes),
        status.usage.usd !== null && !status.outlook?.billing?.subscription && dollars(budget.usd),
      ),
    ],
    ['Context', context && contextText(context)],
  ];
  return table(rows.flatMap(([name, value]) => (value ? [[dim(name), value]] : [])));
}

function titleOf({ title, attempts }: ItemStatus): string {
  return `${gist(title, 200)}${attempts > 0 ? ` (${counted(attempts, 'failed attempt')})` : ''}`;
}

export function reportView(report: Report, now: number): Line[] {
  const { status, landed, underWay, ahead, questions } = report;
  return sections(
    [headline(status), BLANK, ...figures(report)],
    notices(status, now),
    listing(
      'Waiting for you',
      questions.map(({ id, text, holdsUp }) => {
        const held = holdsUp.length > 0 ? ` (holds up ${gist(holdsUp.join(', '), 60)})` : '';
        return [yellow(id), `${gist(text)}${held}`];
      }),
    ),
    listing(
      'Under way',
      underWay.map((item) => [item.id, cyan(STEPS[item.step ?? 'work']), titleOf(item)]),
    ),
    listing(
      'Landed',
      landed
        .toReversed()
        .map((item) => [item.id, dim(item.commit ? shortId(item.commit) : 'study'), titleOf(item)]),
    ),
    listing(
      'Ahead',
      ahead.map((item) => [item.id, item.state === 'parked' ? yellow('parked') : '', titleOf(item)]),
    ),
    nextSteps(status),
  );
}

import type { ContextTrend, LoopReport } from '../client/monitoring/report.ts';
import type { ItemStatus } from '../loop/status/status.ts';
import { counted, shortId } from '../text.ts';
import { forecast, moneyLimit } from './budget.ts';
import { amount, dotted, passCount } from './format.ts';
import { stateSpan, taskText } from './labels.ts';
import { block, facts, type Line, line, sections, table, titled } from './lines.ts';
import { nextSteps } from './next-steps.ts';
import { costText, headline, notices } from './status.ts';
import { bold, dim, gist, type Span, yellow } from './text.ts';

const MAX_ROWS = 15;
const MAX_BARS = 40;
const BARS = '▁▂▃▄▅▆▇█';

function listing(title: string, rows: Span[][]): Line[] {
  const rest = rows.length > MAX_ROWS ? block(`… and ${rows.length - MAX_ROWS} more`, '  ', dim) : [];
  return titled(line(bold(title), dim(`  ${rows.length}`)), [...table(rows.slice(0, MAX_ROWS)), ...rest]);
}

function contextText({ tokens, earlier, later, trend }: ContextTrend): string {
  const shown = tokens.slice(-MAX_BARS);
  const most = Math.max(...shown);
  const bars = shown.map((count) => BARS[Math.ceil((count / most) * BARS.length) - 1]).join('');
  const typical =
    trend === null || trend === 'flat' ? amount(later) : `from ${amount(earlier)} to ${amount(later)}`;
  return dotted(`${bars} ${typical} tokens a pass`, trend);
}

function itemRow(item: ItemStatus): Span[] {
  const { id, title, state, commit, attempts } = item;
  const label = state === 'done' ? dim(commit ? shortId(commit) : 'study') : stateSpan(item);
  const remarks = dotted(
    attempts > 0 && counted(attempts, 'failed attempt'),
    item.unproven === true && 'unproven',
  );
  return [id, state === 'open' ? '' : label, `${gist(title, 200)}${remarks && ` (${remarks})`}`];
}

function questionRow({ id, itemTitle, text, holdsUp }: LoopReport['questions'][number]): Span[] {
  const blocked = holdsUp.length > 0 ? ` (blocks ${gist(holdsUp.join(', '), 60)})` : '';
  return [yellow(id), `${itemTitle ? `${gist(itemTitle, 60)}: ` : ''}${gist(text)}${blocked}`];
}

export function reportView(report: LoopReport, now: number): Line[] {
  const { status, landed, underWay, ahead, questions, toGo, context } = report;
  return sections(
    [headline(status)],
    facts(
      ['Goal', gist(status.goal, 300)],
      ['Now', taskText(status)],
      ['So far', costText(status)],
      ['To go', toGo && `roughly ${dotted(...forecast(toGo))}`],
      ['Budget', dotted(passCount(status.limits.budget.passes), moneyLimit(status, status.outlook))],
      ['Context', context && contextText(context)],
    ),
    notices(status, now),
    listing('Waiting for you', questions.map(questionRow)),
    listing('Under way', underWay.map(itemRow)),
    listing('Landed', landed.map(itemRow).reverse()),
    listing('Ahead', ahead.map(itemRow)),
    nextSteps(status),
  );
}

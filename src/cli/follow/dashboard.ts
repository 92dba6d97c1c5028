// The live view of a loop. Rows that do not fit the window are replaced by a count.
import type { LoopStatus } from '../../client/loops.ts';
import type { progressOf } from '../../client/monitoring/follow.ts';
import { addUsage } from '../../loop/state/usage.ts';
import { counted } from '../../text.ts';
import { amount, dotted, duration, passCount, spending } from '../../views/format.ts';
import {
  itemCounts,
  itemsIn,
  openQuestions,
  phaseSpan,
  progressText,
  stateText,
  TASK_LABELS,
  waitingText,
} from '../../views/labels.ts';
import { BLANK, type Line, line, table } from '../../views/lines.ts';
import { bold, cyan, dim, gist, green, type Span, yellow } from '../../views/text.ts';
import type { Window } from '../terminal/live-region.ts';

export type RunningPasses = Awaited<ReturnType<typeof progressOf>>;

/** `receivedAt` is when the status arrived. The clock on screen counts on from there. */
export type DashboardState = {
  status: LoopStatus;
  passes: RunningPasses;
  receivedAt: number;
  onLeaving: string;
};

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

function progressBar(status: LoopStatus, width: number): Span[] {
  const { done, total } = itemCounts(status);
  const filled = total === 0 ? 0 : Math.floor((width * done) / total);
  return [green('█'.repeat(filled)), dim('░'.repeat(width - filled))];
}

function contextUsage(pass: RunningPasses[number] | undefined): string {
  if (!pass?.contextTokens) return '';
  const { contextTokens, contextWindow } = pass;
  const used = contextWindow
    ? `${Math.round((100 * contextTokens) / contextWindow)}%`
    : amount(contextTokens);
  return `${used} context`;
}

function activityRows({ status, passes }: DashboardState, isWide: boolean): Span[][] {
  const row = (
    who: string,
    step: string,
    otherwise: string,
    pass: RunningPasses[number] | undefined,
  ): Span[] => [bold(who), cyan(step), dim(isWide ? contextUsage(pass) : ''), gist(pass?.doing || otherwise)];
  const { task, waiting } = status;
  const passOf = (item: string | null) => passes.find((pass) => pass.item === item);
  return [
    ...(task && !waiting ? [row('', task, TASK_LABELS[task], passOf(null))] : []),
    ...itemsIn(status, 'working').map((item) => row(item.id, stateText(item), item.title, passOf(item.id))),
  ];
}

/** The status counts only finished passes, so add the usage of the running ones. */
function spentSoFar({ status: { usage }, passes }: DashboardState): string {
  return spending(passes.map((pass) => pass.usage).reduce(addUsage, usage));
}

export function dashboard(state: DashboardState, { columns, rows }: Window, now: number): Line[] {
  const { status, receivedAt } = state;
  const { waiting } = status;
  const spinner = waiting ? yellow('·') : cyan(SPINNER.charAt(Math.floor(now / 125) % SPINNER.length));
  const worked = Math.floor((status.workedMs + (waiting ? 0 : now - receivedAt)) / 1000) * 1000;
  const width = Math.max(6, Math.min(30, columns - 44));
  const open = openQuestions(status);
  const asking = `${counted(open.length, 'open question')}: ${open.map(({ id }) => id).join(', ')}`;
  const progress = [spinner, ' ', ...progressBar(status, width), ' ', progressText(status)];
  const passes = status.usage.passes > 0 && passCount(status.usage.passes);

  const head = [BLANK, line(...progress, '  ', bold(status.name), ' ', phaseSpan(status))];
  const foot = [
    ...(waiting ? [line('  ', yellow(gist(waitingText(waiting, now), 300)))] : []),
    ...(open.length > 0 ? [line('  ', yellow(asking), dim(' · press A to answer'))] : []),
    line('  ', dim(dotted(duration(worked), passes, spentSoFar(state), `Ctrl-C ${state.onLeaving}`))),
  ];
  const busy = table(activityRows(state, columns >= 50));
  const availableRows = Math.max(1, rows - head.length - foot.length);
  const more = line('  ', dim(`… and ${busy.length - availableRows + 1} more`));
  return [
    ...head,
    ...(busy.length > availableRows ? [...busy.slice(0, availableRows - 1), more] : busy),
    ...foot,
  ];
}

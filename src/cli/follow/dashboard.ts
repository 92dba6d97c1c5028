// The live view of a loop. Rows that do not fit the window are replaced by a count.

import { progressOf } from '../../client/live-figures.ts';
import type { LoopStatus } from '../../client/loops.ts';
import { addUsage } from '../../loop/state/usage.ts';
import { counted } from '../../text.ts';
import { amount, dotted, duration, passCount, spending } from '../../views/format.ts';
import {
  itemCounts,
  itemsIn,
  progressText,
  questionsToAsk,
  stateText,
  taskText,
} from '../../views/labels.ts';
import { BLANK, type Line, line, table } from '../../views/lines.ts';
import { phaseSpan, waitingText } from '../../views/status.ts';
import { bold, cyan, dim, gist, green, type Span, yellow } from '../../views/text.ts';
import { openLiveRegion, type Window } from '../terminal/live-region.ts';
import { inTerminal, print } from '../terminal/output.ts';

type RunningPass = Awaited<ReturnType<typeof progressOf>>[number];

/** `receivedAt` is when the status arrived. The clock on screen counts on from there. */
type DashboardState = { status: LoopStatus; passes: RunningPass[]; receivedAt: number; onLeaving: string };

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const PROGRESS_MS = 250;
const CTRL_C = '\x03';

function progressBar(status: LoopStatus, width: number): Span[] {
  const { done, total } = itemCounts(status);
  const filled = total === 0 ? 0 : Math.floor((width * done) / total);
  return [green('█'.repeat(filled)), dim('░'.repeat(width - filled))];
}

function contextUsage(pass: RunningPass | undefined): string {
  if (!pass?.contextTokens) return '';
  if (!pass.contextWindow) return `${amount(pass.contextTokens)} context`;
  return `${Math.round((100 * pass.contextTokens) / pass.contextWindow)}% context`;
}

function activityRows({ status, passes }: DashboardState, isWide: boolean): Span[][] {
  function row(item: string | null, step: string, otherwise: string): Span[] {
    const pass = passes.find((running) => running.item === item);
    const context = isWide ? contextUsage(pass) : '';
    return [bold(item ?? ''), cyan(step), dim(context), gist(pass?.doing || otherwise)];
  }
  const rows = itemsIn(status, 'working').map((item) => row(item.id, stateText(item), item.title));
  const doing = taskText(status);
  return status.task && doing ? [row(null, status.task, doing), ...rows] : rows;
}

export function dashboard(state: DashboardState, { columns, rows }: Window, now: number): Line[] {
  const { status, receivedAt } = state;
  const { waiting } = status;
  const spinner = waiting ? yellow('·') : cyan(SPINNER.charAt(Math.floor(now / 125) % SPINNER.length));
  const worked = Math.floor((status.workedMs + (waiting ? 0 : now - receivedAt)) / 1000) * 1000;
  const width = Math.max(6, Math.min(30, columns - 44));
  const open = questionsToAsk(status);
  const asking = `${counted(open.length, 'open question')}: ${open.map(({ id }) => id).join(', ')}`;
  const progress = [spinner, ' ', ...progressBar(status, width), ' ', progressText(status)];
  const passes = status.usage.passes > 0 && passCount(status.usage.passes);
  // The passes are read more often than the status.
  const running = state.passes.map(({ usage }) => usage);
  const spent = spending(running.length > 0 ? running.reduce(addUsage, status.recordedUsage) : status.usage);

  const head = [BLANK, line(...progress, '  ', bold(status.name), ' ', phaseSpan(status))];
  const foot = [
    ...(waiting ? [line('  ', yellow(gist(waitingText(waiting, now), 300)))] : []),
    ...(open.length > 0 ? [line('  ', yellow(asking), dim(' · press A to answer'))] : []),
    line('  ', dim(dotted(duration(worked), passes, spent, `Ctrl-C ${state.onLeaving}`))),
  ];
  const busy = table(activityRows(state, columns >= 50));
  const availableRows = Math.max(1, rows - head.length - foot.length);
  const more = line('  ', dim(`… and ${busy.length - availableRows + 1} more`));
  const shown = busy.length > availableRows ? [...busy.slice(0, availableRows - 1), more] : busy;
  return [...head, ...shown, ...foot];
}

type Screen = Disposable & { show(status: LoopStatus, events: Line[]): void; print(lines: Line[]): void };

type KeyHandlers = { detach(): void; askPostponed(): void; onLeaving: string };

/** Where a followed loop is shown: above the dashboard in a terminal, and as plain lines anywhere else. */
export function openScreen({ detach, askPostponed, onLeaving }: KeyHandlers): Screen {
  if (!inTerminal()) return { show: (_, events) => print(events), print, [Symbol.dispose]() {} };

  let state: DashboardState | null = null;
  const frame = (window: Window) => (state ? dashboard(state, window, Date.now()) : []);
  const region = openLiveRegion(frame, (key) => {
    if (key.includes(CTRL_C)) detach();
    if (key.toLowerCase() === 'a') askPostponed();
  });
  const running = (passes: RunningPass[], status: LoopStatus) =>
    passes.filter((pass) => status.passes.some(({ folder }) => folder === pass.folder));
  const timer = setInterval(async () => {
    const passes = state ? await progressOf(state.status) : [];
    if (state) state = { ...state, passes: running(passes, state.status) };
  }, PROGRESS_MS);

  return {
    show(status, events) {
      state = { status, passes: running(state?.passes ?? [], status), receivedAt: Date.now(), onLeaving };
      region.print(events);
    },
    print: region.print,
    [Symbol.dispose]() {
      clearInterval(timer);
      region[Symbol.dispose]();
    },
  };
}

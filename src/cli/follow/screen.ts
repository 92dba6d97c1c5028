// Where a followed loop is shown: above a live view in a terminal, and as plain lines anywhere else.
import type { LoopRef, LoopStatus } from '../../client/loops.ts';
import { progressOf } from '../../client/monitoring/follow.ts';
import type { Line } from '../../views/lines.ts';
import { openLiveRegion } from '../terminal/live-region.ts';
import { inTerminal, print } from '../terminal/output.ts';
import { type DashboardState, dashboard } from './dashboard.ts';

const PROGRESS_MS = 250;
const CTRL_C = '\x03';

type Screen = Disposable & { show(status: LoopStatus, events: Line[]): void; print(lines: Line[]): void };

type KeyHandlers = { detach(): void; askPostponed(): void; onLeaving: string };

export function openScreen(loop: LoopRef, { detach, askPostponed, onLeaving }: KeyHandlers): Screen {
  if (!inTerminal()) return { show: (_, events) => print(events), print, [Symbol.dispose]() {} };

  let state: DashboardState | null = null;
  const region = openLiveRegion(
    (window) => (state ? dashboard(state, window, Date.now()) : []),
    (key) => {
      if (key.includes(CTRL_C)) detach();
      if (key.toLowerCase() === 'a') askPostponed();
    },
  );
  const running = (passes: DashboardState['passes'], status: LoopStatus) =>
    passes.filter((pass) => status.passes.some(({ folder }) => folder === pass.folder));
  const timer = setInterval(async () => {
    const passes = state ? await progressOf(loop, state.status) : [];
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

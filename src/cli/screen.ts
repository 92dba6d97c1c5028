// Where a followed loop is shown: above a live view in a terminal, and as plain lines anywhere else.

import type { LoopRef, LoopStatus } from '../client/loops.ts';
import { progressOf } from '../client/monitoring/follow.ts';
import type { Line } from '../views/lines.ts';
import { dashboard, type Scene } from './dashboard.ts';
import { openLiveRegion } from './terminal/live.ts';
import { inTerminal, print } from './terminal/output.ts';

const PROGRESS_MS = 250;
const CTRL_C = '\x03';

type Screen = Disposable & { show(status: LoopStatus, news: Line[]): void; say(lines: Line[]): void };

/** `recall` brings back the questions that were left for later. */
type Keys = { detach(): void; recall(): void; onLeaving: string };

export function openScreen(loop: LoopRef, { detach, recall, onLeaving }: Keys): Screen {
  if (!inTerminal()) return { show: (_, news) => print(news), say: print, [Symbol.dispose]() {} };

  let scene: Scene | null = null;
  const region = openLiveRegion(
    (window) => (scene ? dashboard(scene, window, Date.now()) : []),
    (key) => {
      if (key.includes(CTRL_C)) detach();
      if (key.toLowerCase() === 'a') recall();
    },
  );
  const running = (passes: Scene['passes'], status: LoopStatus) =>
    passes.filter((pass) => status.passes.some(({ folder }) => folder === pass.folder));
  const timer = setInterval(async () => {
    const passes = scene ? await progressOf(loop, scene.status) : [];
    if (scene) scene = { ...scene, passes: running(passes, scene.status) };
  }, PROGRESS_MS);

  return {
    show(status, news) {
      scene = { status, passes: running(scene?.passes ?? [], status), receivedAt: Date.now(), onLeaving };
      region.print(news);
    },
    say: region.print,
    [Symbol.dispose]() {
      clearInterval(timer);
      region[Symbol.dispose]();
    },
  };
}

import type { OnProgress } from '../../home/tools.ts';

const REMINDER_MS = 10_000;

/** Names each step and each of its commands once, and after that only shows that they are still running. */
export function openProgress(onProgress: OnProgress) {
  let [step, command, since, runs] = ['', '', Date.now(), 0];
  const named = new Set<string>();
  const reminder = setInterval(() => {
    const seconds = Math.round((Date.now() - since) / 1000);
    if (step) onProgress(`${step}${command}${runs > 1 ? `, run ${runs}` : ''} (${seconds} s)`);
  }, REMINDER_MS).unref();

  return {
    onStep(next: string): void {
      [step, command, since, runs] = [next, '', Date.now(), 0];
      named.clear();
    },
    async onCommand(name: string): Promise<void> {
      command = `: ${name.replace(' (some tests)', '')}`;
      runs++;
      if (named.has(command)) return;
      named.add(command);
      onProgress(step + command);
      reminder.refresh();
    },
    [Symbol.dispose]: () => clearInterval(reminder),
  };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { digest } from '../../../sandbox/digest.ts';
import { tell } from './run.ts';
import { Misuse, tool } from './tool.ts';

const DEFAULT_SECONDS = 120;

export const STILL_RUNNING = 'It is still running.';

export const wait = tool({
  name: 'wait',
  description: 'Wait for a background job, or kill it.',
  effect: 'checks',
  parameters: z.object({
    job: z.int(),
    seconds: z.number().nonnegative().optional(),
    kill: z.boolean().optional(),
  }),
  async use({ job: number, seconds = DEFAULT_SECONDS, kill }, bench) {
    const job = bench.jobs.get(number);
    if (!job)
      throw new Misuse(`there is no job ${number}. A job ends if the pass is interrupted: run it again.`);
    if (kill) job.kill();
    const over = new AbortController();
    const signal = AbortSignal.any([bench.signal, over.signal]);
    const patience = sleep(kill ? bench.timeouts.gate : Math.min(seconds * 1000, bench.timeouts.gate), null, {
      signal,
    });
    const ran = await Promise.race([job.ended, patience]).finally(() => over.abort());
    bench.signal.throwIfAborted();
    if (ran) return tell(ran, bench, bench.maxChars / 2);
    const output = digest(job.output, Math.floor(bench.maxChars / 2));
    return `${job.isRunning ? STILL_RUNNING : 'It was killed.'}\n${output}`.trim();
  },
});

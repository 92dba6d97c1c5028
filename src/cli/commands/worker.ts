import { runWorker } from '../../worker.ts';

export async function worker(options: Parameters<typeof runWorker>[0]) {
  await runWorker(options);
  // Whatever an activity left open must not keep the process alive.
  process.exit();
}

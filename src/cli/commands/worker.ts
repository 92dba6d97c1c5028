import { runWorker } from '../../client/worker.ts';
import { showProgress } from '../terminal/output.ts';

export default async function worker() {
  await runWorker(showProgress);
  // Whatever an activity left open must not keep the process alive.
  process.exit();
}

// Apart from service.ts, because it loads the whole engine.
export { runWorker } from '../worker.ts';

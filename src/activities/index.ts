export { discover } from './discover.ts';
export { bisect, runFullGates } from './full-gates.ts';
export { build, deliver, land, replay, verify } from './merge-queue.ts';
export { notify } from './notify.ts';
export { precheck } from './precheck.ts';
export { ask, audit, reflect, review, split, steer } from './read-only-passes.ts';
export { load, record, recover } from './record.ts';
export { tryBase, tryItem } from './try-base.ts';
export { work } from './work.ts';

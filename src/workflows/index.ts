export { handoffLoop } from './loop.ts';
export { handoffSchedule } from './schedule.ts';

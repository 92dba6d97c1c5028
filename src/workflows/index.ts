export { handoffLoop } from './loop.ts';

// The program that starts git for the worker. It ends when the worker lets go of it, or dies, and its gits are done.
import { type GitRequest, spawnGit } from './spawn.ts';

// So that an unconfined agent's `pkill node` does not hit it.
process.title = 'git-launcher';
process.on('message', async ([id, request]: [number, GitRequest]) => {
  const launched = await spawnGit(request);
  if (process.connected) process.send?.([id, launched]);
});

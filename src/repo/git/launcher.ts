// The process that starts git for the worker. It exits once the worker disconnects and all git calls have ended.
import { type GitRequest, spawnGit } from './launch.ts';

// So that an unconfined agent's `pkill node` does not hit it.
process.title = 'git-launcher';
process.on('message', async ([id, request]: [number, GitRequest]) => {
  const result = await spawnGit(request);
  if (process.connected) process.send?.([id, result]);
});

import { z } from 'zod';
import { UserError } from '../../../errors.ts';
import { settled } from '../../../home/mutex.ts';
import type { GitActions } from '../../pass/agent.ts';
import { locate } from './files.ts';
import { ToolError, tool } from './tool.ts';

const COMMANDS = ['diff', 'log', 'commit', 'merge'] as const;

export const gitTool = ({ diff, log, commit, merge, push }: GitActions) =>
  tool({
    name: 'git',
    description: `commit saves a checkpoint; merge brings in what has landed${push ? '; push publishes it' : ''}.`,
    effect: 'writes',
    subject: 'command',
    parameters: z.object({
      command: z.enum(push ? [...COMMANDS, 'push'] : COMMANDS),
      path: z.string().optional(),
      message: z.string().optional(),
    }),
    async use({ command, path, message }, context) {
      const { shown } = await locate(context, path || undefined);
      const within = (file: string) => shown === '.' || `${file}/`.startsWith(`${shown}/`);
      switch (command) {
        case 'diff':
          return diff((file) => within(file) && context.mayRead(file), Math.floor(context.maxChars));
        case 'log':
          return log(shown === '.' ? undefined : shown);
        case 'commit':
          return commit(message || 'Checkpoint');
        case 'merge':
          return merge();
        case 'push':
          return push ? pushing(push, context.signal) : 'Pushing is off.';
      }
    },
  });

/** A remote may never answer, and must not keep the pass from being paused or timed out. */
async function pushing(push: () => Promise<string>, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const pushed = push();
  await settled(pushed, signal);
  return pushed.catch((error) => {
    throw error instanceof UserError ? new ToolError(error.message) : error;
  });
}

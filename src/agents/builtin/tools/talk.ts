import { z } from 'zod';
import { tool } from './tool.ts';

/** The message needs no delivery: a team shares one conversation. */
export const talk = (others: string[]) =>
  tool({
    name: 'talk',
    description: 'Say something to the team, and end your turn.',
    effect: 'reads',
    parameters: z.object({ message: z.string().trim().min(1), to: z.enum(others).optional() }),
    use: async () => 'Said.',
  });

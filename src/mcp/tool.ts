import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { findLoop } from '../client/loops.ts';
import type { WaitOptions } from '../client/workflow/requests.ts';
import { UserError } from '../errors.ts';

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();

export const InRepository = z.strictObject({
  repository: z
    .string()
    .refine((path) => isAbsolute(path) && isFolder(path), 'must be the absolute path of a folder')
    .optional()
    .describe('Absolute path of the repository. Default: the folder that this server was started in.'),
});

export const OfLoop = InRepository.extend({
  loop: z.string().optional().describe("The loop's name or id. May be left out where there is only one."),
});

/** What changes a loop always names it. */
export const OfNamedLoop = InRepository.extend({ loop: z.string().describe("The loop's name or id.") });

export const loopNamed = ({ repository = process.cwd(), loop }: z.output<typeof OfLoop>) =>
  findLoop(repository, loop);

type Definition<Input extends z.ZodObject> = Record<'name' | 'title' | 'description', string> & {
  input: Input;
  annotations: ToolAnnotations;
  act(input: z.output<Input>, attending: Required<WaitOptions>): Promise<object>;
};

export type Tool = ReturnType<typeof tool>;

export function tool<Input extends z.ZodObject>({ input, act, ...about }: Definition<Input>) {
  // Its dialect is the protocol's default, and goes unnamed, since some clients refuse a name that they do not know.
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: 'input' });
  return {
    listed: { ...about, inputSchema: schema },
    run(given: unknown, attending: Required<WaitOptions>): Promise<object> {
      const { data, error } = input.safeParse(given);
      if (error) throw new UserError(z.prettifyError(error));
      return act(data, attending);
    },
  };
}

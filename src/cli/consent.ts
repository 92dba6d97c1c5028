import { inTerminal } from './terminal/output.ts';
import { agree } from './terminal/prompts.ts';

/** With no terminal and no --yes, the answer is no. */
export const mayInstall =
  (yes = false) =>
  async (question: string): Promise<boolean> =>
    yes || (inTerminal() && agree(question, true));

// Starting a loop from the page, which has no working folder and no prompt.
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import { z } from 'zod';
import { initText, startLoop } from '../client/lifecycle/start.ts';
import { UserError } from '../errors.ts';
import { unlessUnreadable } from '../home/files.ts';
import { STARTING_SERVICE } from '../service/control.ts';
import { readable } from '../views/text.ts';

/** `agreed` holds the questions of earlier replies to which the owner has said yes. */
export const StartInput = z.strictObject({
  repository: z.string(),
  goal: z.string(),
  name: z.string(),
  agreed: z.array(z.string()),
});

function folderAt(typed: string): string {
  const path = typed.trim().replace(/^~(?=\/|$)/, homedir);
  if (!isAbsolute(path)) throw new UserError("Give the repository's full path, starting with / or ~.");
  if (!unlessUnreadable(() => statSync(path))?.isDirectory())
    throw new UserError(`There is no folder ${path}.`);
  return resolve(path);
}

/** The loop always stops at its sign-off round. What the terminal would ask at a prompt comes back as a question. */
export async function startFromPage({ repository, goal, name, agreed }: z.output<typeof StartInput>) {
  const cwd = folderAt(repository);
  if (goal.trim() === '') throw new UserError('Say what the loop is for.');
  const notes: string[] = [];
  const unanswered: string[] = [];
  async function isAgreed(question: string): Promise<boolean> {
    if (!agreed.includes(readable(question))) unanswered.push(question);
    return unanswered.length === 0;
  }
  try {
    const { id } = await startLoop({
      ...{ cwd, goal, name: name.trim() || undefined, takeDefaults: false },
      mayInit: (offer) => isAgreed(initText(offer).question),
      mayInstall: isAgreed,
      onProgress: (note) => void notes.push(note),
    });
    return { is: 'started', id, notes: notes.filter((note) => note !== STARTING_SERVICE) } as const;
  } catch (error) {
    const [question] = unanswered;
    if (question === undefined) throw error;
    return { is: 'question', question } as const;
  }
}

// What is said to an agent program, beyond the role's instructions and the brief.
import type { Assignment } from '../agent.ts';
import { INTERRUPTED } from '../command.ts';
import { promptLine } from '../roles/prompts.ts';

const RECALLED_STEPS = 20;

function line(key: string, { reportTools }: Assignment<unknown>): string {
  return promptLine('programs', key).replace('TOOLS', reportTools.map(({ name }) => name).join(', '));
}

export const nudge = (assignment: Assignment<unknown>): string => line('nudge', assignment);

/** A program's own memory of a session goes with its sandbox, so a resumed pass is told its last steps. */
export async function opening(assignment: Assignment<unknown>): Promise<string> {
  const { journal, brief, access } = assignment;
  const instructions = [assignment.instructions, line('tools', assignment), line(access, assignment)]
    .join('\n\n')
    .trim();
  const steps = journal.entries.flatMap((entry) =>
    entry.is === 'action' ? [`- ${entry.text.slice(0, 200)}`] : [],
  );
  const resumed = access === 'write' && journal.lastCheckpoint() !== null;
  if (journal.entries.findLast((entry) => entry.is === 'brief')?.brief !== brief) {
    await journal.append({ is: 'brief', instructions, brief, contextWindow: null });
  }
  if (!resumed) return `${instructions}\n\n${brief}`;
  await journal.append({ is: 'engine', text: INTERRUPTED });
  return [instructions, brief, INTERRUPTED, ...steps.slice(-RECALLED_STEPS)].join('\n\n');
}

import { assertCanStart } from '../../client/first-commit.ts';
import { EXIT } from '../attend.ts';
import { type Beginning, begin } from '../begin.ts';
import { mayInstall } from '../consent.ts';
import { inTerminal } from '../terminal/output.ts';
import { askWords } from '../terminal/prompts.ts';

export default async function start(goal: string | undefined, options: Beginning & { from?: string }) {
  const { from, name } = options;
  if (goal !== undefined || from !== undefined || !inTerminal()) return begin({ goal, from }, options);

  await assertCanStart(process.cwd(), name, mayInstall(options.yes));
  const words = await askWords('What should the loop do? A paragraph is plenty.');
  if (words === null) process.exitCode = EXIT.detached;
  else await begin({ goal: words }, options);
}

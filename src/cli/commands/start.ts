import { assertCanStart } from '../../client/first-commit.ts';
import { type Beginning, begin } from '../begin.ts';
import { inTerminal } from '../terminal/output.ts';
import { askWords } from '../terminal/prompts.ts';

async function askGoal(): Promise<string | undefined> {
  await assertCanStart(process.cwd());
  return (await askWords('What should the loop do? A paragraph is plenty.')) ?? undefined;
}

export default async function start(given: string | undefined, options: Beginning & { from?: string }) {
  const { from } = options;
  const goal = given === undefined && from === undefined && inTerminal() ? await askGoal() : given;
  await begin({ goal, from }, options);
}

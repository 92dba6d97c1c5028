import type { Background } from '../agents/brief/brief.ts';
import { windowFor } from '../agents/run.ts';
import { agentOf, type PassContext } from './conversation.ts';
import { readInstructions } from './instructions.ts';

/** `atHand` is any text that names the files or folders that the pass is about. */
type Given = Pick<Background, 'charter' | 'verdicts'> & { atHand: string; model?: string | undefined };

/** What every role is told. */
export async function backgroundOf(
  pass: PassContext,
  { atHand, model, ...given }: Given,
): Promise<Background> {
  const { repo, input, settings } = pass;
  return {
    ...given,
    repoInstructions: await readInstructions(repo, input.tip, atHand),
    checks: input.checks,
    context: settings.context,
    contextWindow: await windowFor(agentOf(pass, model), pass.role, pass.signal),
  };
}

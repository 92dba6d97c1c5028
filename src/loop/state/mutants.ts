// Says what mutants showed, to the agent, the reviewer and the owner.
import { grouped } from '../../lists.ts';
import { counted, listed, truncated } from '../../text.ts';
import type { Mutants, Proof, Survivor } from '../schema/texts.ts';

const code = (text: string) => `\`${truncated(text.trim().replace(/\s+/g, ' '), 160)}\``;

export function whatSurvived({ original, mutated, unreached }: Survivor): string {
  const change = mutated.trim() ? `becomes ${code(mutated)}` : 'is removed';
  return unreached ? `no test runs ${code(original)}` : `the tests still pass if ${code(original)} ${change}`;
}

/** A line that an agent can act on. */
export const survivorText = (survivor: Survivor): string =>
  `${survivor.path}:${survivor.line}: ${whatSurvived(survivor)}`;

function linesOf(survivors: Survivor[]): string {
  const places = [...grouped(survivors, ({ path }) => path)].flatMap(([path, all]) =>
    [...new Set(all.map(({ line }) => line))].sort((a, b) => a - b).map((line) => `${path}:${line}`),
  );
  return listed(places, 20);
}

/** The proof, with what the mutants showed. It is unproven if one survives that the reviewer did not excuse. */
export function withMutants(proof: Proof, mutants: Mutants): Proof {
  const { killed, survivors, notShown, untried = 0, movedLines } = mutants;
  const open = survivors.filter(({ excuse }) => !excuse);
  const excused = survivors.length - open.length;
  const tried = killed + survivors.length;
  const shown = [
    tried > 0
      ? `${killed} of ${counted(tried, 'mutant')} killed`
      : notShown && `no mutant was tried: ${notShown}`,
    untried > 0 && `none was tried in ${counted(untried, 'changed function')}`,
    excused > 0 && `the reviewer found ${excused} equivalent or trivial`,
    movedLines > 0 && `${counted(movedLines, 'line')} moved unchanged`,
  ];
  const surviving =
    open.length > 0 &&
    `No test pins ${linesOf(open)}: ${counted(open.length, 'mutant survives', 'mutants survive')}.`;
  const unpinned = [mutants.unproven, surviving].filter(Boolean).join(' ') || undefined;
  return {
    ...proof,
    summary: [proof.summary, ...shown].filter(Boolean).join('; '),
    unproven: [proof.unproven, unpinned].filter(Boolean).join(' ') || null,
    unpinned,
    mutants,
  };
}

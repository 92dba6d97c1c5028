import { z } from 'zod';
import { locateExisting, outputOf, script } from './files.ts';
import { listing, tool } from './tool.ts';

const NO_MATCH = 1;
const BAD_PATTERN = 128;

export const grep = tool({
  name: 'grep',
  description: 'Search the text of files for a regular expression.',
  effect: 'reads',
  parameters: z.object({ pattern: z.string().min(1), path: z.string().optional() }),
  async use({ pattern, path }, bench) {
    const where = path?.includes('*')
      ? path.replace(/\*\*\/?/g, '*')
      : `:(literal)${(await locateExisting(bench, path)).shown}`;
    // In a process of its own, where a pattern that backtracks for ever holds up no other pass.
    const search = (syntax: string) =>
      script(
        bench,
        `git -c core.quotePath=false grep --no-index --exclude-standard --no-color -nI ${syntax} -e "$PATTERN" -- "$WHERE"`,
        { PATTERN: pattern, WHERE: where },
      );
    let ran = await search('--perl-regexp');
    const asText = ran.exitCode === BAD_PATTERN;
    if (asText) ran = await search('--fixed-strings');
    const matches = listing(ran.exitCode === NO_MATCH ? '' : outputOf(ran), bench, 'No match.');
    return asText
      ? `That does not work as a regular expression, so it was taken as plain text.\n${matches}`
      : matches;
  },
});

import { join } from 'node:path';
import { z } from 'zod';
import { outputOf, script } from './files.ts';
import { listing, tool } from './tool.ts';

export const find = tool({
  name: 'find',
  description: 'Find files by name, such as *.py or parser.',
  effect: 'reads',
  parameters: z.object({ pattern: z.string() }),
  async use({ pattern }, bench) {
    // In a pathspec a star matches slashes too.
    const glob = pattern.replace(/^\.?\//, '').replace(/\*\*\/?/g, '*');
    const ran = await script(
      bench,
      'git -c core.quotePath=false ls-files --others --exclude-standard -- "$GLOB"',
      {
        GLOB: `:(icase)*${glob}${glob.includes('*') ? '' : '*'}`,
        // Against an empty index, git lists the files that are there now, less the ignored ones.
        GIT_INDEX_FILE: join(bench.shell.temp, 'no-index'),
      },
    );
    return listing(outputOf(ran), bench, 'No file matches.');
  },
});

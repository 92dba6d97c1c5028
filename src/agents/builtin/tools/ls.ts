import { z } from 'zod';
import { locateExisting, outputOf, script } from './files.ts';
import { listing, tool } from './tool.ts';

export const ls = tool({
  name: 'ls',
  description: 'List a folder.',
  effect: 'reads',
  parameters: z.object({ path: z.string().optional() }),
  async use({ path }, bench) {
    const place = await locateExisting(bench, path);
    const names = outputOf(await script(bench, 'ls -Ap "$FOLDER"', { FOLDER: place.path }));
    return listing(names.replace(/^\.git\/?$/m, ''), bench, 'The folder is empty.');
  },
});

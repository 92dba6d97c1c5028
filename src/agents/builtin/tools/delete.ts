import { basename, dirname } from 'node:path';
import { z } from 'zod';
import { locateExisting, outputOf, script } from './files.ts';
import { Misuse, tool } from './tool.ts';

export const remove = tool({
  name: 'delete',
  description: 'Delete a file.',
  effect: 'writes',
  // Strict, so that a model that means to delete some lines does not lose the file.
  parameters: z.strictObject({ path: z.string().min(1) }),
  async use({ path }, bench) {
    // Only the folder is resolved: to delete a link is not to delete what it points to.
    const folder = await locateExisting(bench, dirname(path));
    const name = basename(path);
    if (name.toLowerCase() === '.git') throw new Misuse('file tools do not touch .git.');
    outputOf(await script(bench, 'rm "$FILE"', { FILE: `${folder.path}/${name}` }));
    return `Deleted ${path}.`;
  },
});

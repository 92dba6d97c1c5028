// The tools that search. A result that is too long shows some of every folder, and says how much there is.
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { grouped, rankedBy } from '../../../lists.ts';
import { truncated } from '../../../text.ts';
import { locateExisting, longOutput, outputOf } from './files.ts';
import { linesThatFit, type ToolContext, tool } from './tool.ts';

const GIT = 'git -c core.quotePath=false';
const GREP = `${GIT} grep --no-index --exclude-standard --no-color -I`;
const NO_MATCH = 1;
const BAD_PATTERN = 128;
const WIDTH = 300;
const FOLDERS_SHOWN = 8;

/** In a pathspec a star matches slashes too. */
const pathspec = (glob: string) => glob.replace(/\*\*\/?/g, '*');

type Hit = { path: string; text: string; count: number };

/** One from each folder in turn, and within a folder likewise, down to the lines of a file. */
function interleaved(hits: Hit[], depth = 0): Hit[] {
  const groups = [...grouped(hits, ({ path }) => path.split('/')[depth])];
  const turns = groups.flatMap(([name, group]) =>
    (name === undefined ? group : interleaved(group, depth + 1)).map((hit, turn) => ({ hit, turn })),
  );
  return turns.sort((a, b) => a.turn - b.turn).map(({ hit }) => hit);
}

function listing(
  hits: Hit[],
  unit: 'files' | 'matches',
  isWhole: boolean,
  { maxChars }: ToolContext,
): string {
  const fair = interleaved(hits);
  const room = linesThatFit(
    fair.map(({ text }) => text),
    maxChars / 3,
    WIDTH,
  ).length;
  const chosen = new Set(fair.slice(0, room));
  const lines = hits.filter((hit) => chosen.has(hit)).map(({ text }) => truncated(text, WIDTH));
  if (hits.length < 2) return lines.join('');

  const sum = (some: Hit[]) => some.reduce((total, { count }) => total + count, 0);
  const files = unit === 'matches' ? ` in ${new Set(hits.map(({ path }) => path)).size} files` : '';
  const total = `${isWhole ? '' : 'Over '}${sum(hits)} ${unit}${files}`;
  if (room === hits.length) return [...lines, `[${total}]`].join('\n');
  const folders = [...grouped(hits, ({ path }) => dirname(path).split('/', 2).join('/'))];
  const largest = rankedBy(folders, ([, group]) => sum(group)).slice(0, FOLDERS_SHOWN);
  const where = largest.map(([folder, group]) => `${folder}/ ${sum(group)}`).join(', ');
  return [...lines, `[${total}; ${room} lines shown. Most are in ${where}. Ask for less.]`].join('\n');
}

export const find = tool({
  name: 'find',
  description: 'Find files by name, such as *.py or parser.',
  effect: 'reads',
  parameters: z.object({ pattern: z.string() }),
  async use({ pattern }, context) {
    const glob = pathspec(pattern.replace(/^\.?\//, ''));
    const { ran, lines, isWhole } = await longOutput(
      context,
      `${GIT} ls-files --others --exclude-standard -- "$GLOB"`,
      {
        GLOB: `:(icase)*${glob}${glob.includes('*') ? '' : '*'}`,
        // Against an empty index, git lists the files that are there now, less the ignored ones.
        GIT_INDEX_FILE: join(context.shell.temp, 'no-index'),
      },
    );
    outputOf(ran);
    const hits = lines.map((path) => ({ path, text: path, count: 1 }));
    return listing(hits, 'files', isWhole, context) || 'No file matches.';
  },
});

export const grep = tool({
  name: 'grep',
  description: 'Search files for a regular expression.',
  effect: 'reads',
  parameters: z.object({
    pattern: z.string().min(1),
    path: z.string().optional(),
    filesOnly: z.boolean().optional(),
  }),
  async use({ pattern, path, filesOnly }, context) {
    const asked = path?.includes('*') ? path : (await locateExisting(context, path)).shown;
    const where = path?.includes('*') ? pathspec(path) : `:(literal)${asked}`;
    // In a process of its own, where a pattern that backtracks for ever holds up no other pass.
    const search = (syntax: string) =>
      longOutput(context, `${GREP} ${filesOnly ? '-c' : '-n'} ${syntax} -e "$PATTERN" -- "$WHERE"`, {
        PATTERN: pattern,
        WHERE: where,
      });
    let found = await search('--perl-regexp');
    const asText = found.ran.exitCode === BAD_PATTERN;
    if (asText) found = await search('--fixed-strings');
    if (found.ran.exitCode !== NO_MATCH) outputOf(found.ran);

    const hits = found.lines.map((text) => {
      const [, file = '', number] = /^(.*?):(\d+)(?::|$)/.exec(text) ?? [];
      return filesOnly
        ? { path: file, text: `${file} (${number})`, count: Number(number) }
        : { path: file, text, count: 1 };
    });
    // Filter matches by the read rules on each file, unless the owner approved this exact search.
    const isApproved = !context.mayRead(asked, 'grep');
    const readable = [...grouped(hits, (hit) => hit.path)].flatMap(([file, group]) =>
      isApproved || context.mayRead(file, 'grep') ? group : [],
    );
    const matches = listing(readable, 'matches', found.isWhole, context) || 'No match.';
    if (!asText) return matches;
    return `That does not work as a regular expression, so it was taken as plain text.\n${matches}`;
  },
});

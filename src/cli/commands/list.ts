import { listLoops, loopStatus } from '../../client/loops.ts';
import { counted } from '../../views/figures.ts';
import { commandList } from '../../views/next.ts';
import { openQuestions, phaseSpan, progressText } from '../../views/standing.ts';
import { bold, dim, gist, line, sections, table } from '../../views/text.ts';
import { print, printJson } from '../terminal/output.ts';

export default async function list({ json, all }: { json?: true; all?: true }) {
  const loops = await listLoops(all ? null : process.cwd());
  const listed = await Promise.all(
    loops.map(async (loop) => ({ ...(await loopStatus(loop)), checkout: loop.checkout })),
  );
  if (json) return printJson(listed);
  if (listed.length === 0) {
    const start = commandList([['handoff start', 'describe a goal, and start one']]);
    return print(sections([line(all ? 'There are no loops.' : 'There are no loops here.')], start));
  }
  const rows = listed.map((status) => {
    const open = openQuestions(status).length;
    const about = all ? status.checkout : gist(status.goal, 60);
    return [
      bold(status.name),
      phaseSpan(status),
      progressText(status),
      open > 0 ? counted(open, 'question') : '',
      dim(about),
    ];
  });
  print(table(rows, ''));
}

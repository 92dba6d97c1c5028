import { type Log, loopLogs } from '../../client/logs.ts';
import { findLoop } from '../../client/loops.ts';
import { clockTime, dotted } from '../../views/figures.ts';
import { BLANK, block, bold, cyan, dim, type Line, line } from '../../views/text.ts';
import { drained, print } from '../terminal/output.ts';

const VOICES = { engine: dim, agent: cyan, tool: dim };

function logView(log: Log): Line[] {
  if (log.is === 'gate') {
    return [
      line(bold(dotted(`Gate ${log.gate}`, log.item)), dim(`  ${clockTime(log.at)}`)),
      ...block(log.text),
    ];
  }
  const said = log.lines.flatMap(({ at, who, text }) => [
    line(dim(`${clockTime(at)} `), VOICES[who](who)),
    ...block(text),
  ]);
  return [line(bold(dotted(`Pass ${log.pass}`, log.role, log.item))), ...said];
}

export default async function logs(name: string | undefined, options: { item?: string }) {
  let shown = 0;
  process.stdout.once('error', () => process.exit());
  for await (const log of loopLogs(await findLoop(process.cwd(), name), options)) {
    print([...(shown++ > 0 ? [BLANK] : []), ...logView(log)]);
    await drained();
  }
  if (shown === 0) print([line('There is no log yet.')]);
}

import { findLoop } from '../../client/loops.ts';
import { loopDocs, loopLogs } from '../../client/monitoring/logs.ts';
import { logView } from '../../views/conversation.ts';
import { BLANK, block, line, sections } from '../../views/lines.ts';
import { dim } from '../../views/text.ts';
import { drained, print } from '../terminal/output.ts';

export async function docs(name: string | undefined) {
  const pages = Object.entries(await loopDocs(await findLoop(process.cwd(), name)));
  print(sections(...pages.map(([path, text]) => [line(dim(`<!-- ${path} -->`)), ...block(text, '')])));
}

export async function logs(name: string | undefined, options: { item?: string }) {
  let shown = 0;
  process.stdout.once('error', () => process.exit());
  for await (const log of loopLogs(await findLoop(process.cwd(), name), options)) {
    print([...(shown++ > 0 ? [BLANK] : []), ...logView(log)]);
    await drained();
  }
  if (shown === 0) print([line('There is no log yet.')]);
}

// The read-only commands that need more than a loop's status.

import { findLoop } from '../../client/loops.ts';
import { itemReport } from '../../client/monitoring/item.ts';
import { loopDocs, loopLogs } from '../../client/monitoring/logs.ts';
import { itemDiff, itemReviewOf, reviewOf } from '../../client/review/review.ts';
import { itemInFull, itemView } from '../../views/item.ts';
import { BLANK, block, line, sections } from '../../views/lines.ts';
import { logView } from '../../views/logs.ts';
import { diffView } from '../../views/review/diff.ts';
import { reviewedItemView, reviewView } from '../../views/review/terminal.ts';
import { dim } from '../../views/text.ts';
import { drained, print, printExactly, printJson } from '../terminal/output.ts';

export async function docs(name: string | undefined) {
  const pages = Object.entries(await loopDocs(await findLoop(process.cwd(), name)));
  print(sections(...pages.map(([path, text]) => [line(dim(`<!-- ${path} -->`)), ...block(text, '')])));
}

export async function show(name: string, id: string, { json }: { json?: true }) {
  const report = await itemReport(await findLoop(process.cwd(), name), id);
  if (json) printJson(itemInFull(report, Date.now()));
  else print(itemView(report, Date.now()));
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

export async function review(
  name: string | undefined,
  options: { item?: string; diff?: string; json?: true },
) {
  const loop = await findLoop(process.cwd(), name);
  if (options.item !== undefined) {
    const reviewed = await itemReviewOf(loop, options.item);
    return options.json ? printJson(reviewed) : print(reviewedItemView(reviewed));
  }
  if (options.diff === undefined) {
    const reviewed = await reviewOf(loop);
    return options.json ? printJson(reviewed) : print(reviewView(reviewed, Date.now()));
  }
  const diff = await itemDiff(loop, options.diff);
  if (options.json) return printJson({ item: options.diff, diff });
  if (diff === '') return print([line(`${options.diff} has changed no file.`)]);
  return process.stdout.isTTY ? print(diffView(diff)) : printExactly(diff);
}

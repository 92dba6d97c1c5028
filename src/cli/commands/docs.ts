import { loopDocs } from '../../client/docs.ts';
import { findLoop } from '../../client/loops.ts';
import { block, dim, line, sections } from '../../views/text.ts';
import { print } from '../terminal/output.ts';

export default async function docs(name: string | undefined) {
  const pages = Object.entries(await loopDocs(await findLoop(process.cwd(), name)));
  print(sections(...pages.map(([path, text]) => [line(dim(`<!-- ${path} -->`)), ...block(text, '')])));
}

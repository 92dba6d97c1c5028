import { findLoop } from '../../client/loops.ts';
import { removeLoop } from '../../client/remove.ts';
import { Mistake } from '../../loop/mistake.ts';
import { branchOf, docsBranchOf } from '../../loop/status.ts';
import { line } from '../../views/text.ts';
import { inTerminal, print } from '../terminal/output.ts';
import { agree } from '../terminal/prompts.ts';

export default async function remove(name: string, { yes, force }: { yes?: true; force?: true }) {
  const loop = await findLoop(process.cwd(), name);
  const all = `loop ${loop.name}, with its logs and the branches ${branchOf(loop.name)} and ${docsBranchOf(loop.name)}`;
  if (!yes && !inTerminal()) throw new Mistake(`This would delete ${all}. Add --yes to go ahead.`);
  if (!yes && !(await agree(`Delete ${all}?`, false))) return print([line('Nothing was removed.')]);
  await removeLoop(loop, { force });
  print([line(`Removed ${all}.`)]);
}

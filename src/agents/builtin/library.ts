// Which tools a pass gets. Each costs tokens on every turn, so it is offered only where it can do something.
import type { Equipped } from '../agent.ts';
import { build, buildsAmong } from './tools/build.ts';
import { cat } from './tools/cat.ts';
import { remove } from './tools/delete.ts';
import { edit } from './tools/edit.ts';
import { find } from './tools/find.ts';
import { git } from './tools/git.ts';
import { grep } from './tools/grep.ts';
import { insert } from './tools/insert.ts';
import { lint, lintersAmong } from './tools/lint.ts';
import { ls } from './tools/ls.ts';
import { retrieve } from './tools/retrieve.ts';
import { run } from './tools/run.ts';
import { syntax } from './tools/syntax.ts';
import { test } from './tools/test.ts';
import type { Tool } from './tools/tool.ts';
import { wait } from './tools/wait.ts';
import { write } from './tools/write.ts';

/** A project with no more files than this is quicker read than searched. */
const FEW_FILES = 10;

const any = (gates: object) => Object.keys(gates).length > 0;

export async function toolsFor({ access, gates, engine }: Equipped<unknown>): Promise<Tool[]> {
  if (access === 'none') return [];
  const paths = await engine.paths();
  const writes = access === 'write';
  return [
    [ls, find, grep, cat],
    paths.length > FEW_FILES && retrieve,
    writes && [write, edit, insert, remove],
    writes && (paths.length <= FEW_FILES || paths.some(engine.parses)) && syntax,
    [run, wait],
    any(buildsAmong(gates)) && build,
    any(lintersAmong(gates)) && lint,
    (any(gates) || engine.inferGates !== undefined) && test,
    engine.git !== undefined && git(engine.git),
  ].flatMap((offered) => offered || []);
}

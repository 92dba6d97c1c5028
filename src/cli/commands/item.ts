import { changeItems, type ItemFields } from '../../client/control/items.ts';
import { findLoop } from '../../client/loops.ts';
import { UserError } from '../../errors.ts';
import { Kind, Size } from '../../loop/schema/plan.ts';
import { printOutcome } from '../terminal/outcome.ts';
import { askAboutOrphans } from '../terminal/questions.ts';

type Field = 'id' | 'title' | 'details' | 'kind' | 'size' | 'after' | 'reads' | 'check';
type ItemFlags = Partial<Record<Field, string>> & { first?: true };

const parseList = (text?: string) =>
  text
    ?.split(',')
    .map((entry) => entry.trim())
    .filter(Boolean);

function oneOf<Name extends string>(flag: string, names: Name[], text?: string): Name | undefined {
  const name = names.find((known) => known === text?.toLowerCase());
  if (name || text === undefined) return name;
  throw new UserError(`--${flag} takes one of ${names.join(', ')}, not ${JSON.stringify(text)}.`);
}

const parseFields = ({ details, kind, size, after, reads, check, first }: ItemFlags): ItemFields => ({
  ...{ details, check, first },
  kind: oneOf('kind', Kind.options, kind),
  size: oneOf('size', Size.options, size),
  after: parseList(after),
  reads: parseList(reads),
});

export async function add(name: string, title: string, flags: ItemFlags) {
  const item = { ...parseFields(flags), id: flags.id, title };
  const { status, added } = await changeItems(await findLoop(process.cwd(), name), { add: [item] });
  printOutcome(`Added ${added.join()}.`, status);
}

export async function edit(name: string, id: string, flags: ItemFlags) {
  const item = { ...parseFields(flags), id, title: flags.title };
  const { status } = await changeItems(await findLoop(process.cwd(), name), { edit: [item] });
  printOutcome(`Changed ${id}. Its work so far is kept.`, status);
}

export async function drop(name: string, ids: string[]) {
  const loop = await findLoop(process.cwd(), name);
  await changeItems(loop, { drop: ids });
  printOutcome(`Dropped ${ids.join(', ')}.`, await askAboutOrphans(loop));
}

export async function retry(name: string, ids: string[]) {
  const { status } = await changeItems(await findLoop(process.cwd(), name), { retry: ids });
  printOutcome(`Reopened ${ids.join(', ')}.`, status);
}

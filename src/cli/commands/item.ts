import { changeItems, type ItemFields } from '../../client/control/items.ts';
import { findLoop } from '../../client/loops.ts';
import { UserError } from '../../errors.ts';
import { Kind, Size } from '../../loop/schema/plan.ts';
import { askAboutOrphans } from '../put.ts';
import { tell } from '../tell.ts';

type Field = 'id' | 'title' | 'details' | 'kind' | 'size' | 'after' | 'reads' | 'check';
type ItemFlags = Partial<Record<Field, string>> & { first?: true };

const listIn = (text?: string) =>
  text
    ?.split(',')
    .map((entry) => entry.trim())
    .filter(Boolean);

function oneOf<Name extends string>(flag: string, names: Name[], text?: string): Name | undefined {
  const name = names.find((known) => known === text?.toLowerCase());
  if (name || text === undefined) return name;
  throw new UserError(`--${flag} takes one of ${names.join(', ')}, not ${JSON.stringify(text)}.`);
}

const fieldsIn = ({ details, kind, size, after, reads, check, first }: ItemFlags): ItemFields => ({
  ...{ details, check, first },
  kind: oneOf('kind', Kind.options, kind),
  size: oneOf('size', Size.options, size),
  after: listIn(after),
  reads: listIn(reads),
});

export async function add(name: string, title: string, flags: ItemFlags) {
  const item = { ...fieldsIn(flags), id: flags.id, title };
  const { status, added } = await changeItems(await findLoop(process.cwd(), name), { add: [item] });
  tell(`Added ${added.join()}.`, status);
}

export async function edit(name: string, id: string, flags: ItemFlags) {
  const item = { ...fieldsIn(flags), id, title: flags.title };
  const { status } = await changeItems(await findLoop(process.cwd(), name), { edit: [item] });
  tell(`Changed ${id}. Its work so far is kept.`, status);
}

export async function drop(name: string, ids: string[]) {
  const loop = await findLoop(process.cwd(), name);
  await changeItems(loop, { drop: ids });
  tell(`Dropped ${ids.join(', ')}.`, await askAboutOrphans(loop));
}

export async function retry(name: string, ids: string[]) {
  const { status } = await changeItems(await findLoop(process.cwd(), name), { retry: ids });
  tell(`Reopened ${ids.join(', ')}.`, status);
}

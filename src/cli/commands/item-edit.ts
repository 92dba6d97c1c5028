import { changeItems } from '../../client/items.ts';
import { findLoop } from '../../client/loops.ts';
import { fieldsIn, type ItemFlags } from '../item-fields.ts';
import { tell } from '../tell.ts';

export default async function edit(name: string, id: string, flags: ItemFlags & { title?: string }) {
  const item = { ...fieldsIn(flags), id, title: flags.title, first: flags.first };
  const { status } = await changeItems(await findLoop(process.cwd(), name), { edit: [item] });
  tell(`Changed ${id}. Its work so far is kept.`, status);
}

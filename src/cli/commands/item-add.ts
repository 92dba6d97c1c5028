import { changeItems } from '../../client/items.ts';
import { findLoop } from '../../client/loops.ts';
import { fieldsIn, type ItemFlags } from '../item-fields.ts';
import { tell } from '../tell.ts';

export default async function add(name: string, title: string, flags: ItemFlags & { id?: string }) {
  const item = { ...fieldsIn(flags), id: flags.id, title, first: flags.first };
  const { status, added } = await changeItems(await findLoop(process.cwd(), name), { add: [item] });
  tell(`Added ${added.join()}.`, status);
}

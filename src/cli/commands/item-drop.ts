import { changeItems } from '../../client/items.ts';
import { findLoop } from '../../client/loops.ts';
import { askAboutOrphans } from '../put.ts';
import { tell } from '../tell.ts';

export default async function drop(name: string, ids: string[]) {
  const loop = await findLoop(process.cwd(), name);
  await changeItems(loop, { drop: ids });
  tell(`Dropped ${ids.join(', ')}.`, await askAboutOrphans(loop));
}

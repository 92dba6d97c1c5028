import { changeItems } from '../../client/items.ts';
import { findLoop } from '../../client/loops.ts';
import { tell } from '../tell.ts';

export default async function retry(name: string, ids: string[]) {
  const { status } = await changeItems(await findLoop(process.cwd(), name), { retry: ids });
  tell(`Reopened ${ids.join(', ')}.`, status);
}

import { findLoop } from '../../client/loops.ts';
import { attend } from '../attend.ts';

export default async function watch(name: string | undefined) {
  await attend(await findLoop(process.cwd(), name), { isNew: false });
}

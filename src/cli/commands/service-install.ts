import { installService } from '../../client/service.ts';
import { print, showProgress } from '../terminal/output.ts';
import { line } from '../terminal/text.ts';

export default async function install() {
  const { file, note } = await installService(showProgress);
  print([line(`Wrote ${file}`), line(note)]);
}

import { installService } from '../../client/service.ts';
import { line } from '../../views/text.ts';
import { print, showProgress } from '../terminal/output.ts';

export default async function install() {
  const { file, note } = await installService(showProgress);
  print([line(`Wrote ${file}`), line(note)]);
}

import { startService } from '../../client/service.ts';
import { serviceView } from '../../views/service.ts';
import { print, showProgress } from '../terminal/output.ts';

export default async function start() {
  print(serviceView(await startService(showProgress)));
}

import { stopService } from '../../client/service.ts';
import { line } from '../../views/text.ts';
import { print } from '../terminal/output.ts';

export default async function stop() {
  await stopService();
  print([line('The service is stopped. Unfinished loops go on after "handoff service start".')]);
}

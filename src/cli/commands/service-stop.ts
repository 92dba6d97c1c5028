import { stopService } from '../../client/service.ts';
import { print } from '../terminal/output.ts';
import { line } from '../terminal/text.ts';

export default async function stop() {
  await stopService();
  print([line('The service is stopped. Unfinished loops go on after "handoff service start".')]);
}

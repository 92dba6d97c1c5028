import { type ServiceStatus, serviceStatus, startService, stopService } from '../../service/control.ts';
import { installService } from '../../service/install.ts';
import { dotted } from '../../views/format.ts';
import { facts, type Line, line } from '../../views/lines.ts';
import { green, yellow } from '../../views/text.ts';
import { print, printJson, showProgress } from '../terminal/output.ts';

function serviceView({ running, address, uiUrl, namespace, pids }: ServiceStatus): Line[] {
  const processes = dotted(...Object.entries(pids).map(([role, pid]) => pid !== null && `${role} ${pid}`));
  const state = running
    ? [green('running'), '.']
    : [yellow('not running'), '. It starts when a command needs it, or with "handoff service start".'];
  const temporal = address && `${address}, namespace ${namespace}`;
  return [
    line('The service is ', ...state),
    ...facts(['Temporal', temporal], ['UI', uiUrl], ['Processes', processes]),
  ];
}

export const start = async () => print(serviceView(await startService(showProgress)));

export async function stop() {
  await stopService();
  print([line('The service is stopped. Unfinished loops continue after "handoff service start".')]);
}

export async function status({ json }: { json?: true }) {
  const service = await serviceStatus();
  if (json) printJson(service);
  else print(serviceView(service));
}

export async function install() {
  const { file, note } = await installService(showProgress);
  print([line(`Wrote ${file}`), line(note)]);
}

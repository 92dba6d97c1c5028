import type { ServiceStatus } from '../client/service.ts';
import { dotted } from './figures.ts';
import { dim, green, type Line, line, table, yellow } from './text.ts';

export function serviceView({ running, address, uiUrl, namespace, pids }: ServiceStatus): Line[] {
  const processes = dotted(...Object.entries(pids).map(([role, pid]) => pid !== null && `${role} ${pid}`));
  const facts = [
    ['Temporal', address && `${address}, namespace ${namespace}`],
    ['UI', uiUrl],
    ['Processes', processes],
  ] as const;
  const state = running
    ? line('The service is ', green('running'), '.')
    : line(
        'The service is ',
        yellow('not running'),
        '. A command that needs it starts it, and so does "handoff service start".',
      );
  return [state, ...table(facts.flatMap(([name, value]) => (value ? [[dim(name), value]] : [])))];
}

import { serviceStatus } from '../../client/service.ts';
import { serviceView } from '../../views/service.ts';
import { print, printJson } from '../terminal/output.ts';

export default async function status({ json }: { json?: true }) {
  const service = await serviceStatus();
  if (json) printJson(service);
  else print(serviceView(service));
}

import { Context } from '@temporalio/activity';
import type { JobInput } from '../../loop/jobs/inputs.ts';
import { grantsOf } from '../../loop/state/permissions.ts';
import { getText } from '../../repo/records/texts.ts';
import { openStorage } from '../../storage/open.ts';
import { grantedKeys } from '../../verify/workbench/granted-files.ts';
import type { RunContext } from '../../verify/workbench/workbench.ts';
import { enter, runAlone } from './benchmark-lock.ts';
import { gateCapacity } from './capacity.ts';
import { workerContext } from './worker-context.ts';

/** The owner may be waiting at a prompt for these. */
const URGENT = ['ask', 'steer', 'deliver'];

export async function openRunContext(input: JobInput & { item?: { id: string } }): Promise<RunContext> {
  const { repo, track } = await openStorage(input.loop);
  const { settings, grants } = workerContext().restrict(await getText(repo, input.settings), input.grants);
  const keys = await grantedKeys(repo.checkout, grantsOf(settings, grants).files);
  const environment = { ...(await workerContext().environment(input.loop)), ...keys };
  const { cancellationSignal: signal, info } = Context.current();
  await enter(input.loop, signal, URGENT.includes(info.activityType));
  const alone = () => {
    // Another activity may be waiting for this one's slot, and could then never finish.
    gateCapacity.release(signal);
    return runAlone(input.loop, signal);
  };
  const timeouts = { gateTimeoutMs: input.timeouts.gate, fullGateTimeoutMs: input.fullGateTimeoutMs };
  return { repo, settings, environment, grants, track, ...timeouts, signal, alone, item: input.item?.id };
}

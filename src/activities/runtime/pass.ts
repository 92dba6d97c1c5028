import { activityInfo, cancellationDetails, log, metricMeter } from '@temporalio/activity';
import { openJournal } from '../../agents/journal/journal.ts';
import type { Role } from '../../agents/pass/agent.ts';
import { passPath } from '../../home/loop-files.ts';
import type { PassInput } from '../../loop/jobs/inputs.ts';
import type { Item } from '../../loop/schema/loop.ts';
import type { PassResult } from '../../loop/schema/outcomes.ts';
import { passFolder } from '../../loop/state/names.ts';
import { type PassContext, SetbackError, withLogins } from '../../passes/conversation.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import { activity, noteSpent } from './activity.ts';
import { openRunContext } from './run-context.ts';
import { storeSetback } from './store-results.ts';
import { workerContext } from './worker-context.ts';

export type Pass = PassContext & { input: PassInput & { item?: Item } };

/** The activity that runs `body` as a pass in this role. */
export function passActivity<Input extends PassInput & { item?: Item }, Outcome extends { is: string }>(
  role: Role,
  body: (pass: Pass, input: Input) => Promise<Outcome>,
) {
  return activity(async (input: Input): Promise<PassResult<Outcome>> => {
    const item = input.item?.id ?? null;
    const context = await withLogins(await openRunContext(input));
    using _slot = await workerContext().claimPassSlot(input.loop, input.parallel, context.signal);
    const startedAt = Date.now();
    const folder = passPath(input.loop, passFolder(input.pass, role, item));
    using _tracked = context.track?.(folder);
    const journal = await openJournal(
      folder,
      input.run,
      activityInfo().attempt,
      redactor(context.environment),
      input.chargedUntil,
    );
    const spent = () => {
      const ms = Date.now() - startedAt;
      const usage = journal.runUsage();
      const contextTokens = journal.peakContext();
      return noteSpent({ usage, contextTokens, startedAt, ms }, journal.wouldRerunAgent());
    };
    try {
      const outcome = await body({ ...context, input, role, item, journal }, input);
      return counted(role, { is: 'ended', outcome, spent: spent() });
    } catch (error) {
      const soFar = spent();
      if (error instanceof SetbackError) {
        const setback = await storeSetback(context, error.setback);
        return counted(role, { is: 'setback', setback, spent: soFar });
      }
      if (cancellationDetails()?.cancelRequested) return counted(role, { is: 'interrupted', spent: soFar });
      throw error;
    }
  });
}

/** For the worker's log and metrics. */
function counted<Outcome extends { is: string }>(role: Role, result: PassResult<Outcome>) {
  const outcome = result.is === 'ended' ? result.outcome.is : result.is;
  const { usage, ms } = result.spent;
  log.info('A pass has ended', { role, outcome, ms, ...usage });
  metricMeter.createCounter('handoff_passes').add(1, { role, outcome });
  const tokens = metricMeter.createCounter('handoff_tokens');
  tokens.add(usage.inputTokens, { direction: 'input' });
  tokens.add(usage.outputTokens, { direction: 'output' });
  return result;
}

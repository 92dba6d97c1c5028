// The local activity through which a workflow takes its events. workflows/inbox.ts says why there is one.
import { readFileSync } from 'node:fs';
import { hashOf } from '../home/hash.ts';
import type { LocalActivities } from '../loop/jobs/activities.ts';
import { MessageBody } from '../loop/schema/message.ts';
import { builtFile } from '../service/build.ts';

export const workflowBundle = { codePath: builtFile('workflows.bundle.js') };

/** Changes with the rules or the workflow, and with nothing else. */
export const workflowBuild = hashOf(readFileSync(workflowBundle.codePath, 'utf8'), 16);

export const takeEvents: LocalActivities['takeEvents'] = async (events, history) => ({
  events: events.map(({ id, message }) => ({ id, malformed: faultIn(message) })),
  now: Date.now(),
  history,
  build: workflowBuild,
});

function faultIn(message: unknown): string | undefined {
  if (message === undefined) return undefined;
  const issue = MessageBody.safeParse(message).error?.issues[0];
  return issue && `${issue.path.join('.')}: ${issue.message}`.slice(0, 300);
}

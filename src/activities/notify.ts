// Notifies the owner once on each channel. Only a crash between sending and recording it can cause a duplicate.

import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import { readDerived, writeJson } from '../home/files.ts';
import { withMutex } from '../home/mutex.ts';
import { loopPaths } from '../home/paths.ts';
import { textsOfTopic } from '../loop/doc-set/text-refs.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import { shortError } from '../loop/state/sizes.ts';
import { channelsIn } from '../notify/channels.ts';
import { notificationOf } from '../notify/message.ts';
import { runCommand, showOnDesktop } from '../notify/programs.ts';
import { postWebhook } from '../notify/webhook.ts';
import { ownerGit } from '../repo/git/run.ts';
import { readerOf } from '../repo/records/texts.ts';
import { openRepository, type Repository } from '../repo/repository.ts';
import { commandEnvironment } from '../sandbox/policy/environment.ts';
import { activity } from './runtime/activity.ts';
import { workerContext } from './runtime/worker-context.ts';

// The mutex makes a retry wait for an attempt that timed out and is still sending.
export const notify: Activities['notify'] = activity(
  (input) =>
    withMutex(`notify ${input.loop}`, async () => {
      const paths = loopPaths(input.loop);
      const repo = await openRepository(input.loop);
      const asked = input.questions.flatMap(({ topic }) => textsOfTopic(topic));
      const whyStalled = input.stalled?.is === 'model' ? input.stalled.detail : null;
      const read = await readerOf(repo, [...asked, whyStalled]);
      const notification = notificationOf(input, read);
      if (!notification) return { error: null };

      const environment = await workerContext().environment(input.loop);
      const { desktop, webhook, command, variables } = channelsIn(environment);
      const signal = Context.current().cancellationSignal;
      const env = { ...commandEnvironment(environment), ...variables };
      const place = { cwd: (await isOwnersOwn(repo)) ? repo.checkout : paths.root, env, signal };

      async function once(channel: string, send: () => Promise<string | null>) {
        const mark = join(paths.root, `notified-${channel}.json`);
        if ((await readDerived<number>(mark)) === input.at) return null;
        const why = await send();
        if (why === null) await writeJson(mark, input.at);
        return why && `notify.${channel} failed: ${why}`;
      }
      const failures = await Promise.all([
        desktop && once('desktop', () => showOnDesktop(notification, place)),
        webhook && once('webhook', () => postWebhook(webhook, notification, environment, signal)),
        command && once('command', () => runCommand(command, notification, place)),
      ]);
      return { error: shortError(failures.filter(Boolean).join('; ')) || null };
    }),
  // The owner must also hear of a remote that cannot be reached.
  { bestEffort: true },
);

/** The command runs outside the sandbox, so "./notify.sh" must not find a file that an agent may have written. */
async function isOwnersOwn({ checkout }: Repository): Promise<boolean> {
  const head = await ownerGit(checkout, ['symbolic-ref', '--quiet', 'HEAD']).catch(() => null);
  return head !== null && !head.text.startsWith('refs/heads/handoff/');
}

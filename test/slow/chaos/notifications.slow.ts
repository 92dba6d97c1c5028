import { startService } from '../../../src/service/control.ts';
import { asks, eventually, expect, test, waitsFor } from '../../harness/index.ts';
import { serveWebhook } from '../../harness/webhook.ts';

test('a crash in mid-notification repeats no webhook call, and an idle service stays up for the reminder', async ({
  project,
}) => {
  const service = project.ownService();
  project.env('HANDOFF_IDLE_SECONDS', '2');
  const { posts, url } = await serveWebhook();
  const command = project.shell(`sleep 1; ${waitsFor('crash')}`);
  await project.start(
    { A: asks('How?') },
    { settings: { notify: { webhook: url, command, gather: '50ms', remind: '25s' } } },
  );
  await project.untilAwaited('crash');
  await eventually(() => expect(posts).toHaveLength(1));
  await service.kill();
  project.cue('crash');
  await startService();

  await eventually(() => expect(posts.at(-1).reminder).toBe(true));
  await eventually(async () => expect((await service.status()).running).toBe(false));
  expect(posts.map(({ title }) => title)).toEqual([
    'Loop story has a question',
    'Reminder: loop story has a question',
  ]);
});

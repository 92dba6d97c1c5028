import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../../src/service/connection.ts';
import { temporaryFolder, writeFiles } from '../harness/git.ts';
import { asks, eventually, expect, passes, steps, test, writes } from '../harness/index.ts';
import { serveWebhook } from '../harness/webhook.ts';

test('each channel gets a question, one reminder and the delivery; the URL stays private', async ({
  project,
}) => {
  const { posts, url } = await serveWebhook(429);
  const out = temporaryFolder();
  const desktop = { executable: `#!/bin/sh\necho "$@" >> ${out}/desktop` };
  writeFiles(out, { 'notify-send': desktop, osascript: desktop });
  project.env('PATH', `${out}:${process.env.PATH}`);
  project.env('OUT', out);
  const command = 'cat >> "$OUT/told"; echo "$HANDOFF_EVENT" >> "$OUT/events"; exit 3';
  const notify = { webhook: url, desktop: true, command, gather: '50ms', remind: '1500ms' };
  const question = `@everyone <!channel> [a](b) $(touch ${out}/ran) \`touch ${out}/ran\`?`;
  const loop = await project.start(
    { A: passes(asks(question), steps('env > env.txt', writes('a.txt'))) },
    { settings: { notify } },
  );
  await eventually(() => expect(posts).toHaveLength(2));
  await loop.answer('A', 'Yes.');
  const status = await loop.until(({ phase, notifications }) => phase === 'delivered' && !notifications.due);

  expect(posts.map(({ title }) => title)).toEqual([
    'Loop story has a question',
    'Reminder: loop story has a question',
    'Loop story is delivered',
  ]);
  for (const text of [posts[0].text, posts[0].content]) expect(text).not.toMatch(/@everyone|<!channel>/);
  expect(posts[0].content).toContain('\\[a\\](b)');
  expect(readFileSync(join(out, 'events'), 'utf8')).toBe('question\nquestion\ndelivered\n');
  for (const file of ['told', 'desktop']) expect(readFileSync(join(out, file), 'utf8')).toContain('$(touch');
  expect(existsSync(join(out, 'ran'))).toBe(false);
  expect(status.notifications.trouble).toBe('notify.command failed: it exited with 3');

  await using service = await connect();
  const { events } = await service.client.workflow.getHandle(loop.id).fetchHistory();
  const history = JSON.stringify(events).replace(/(?<="data":")[^"]+/g, (data) =>
    Buffer.from(data, 'base64').toString(),
  );
  const objects = execFileSync('git', [
    '-C',
    loop.paths.repository,
    'cat-file',
    '--batch',
    '--batch-all-objects',
  ]).toString();
  for (const text of [history, objects]) {
    expect(text).toContain('Item A');
    expect(text).not.toMatch(/s3cret|\$OUT/);
  }
});

test('a webhook that would leak, or is not there, is refused at the start without being shown', async ({
  project,
}) => {
  const webhook = 'https://hooks.invalid/s3cret';
  const refusal = (notify) =>
    project.start({ A: 'true' }, { settings: { notify } }).catch(({ message }) => message);
  const refusals = [
    await refusal(webhook),
    await refusal({ webhookEnv: webhook }),
    await refusal({ webhookEnv: 'UNSET' }),
  ];
  project.commit({ 'handoff.yaml': `notify: { webhook: ${webhook} }` });
  refusals.push(await refusal({ webhook }));
  expect(refusals).toEqual(
    ['must be a map', 'not its value', 'this shell does not set', 'is committed'].map((words) =>
      expect.stringContaining(words),
    ),
  );
  expect(refusals.join()).not.toContain('s3cret');
});

// A loop as an earlier Handoff left it. If this fails, a stored format has changed: see docs/contributing.md.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { openMeter } from '../../src/agents/journal/ledger.ts';
import { loopLogs } from '../../src/client/monitoring/logs.ts';
import { listSchedules } from '../../src/client/schedule/schedules.ts';
import { storedEnvironment } from '../../src/home/loop-files.ts';
import { loopPaths } from '../../src/home/paths.ts';
import { NO_USAGE } from '../../src/loop/state/usage.ts';
import { openRepository } from '../../src/repo/repository.ts';
import { writeFiles } from '../harness/git.ts';
import { expect, test, writes } from '../harness/index.ts';
import { FIXTURES } from './fixtures.ts';

test('a stored loop is shown, restored and finished, and a newer format is refused', async ({ project }) => {
  project.git('fetch', '--quiet', '--update-head-ok', FIXTURES.branches, '+refs/heads/*:refs/heads/*');
  const files = JSON.parse(gunzipSync(readFileSync(FIXTURES.folder)).toString());
  const here = { checkout: project.root, key: join(project.root, '.git') };
  const identity = { ...JSON.parse(files['identity.json']), ...here };
  const paths = loopPaths(identity.id);
  writeFiles(paths.root, { ...files, 'identity.json': JSON.stringify(identity) });

  const { stdout } = await project.cli('status');
  expect(stdout).toContain('2 of 3 done');
  expect(stdout).toContain('handoff restore story');

  project.script('Q', writes('Q.txt'));
  project.script(null, `echo '{"items": []}' > "$HANDOFF_REPORT"`, 'audit');
  const loop = await project.restore();
  await loop.answer('Q', 'Teal');
  const { items, usage } = await loop.untilDelivered();
  expect(items.map(({ attempts }) => attempts)).toEqual([0, 1, 0]);
  expect(usage.inputTokens).toBeGreaterThan(0);
  expect(loop.landed()).toEqual(['A', 'B', 'Q']);
  expect(await listSchedules(loop)).toMatchObject([{ when: '00:00-24:00 (UTC)' }]);
  const logsOfQ = async () => {
    const logs = [];
    for await (const log of loopLogs(loop, { item: 'Q' })) logs.push(log);
    return JSON.stringify(logs);
  };
  expect(await logsOfQ()).toContain('Which colour?');

  await loop.stop();
  const journal = Object.keys(files).find((name) => name.endsWith('-work-Q/1.jsonl'));
  const readers = {
    'identity.json': loop.status,
    'status.json': loop.status,
    'timetable.json': () => listSchedules(loop),
    'environment.json': () => storedEnvironment(loop.id),
    'repository.git/origin.json': () => openRepository(loop.id),
    'ledger.jsonl': () => openMeter(loop.id, { budget: { usd: 1, tokens: 1 }, spent: NO_USAGE }),
    [journal]: logsOfQ,
  };
  for (const [name, read] of Object.entries(readers)) {
    const text = readFileSync(join(paths.root, name), 'utf8');
    writeFiles(paths.root, { [name]: text.replace(/"version":\d+/, '"version":99') });
    await expect(read(), name).rejects.toThrow(`${name} has format 99, from a newer Handoff`);
    writeFiles(paths.root, { [name]: text });
  }
});

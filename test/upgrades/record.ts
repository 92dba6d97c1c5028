// Records what today's Handoff stores, for later versions to open: a loop that waits on a question.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { scheduleLoop } from '../../src/client/schedule/schedules.ts';
import type { Reply, ScriptRequest } from '../../src/demo/scripted-model.ts';
import { expect, test } from '../harness/index.ts';
import { FIXTURES } from './fixtures.ts';

const call = (name: string, given: object): Reply => ({ calls: [{ name, arguments: given }] });
const items = ['A', 'B', 'Q'].map((id) => ({ id, title: `Write ${id}`, kind: 'chore' }));

/** A meets a rate limit, B fails its gate once, and Q asks. */
function scriptedModel() {
  let limited = false;
  return ({ tools, brief, turn }: ScriptRequest): Reply => {
    if (tools.includes('plan')) return call('plan', { report: 'Nothing is written yet.', items });
    if (tools.includes('review')) return call('review', { approve: true });
    if (tools.includes('gaps')) return call('gaps', { items: [] });
    if (!tools.includes('ask')) return { text: 'Take the broken file out.' };
    const item = /^## Item (\w+):/m.exec(brief)?.[1];
    if (item === 'A' && !limited) {
      limited = true;
      return { status: 429, headers: { 'retry-after': '1' }, body: {} };
    }
    if (item === 'Q' && !brief.includes('Teal')) return call('ask', { question: 'Which colour?' });
    const gate = item === 'B' && !brief.includes('did not land') ? 'touch broken' : 'rm -f broken';
    return turn === 0
      ? call('run', { command: `${gate}; echo ${item} > ${item}.txt` })
      : call('stop', { summary: 'Done' });
  };
}

/** Leaves out workspaces, caches and the repository, which `restore` rebuilds, and the private environment variables. */
function filesOf(root: string): Record<string, string> {
  const names = readdirSync(root, { recursive: true, encoding: 'utf8' })
    .filter((name) => /^(identity|status|timetable|ledger|passes)\b/.test(name))
    .filter((name) => statSync(join(root, name)).isFile());
  return Object.fromEntries(names.sort().map((name) => [name, readFileSync(join(root, name), 'utf8')]));
}

test('record the fixtures', async ({ project }) => {
  mkdirSync(dirname(FIXTURES.folder), { recursive: true });
  await project.model(scriptedModel());
  const settings = { review: true, parallel: 3 };
  const loop = await project.discover('Write three files', { settings, takeDefaults: false });
  await loop.untilSignoff();
  await loop.approve('S1');
  await loop.untilAtRest();
  await scheduleLoop(loop, { hours: '00:00-24:00', zone: 'UTC' });
  await loop.untilAtRest();
  expect(await loop.states()).toEqual({ A: 'done', B: 'done', Q: 'parked' });
  project.git('bundle', 'create', FIXTURES.branches, 'main', loop.branch, loop.docsBranch);
  writeFileSync(FIXTURES.folder, gzipSync(JSON.stringify(filesOf(loop.paths.root))));
});

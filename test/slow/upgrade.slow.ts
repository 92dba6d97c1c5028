// Today's build takes over loops that the last release really wrote. Each scenario uses the release's command up to
// `loop.upgrade()`, and today's after it. `upgrade` and `delivers` check that nothing was lost.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { clockIn } from '../chaos/clock.ts';
import { temporaryFolder } from '../harness/git.ts';
import {
  asks,
  breaks,
  deletes,
  expect,
  passes,
  reports,
  steps,
  test,
  waitsFor,
  writes,
} from '../harness/index.ts';
import { makeProject } from '../harness/project.ts';
import { externalServer, makePool } from '../pool/pool.ts';
import { buildRelease } from '../upgrades/release.ts';
import { handoff, runUpgrade, type Scenario, TODAY } from '../upgrades/scenarios.ts';

const CHINESE = '用青色，不要用"红色"。\n第二行也要保留。';
const TURKISH = 'Şimdilik İstanbul’daki sunucuyu kullan 🌉';
const ARABIC = 'استخدم المسافات، لا علامات الجدولة';
/** Long enough for the release's service to have been stopped when a timer fires. */
const TIMER_SECONDS = 60;

const plan = (id: string, questions: object[] = []) =>
  reports({ report: 'Nothing yet.', questions, items: [{ id, title: `Item ${id}`, kind: 'chore' }] });
const call = (name: string, given: object) => ({ calls: [{ name, arguments: given }] });
const waitsOn = (reason: string) => (status) => status.waiting?.reason === reason;
const isDelivered = ({ phase }) => phase === 'delivered';

/** Runs `script` and hangs, until the test cues `name`. A later run skips both. */
const hangsUnlessCued = (name: string, script = ':') =>
  `if [ ! -e "$BACKSTAGE/cues/${name}" ]; then ${script}; ${waitsFor(`${name}-hangs`)}; fi`;

/** Starts a loop whose only pass has written old.txt and hangs. Once `id` is cued, a pass writes only new.txt. */
async function startUnfinishedPass(loop, project, id: string) {
  const does = steps(hangsUnlessCued(id, writes('old.txt')), writes('new.txt'));
  await loop.start('--yes', '--from', project.plan({ [id]: does }));
  await loop.until(({ passes }) => passes.some(({ item }) => item === id));
  await project.untilAwaited(`${id}-hangs`);
}

async function expectPassFinished(loop, id: string) {
  await loop.delivers(id);
  expect(loop.files()).toEqual(['README.md', 'new.txt', 'old.txt']);
}

const parked: Scenario = async (loop, project) => {
  project.configure({ protect: ['LICENSE'] });
  const asksTwice = passes(
    asks('Which colour?'),
    breaks(),
    steps(deletes('broken'), writes('draft.txt'), asks('Which server?')),
    writes('q.txt'),
  );
  const items = {
    L1: writes('LICENSE', 'first\n'),
    C: { kind: 'change' as const, check: 'test -e c.txt', does: writes('c.txt') },
    Q: asksTwice,
    L2: { after: ['Q'], does: writes('LICENSE', 'second\n') },
  };
  await loop.start('--yes', '--from', project.plan(items));
  await loop.answer('L1', '--approve', '--always');
  await loop.answer('Q', CHINESE);
  const before = await loop.until(({ waiting, questions }) => waiting && questions.at(-1).answer === null);
  expect(before.items.map(({ state, attempts }) => `${state} ${attempts}`)).toEqual([
    'done 0',
    'done 0',
    'parked 1',
    'open 0',
  ]);

  const after = await loop.upgrade();
  expect(after).toMatchObject({ waiting: { reason: 'owner' }, usage: before.usage, items: before.items });
  await loop.answer('Q', TURKISH);
  const review = await loop.delivers('L1', 'C', 'Q', 'L2');
  for (const words of [...CHINESE.split('\n'), TURKISH]) expect(project.briefs('Q').at(-1)).toContain(words);
  expect(review.status.questions.map(({ answer }) => answer)).toEqual(
    expect.arrayContaining([CHINESE, TURKISH]),
  );
  expect(loop.files()).toEqual(['LICENSE', 'README.md', 'c.txt', 'draft.txt', 'q.txt']);
  // L2 used the standing sign-off, and asked nothing.
  const used = { signoffsUsed: [{ rule: 'protected', path: 'LICENSE' }] };
  expect(review.items.filter(({ id }) => id.startsWith('L'))).toMatchObject([used, used]);
};

const commandInMidPass: Scenario = async (loop, project) => {
  await startUnfinishedPass(loop, project, 'M');
  await loop.upgrade({ justBefore: async () => project.cue('M') });
  await expectPassFinished(loop, 'M');
};

const builtinInMidPass: Scenario = async (loop, project) => {
  let upgrading = false;
  const requests = await project.model(({ brief, turn, body }) => {
    if (!brief.includes('## Item')) return { text: 'Ready.' };
    const write = (path: string) => call('write', { path, content: 'text\n' });
    if (!upgrading) return turn === 0 ? write('old.txt') : new Promise(() => {});
    return JSON.stringify(body).includes('new.txt') ? call('stop', { summary: 'Done' }) : write('new.txt');
  });
  await loop.start('--yes', '--from', project.plan({ B: {} }));
  await loop.until(() => requests.some(({ turn }) => turn === 1));

  await loop.upgrade({
    async justBefore() {
      upgrading = true;
    },
  });
  await expectPassFinished(loop, 'B');
};

const inMergeQueue: Scenario = async (loop, project) => {
  const gate = `if [ -e g.txt ]; then ${hangsUnlessCued('gate')}; fi`;
  project.configure({ gates: { test: project.shell(gate) } });
  await loop.start('--yes', '--from', project.plan({ G: passes(writes('g.txt'), ':') }));
  await loop.until(({ items }) => items[0]?.step === 'gates');
  await project.untilAwaited('gate-hangs');

  await loop.upgrade({ justBefore: async () => project.cue('gate') });
  await loop.delivers('G');
  expect(loop.files()).toEqual(['README.md', 'g.txt']);
};

const inSignoff: Scenario = async (loop, project) => {
  const decisions = ['Tabs or spaces?', 'Which server?'].map((text) => ({
    text,
    options: ['first', 'second'],
    recommended: 'first',
  }));
  project.script(null, plan('S', decisions), 'discovery');
  project.script(null, reports({ items: [] }), 'audit');
  project.script('S', writes('s.txt'));
  await loop.start('Tell a story');
  const before = await loop.until(({ phase }) => phase === 'signoff');
  const [first, second] = before.questions.filter(({ topic }) => topic === 'decision');
  await loop.run('answer', first.id, ARABIC);

  const after = await loop.upgrade();
  expect(after).toMatchObject({ phase: 'signoff', armed: false, round: { plan: before.round.plan } });
  expect(project.briefs(null, 'discovery')).toHaveLength(1);
  await loop.run('answer', second.id, '--option', 'first');
  // The words given before the upgrade call for a revised plan.
  await loop.until(() => project.briefs(null, 'discovery')[1]);
  const { questions } = await loop.until(({ phase }) => phase === 'signoff');
  expect(project.briefs(null, 'discovery')[1]).toContain(ARABIC);
  await loop.run('answer', questions.find(({ answer }) => answer === null).id, '--approve');
  await loop.delivers('S');
  expect(project.briefs('S')[0]).toContain(ARABIC);
};

async function deliver(loop, project, id: string) {
  const item = { kind: 'change', check: `test -e ${id}.txt`, does: writes(`${id}.txt`) };
  await loop.start('--yes', '--from', project.plan({ [id]: item }));
  return loop.until(isDelivered);
}

const accepted: Scenario = async (loop, project) => {
  const { tip } = await deliver(loop, project, 'A');
  expect(await loop.upgrade()).toMatchObject({ phase: 'delivered', tip, freshCheckoutGreen: true });
  await loop.delivers('A');
  await loop.run('accept', '--yes');
  expect((await loop.json('status')).phase).toBe('accepted');
  expect(project.git('rev-parse', 'main')).toBe(tip);
};

function scriptMoreWork(project) {
  project.script(null, plan('N'), 'discovery');
  project.script(null, reports({ items: [] }), 'audit');
  project.script('N', writes('n.txt'));
}

const extended: Scenario = async (loop, project) => {
  await deliver(loop, project, 'E');
  await loop.upgrade();
  scriptMoreWork(project);
  await loop.run('extend', 'Add N', '--yes', '--detach');
  await loop.until(({ items }) => items.length === 2);
  await loop.delivers('E', 'N');
};

/** The owner interrupts a pass with `command`, and resumes the loop after the upgrade. */
const interruptedBy =
  (command: 'stop' | 'pause'): Scenario =>
  async (loop, project) => {
    await startUnfinishedPass(loop, project, command);
    await loop.run(command);
    const { phase, waiting } = await loop.until(({ passLog }) => passLog.length > 0);
    project.cue(command);

    const after = await loop.upgrade({ ended: command === 'stop' });
    expect([after.phase, after.waiting?.reason]).toEqual([phase, waiting?.reason]);
    await loop.run('resume');
    await expectPassFinished(loop, command);
  };

const lapsedLogin: Scenario = async (loop, project) => {
  let lapsed = true;
  await project.model(({ brief, turn }) => {
    if (!brief.includes('## Item')) return { text: 'Ready.' };
    if (lapsed && turn > 0) return { status: 401, body: { error: { code: 'invalid_api_key' } } };
    if (turn > 1) return call('stop', { summary: 'Done' });
    return call('write', { path: lapsed ? 'old.txt' : 'new.txt', content: 'text\n' });
  });
  await loop.start('--yes', '--from', project.plan({ K: {} }));
  const { waiting } = await loop.until(waitsOn('owner'));

  expect((await loop.upgrade()).waiting).toEqual(waiting);
  lapsed = false;
  await loop.run('resume');
  await expectPassFinished(loop, 'K');
};

const setHours = (loop, opensInSeconds: number) =>
  loop.run(
    'schedule',
    '--hours',
    `${clockIn('UTC', opensInSeconds)}-${clockIn('UTC', 36_000)}`,
    '--zone',
    'UTC',
  );

async function startOutsideHours(loop, project) {
  await startUnfinishedPass(loop, project, 'H');
  await setHours(loop, 7200);
  await loop.until((status) => waitsOn('schedule')(status) && status.passLog.length > 0);
  project.cue('H');
}

const hoursStayClosed: Scenario = async (loop, project) => {
  await startOutsideHours(loop, project);
  const [{ waiting }, schedules] = [await loop.json('status'), await loop.json('schedule')];

  expect((await loop.upgrade()).waiting).toMatchObject({ reason: 'schedule', until: waiting.until });
  expect(await loop.json('schedule')).toEqual(schedules);
  await loop.run('schedule', '--clear');
  await expectPassFinished(loop, 'H');
};

const hoursOpen: Scenario = async (loop, project) => {
  await startOutsideHours(loop, project);
  await loop.upgrade({ justBefore: () => setHours(loop, TIMER_SECONDS) });
  await expectPassFinished(loop, 'H');
};

const timedResume: Scenario = async (loop, project) => {
  await startUnfinishedPass(loop, project, 'T');
  await loop.run('pause');
  await loop.until(({ passLog }) => passLog.length > 0);
  project.cue('T');

  await loop.upgrade({ justBefore: () => loop.run('schedule', '--resume', `${TIMER_SECONDS}s`) });
  await expectPassFinished(loop, 'T');
};

const recurring: Scenario = async (loop, project) => {
  await deliver(loop, project, 'R');
  scriptMoreWork(project);
  const daily = () =>
    loop.run('schedule', '--every', `day ${clockIn('UTC', TIMER_SECONDS)}`, '--zone', 'UTC');
  await loop.upgrade({ justBefore: daily });

  const started = async () => /^Started (\S+)\.$/.exec((await loop.json('schedule'))[0].last?.outcome)?.[1];
  await expect.poll(started, { timeout: 3 * TIMER_SECONDS * 1000, interval: 2000 }).toBeDefined();
  const next = await loop.until(isDelivered, await started());
  expect(next.items).toMatchObject([{ id: 'N', state: 'done' }]);
  expect(next.restarted).toBeFalsy();
  await loop.delivers('R');
};

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'handoff-release-')));
let release: string;
beforeAll(async () => {
  release = await buildRelease(folder);
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test("replacing the service takes over the release's loops", async ({ project }) => {
  project.ownService();
  await runUpgrade({
    release,
    project: makeProject,
    replace: () => handoff(TODAY, project.root, 'service', 'start'),
    scenarios: {
      parked,
      'command-in-mid-pass': commandInMidPass,
      'builtin-in-mid-pass': builtinInMidPass,
      'in-merge-queue': inMergeQueue,
      'in-signoff': inSignoff,
      accepted,
      extended,
      stopped: interruptedBy('stop'),
      paused: interruptedBy('pause'),
      'lapsed-login': lapsedLogin,
      'hours-stay-closed': hoursStayClosed,
      'hours-open': hoursOpen,
      'timed-resume': timedResume,
      recurring,
    },
  });
});

test("the release's unsigned loops and schedules on an external server are taken over", async ({
  project,
}) => {
  project.ownService();
  project.env('TEMPORAL_ADDRESS', (await externalServer()).address);
  await runUpgrade({
    release,
    project: makeProject,
    replace: () => handoff(TODAY, project.root, 'service', 'start'),
    scenarios: { parked, 'hours-open': hoursOpen, 'timed-resume': timedResume, recurring },
  });
});

test("a pool's new worker takes over the release's loops", async ({ project }) => {
  const pool = await makePool(project);
  const [settings, workerFolder] = [{ passes: 4 }, temporaryFolder()];
  const old = await pool.addWorker(settings, {}, workerFolder, release);
  await runUpgrade({
    release,
    project: () => project,
    async replace() {
      old.signal('SIGTERM');
      await old.ended();
      await pool.addWorker(settings, {}, workerFolder, TODAY);
    },
    scenarios: {
      parked,
      'in-mid-pass': commandInMidPass,
      'in-signoff': inSignoff,
      paused: interruptedBy('pause'),
      'timed-resume': timedResume,
    },
  });
});

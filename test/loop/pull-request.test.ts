import { expect, test } from 'vitest';
import { render } from '../../src/cli/terminal/render.ts';
import { nextDeadline } from '../../src/loop/jobs/advance.ts';
import { afterJob } from '../../src/loop/jobs/results.ts';
import { stallOf } from '../../src/loop/owner/waiting.ts';
import { allJobsOf } from '../../src/loop/state/jobs.ts';
import { pollDelay } from '../../src/loop/state/pull-request.ts';
import { nextSteps } from '../../src/views/next-steps.ts';
import { Simulation } from './simulation.ts';

function follow(sim, { maxRounds = 10, number = 1 } = {}) {
  const url = `https://github.com/acme/app/pull/${number}`;
  expect(sim.say({ is: 'follow', url, remote: 'origin', head: sim.loop.tip, maxRounds })).toBeNull();
  return sim;
}

const following = (options = {}, settings = {}) =>
  follow(Simulation.running({ A: {} }, settings).finishAll(), options);
const jobs = (sim) => allJobsOf(sim.loop).map(({ is }) => is);
const finds = (sim, ...work) => sim.finish('poll', { is: 'read', work, resolved: [], ignored: [] });
const pushes = (sim) => sim.finish('push', { is: 'moved', head: sim.loop.tip, isNew: false });
const ends = (sim, state) => sim.finish('poll', { is: 'ended', state, head: sim.loop.pullRequest.head });
const redCheck = (sim, key) => ({ is: 'checks', detail: sim.store('log'), answers: [{ key, thread: null }] });

function followUp(sim, more = {}) {
  const [item] = sim.summaries({ 'revise-1': more });
  return { item, of: null, comments: sim.store([]) };
}

function comments(sim, ...threads) {
  const answers = threads.map((thread, index) => ({ key: `line ${index}`, thread }));
  return { is: 'comments', followUp: followUp(sim, { gates: { test: 'true' } }), answers };
}

/** Posts every reply that is due, and gives the item and the thread of each. */
function replies(sim) {
  const posted = [];
  while (jobs(sim).includes('reply')) {
    const { key, item, thread } = sim.inputOf('reply');
    posted.push([item, thread]);
    sim.finish('reply', { is: 'replied', key });
  }
  return posted;
}

test('a round is verified, then pushed, then answered once on each thread', () => {
  const sim = following();
  finds(sim, redCheck(sim, 'check'), comments(sim, 7, 7, 8));
  expect(sim.item('revise-1')).toMatchObject({ origin: { isWish: true } });
  expect([sim.item('revise-1').gates, sim.inputOf('poll').takesWork]).toEqual([{}, false]);
  sim.lands('repair-1').lands('revise-1');
  expect(jobs(sim)).toEqual(['delivery', 'poll']);
  expect(jobs(sim.finish('delivery'))).toEqual(['push']);
  expect(replies(pushes(sim))).toEqual([
    ['repair-1', null],
    ['revise-1', 7],
    ['revise-1', 8],
  ]);
  expect(sim.inputOf('poll').takesWork).toBe(true);
  expect(sim.stored.pullRequest.taken).toEqual(['check', 'line 0', 'line 1', 'line 2']);
});

test('a comment that needs no change is answered without a push', () => {
  const sim = following();
  finds(sim, comments(sim, 7)).finish('work revise-1').finish('verify revise-1', { isEmpty: true });
  expect(sim.inputOf('reply').stage).toEqual({ is: 'done', commit: null });
});

test('a parked item holds up no other reply', () => {
  const sim = following();
  finds(sim, redCheck(sim, 'check'), comments(sim, 7)).asks('repair-1').lands('revise-1');
  expect(replies(pushes(sim))).toEqual([['revise-1', 7]]);
});

test('rounds are bounded until the owner allows more, and a merge is still noticed', () => {
  const sim = following({ maxRounds: 1 });
  replies(pushes(finds(sim, redCheck(sim, 'first')).finishAll()));
  finds(sim, redCheck(sim, 'second'));
  expect(sim.states).toEqual({ A: 'done', 'repair-1': 'done' });
  expect(stallOf(sim.loop, sim.now).text).toMatch(/rounds are spent[^-]*$/);
  expect(nextSteps(sim.status).map((row) => render(row, null))[1]).toContain(
    'handoff accept test --pr --follow',
  );
  expect(sim.inputOf('poll').takesWork).toBe(false);
  expect(follow(sim).inputOf('poll')).toMatchObject({ takesWork: true, taken: ['first'] });
  expect(ends(sim, 'merged').status.phase).toBe('accepted');
  expect(jobs(sim)).toEqual([]);
});

test('a bot that answers every push with a commit cannot keep the loop going', () => {
  const sim = following({ maxRounds: 1 });
  const mends = (id) =>
    sim
      .finish('poll', { is: 'moved', head: sim.commitOn(sim.loop.tip), isNew: true })
      .finish(`build ${id}`)
      .finishAll();
  pushes(mends('merge-1'));
  expect(jobs(mends('merge-2'))).toEqual(['poll']);
  expect(sim.status.pullRequest).toMatchObject({ rounds: 1, trouble: expect.stringMatching(/spent/) });
});

test('a spent budget starts no pass for the pull request', () => {
  const sim = following({}, { budget: { passes: 1 } });
  expect(jobs(finds(sim, comments(sim, 7)))).toEqual(['poll']);
  expect(sim.status.waiting.reason).toBe('budget');
});

test.each([
  ['merged', 'accepted'],
  ['closed', 'delivered'],
])('once it is %s, what it asked for is dropped', (state, phase) => {
  const sim = following();
  ends(finds(sim, comments(sim, 7)), state);
  expect(sim.states['revise-1']).toBe('dropped');
  expect(sim.status.phase).toBe(phase);
  expect(jobs(sim)).toEqual([]);
});

test("a merge does not accept the owner's work that it lacks", () => {
  const sim = following();
  sim.say({ is: 'revise', followUp: followUp(sim) });
  expect(ends(sim, 'merged').finishAll().status.phase).toBe('delivered');
  expect(sim.states['revise-1']).toBe('done');
});

test('news of an earlier pull request does not end the one that replaced it', () => {
  const sim = following();
  const [poll] = allJobsOf(sim.loop);
  follow(sim, { number: 2 });
  const outcome = { is: 'ended', state: 'closed', head: sim.loop.tip };
  expect(afterJob(sim.loop, poll, { is: 'ended', outcome }, 0).pullRequest.state).toBe('open');
});

test('idle polls and errors back off, and a rate limit is waited out', () => {
  expect([1, 2, 1000].map((polls) => pollDelay(polls))).toEqual([30_000, 45_000, 600_000]);
  const sim = following();
  sim.finish('poll', { is: 'limited', error: 'Limited.', until: 5000 });
  expect([jobs(sim.wait(4999)), jobs(sim.wait(1))]).toEqual([[], ['poll']]);
  for (const ms of [60_000, 120_000, 240_000]) {
    expect(stallOf(sim.loop, sim.now)).toBeUndefined();
    sim.end('poll', { is: 'error', error: 'Bad credentials' });
    expect(nextDeadline(sim.loop)).toBe(sim.now + ms);
    sim.wait(ms);
  }
  expect(stallOf(sim.loop, sim.now).text).toMatch(/Bad credentials/);
});

test('a pause suspends following, and a stop ends the permission', () => {
  const sim = following();
  sim.say({ is: 'pause' });
  expect(jobs(sim)).toEqual([]);
  sim.say({ is: 'resume' });
  expect(jobs(sim)).toEqual(['poll']);
  sim.say({ is: 'stop' });
  sim.say({ is: 'resume' });
  expect([jobs(sim), sim.status.pullRequest.state]).toEqual([[], 'left']);
});

import { existsSync, readFileSync } from 'node:fs';
import { syncLoop } from '../../src/client/delivery/owner-commits.ts';
import { recordedLoop } from '../../src/repo/records/state.ts';
import { openRepository } from '../../src/repo/repository.ts';
import { connect } from '../../src/service/connection.ts';
import { asks, eventually, expect, passes, steps, test, waitsFor, writes } from '../harness/index.ts';

test('a loop outlives its service, and then its database', async ({ project }) => {
  const service = project.ownService();
  const loop = await project.start({
    A: writes('a.txt'),
    B: passes(asks('Which database?'), steps(waitsFor('restored'), writes('b.txt'))),
  });
  await loop.untilWaiting();
  await expect(project.restore()).rejects.toThrow('is running, so there is nothing to restore');

  // The answer gets as far as the server, and then everything dies.
  process.kill((await service.status()).pids.worker, 'SIGSTOP');
  const answering = loop.answer('B', 'SQLite');
  await eventually(async () => {
    await using connection = await connect();
    const { events } = await connection.client.workflow.getHandle(loop.id).fetchHistory();
    expect(events.map((event) => event.workflowExecutionSignaledEventAttributes?.signalName)).toContain(
      'answer',
    );
  });
  await service.kill();
  expect((await answering).needsRestore).toBe(false);

  await service.deleteDatabase();
  expect(await loop.status()).toMatchObject({ serviceRunning: false, needsRestore: true });
  await expect(loop.pause()).rejects.toThrow('handoff restore story');
  await expect(loop.untilDelivered()).rejects.toThrow('handoff restore story');

  expect((await project.restore()).id).toBe(loop.id);
  project.cue('restored');
  expect((await loop.untilDelivered()).needsRestore).toBe(false);
  expect(loop.landed()).toEqual(['A', 'B']);
  expect(project.briefs('A')).toHaveLength(1);
  expect(project.briefs('B').at(-1)).toContain('SQLite');
});

test("a clone goes on from the two branches, and tells the loop's commits from the owner's", async ({
  project,
}) => {
  const loop = await project.start({
    A: passes(asks('Shall I?'), writes('a.txt')),
    B: { after: ['A'], does: passes(asks('Which database?'), writes('b.txt')) },
  });
  await loop.untilWaiting();
  await loop.pause();
  await loop.answer('A', 'Go on');
  const docsBeforeA = project.git('rev-parse', loop.docsBranch);
  await loop.resume();
  await loop.untilItem('B', 'parked');
  await loop.stop();
  project.git('switch', '--quiet', loop.branch);
  project.commit({ 'mine.txt': 'Mine\n' }, 'Mine\n\nHandoff-Loop: other\nHandoff-Item: B');
  project.git('switch', '--quiet', 'main');

  const clone = project.clone();
  // The doc branch lags behind the code, and does not know that A has landed.
  clone.git('update-ref', `refs/remotes/origin/${loop.docsBranch}`, docsBeforeA);
  await expect(clone.loop('story')).rejects.toThrow('handoff restore story');
  await expect(clone.restore('stroy')).rejects.toThrow('Did you mean "story"?');
  const copy = await clone.restore();
  expect(await copy.states()).toEqual({ A: 'done', B: 'open' });

  await copy.resume();
  await copy.untilDelivered();
  expect(copy.files()).toEqual(['README.md', 'a.txt', 'b.txt', 'mine.txt']);
  expect(project.briefs('A')).toHaveLength(2);
});

test("removing ends the passes, and spares a checked-out branch and the owner's commits", async ({
  project,
}) => {
  const loop = await project.start({ A: steps('echo $$ > "$BACKSTAGE/pid"', waitsFor('never')) });
  await Promise.all([project.untilAwaited('never'), loop.untilItem('A', 'working')]);
  await expect(project.clone().restore()).rejects.toThrow(`is running in ${project.root}`);
  project.git('switch', '--quiet', loop.branch);
  project.commit({ 'mine.txt': 'Mine\n' });
  await expect(loop.remove({ force: true })).rejects.toThrow(`is checked out in ${project.root}`);
  project.git('switch', '--quiet', 'main');
  await expect(loop.remove()).rejects.toThrow('has a commit of your own');
  expect((await loop.status()).phase).toBe('running');

  project.git('branch', 'kept', loop.branch);
  await Promise.all([loop.remove(), loop.remove()]);
  expect(() => process.kill(Number(readFileSync(`${project.backstage}/pid`, 'utf8')), 0)).toThrow('ESRCH');
  expect(existsSync(loop.paths.root)).toBe(false);
  expect(project.git('branch', '--format=%(refname:short)')).toBe('kept\nmain');
  await expect(loop.status()).rejects.toThrow('has been removed');
});

test('a clone takes no grant from the branches', async ({ project }) => {
  const loop = await project.start({
    A: passes(asks('May I?', { grant: { paths: ['data'] } }), asks('Which database?')),
  });
  await loop.untilWaiting();
  await loop.pause();
  await loop.approve('A');
  await loop.stop();
  const grantsOf = async ({ id }) => (await recordedLoop(await openRepository(id))).grants;
  await expect.poll(() => grantsOf(loop), { timeout: 60_000 }).toMatchObject({ paths: ['data'] });

  const copy = await project.clone().restore();
  await expect.poll(() => grantsOf(copy), { timeout: 60_000 }).toEqual({});
});

test("removing spares a merge that the owner made, and takes the loop's own", async ({ project }) => {
  const loop = await project.start({ A: writes('a.txt') });
  await loop.untilDelivered();
  project.commit({ 'first.txt': 'First\n' });
  await syncLoop(loop.ref);
  await loop.until(({ phase, merges }) => phase === 'delivered' && merges[0]?.state === 'done');
  project.commit({ 'second.txt': 'Second\n' });
  project.git('switch', '--quiet', loop.branch);
  project.git('merge', '--quiet', '--no-edit', 'main');
  project.git('switch', '--quiet', 'main');
  await expect(loop.remove()).rejects.toThrow('has a commit of your own');
});

import { expect, test } from 'vitest';
import { grow, ROOT, select } from '../../src/loop/items/search-tree.ts';
import { Loop } from '../../src/loop/schema/loop.ts';
import { Rehearsal } from './rehearsal.ts';

const treeOf = (...leaves) =>
  leaves.reduce((nodes, [parent, score]) => grow(nodes, { ...ROOT, parent, score }), [ROOT]);

test('a score is backed up to the root, and to no other branch', () => {
  const nodes = treeOf([0, 0.5], [0, 0.25], [1, 1]);
  expect(nodes.map(({ visits, total }) => [visits, total])).toEqual([
    [3, 1.75],
    [2, 1.5],
    [1, 0.25],
    [1, 1],
  ]);
});

test('UCT takes the better of two nodes, and the other once that has had its visits', () => {
  expect(select(treeOf([0, 0.3]), 2)).toBe(0);
  expect(select(treeOf([0, 0.3], [0, 0.6]), 2)).toBe(2);
  // 0.6 + √(ln 4 / 3) = 1.28, against 0.3 + √(ln 4) = 1.48.
  expect(select(treeOf([0, 0.3], [0, 0.6], [2, 0.6], [2, 0.6]), 2)).toBe(1);
  // 0.87 + 0.68, against 1.48.
  expect(select(treeOf([0, 0.3], [0, 0.8], [2, 0.85], [2, 0.95]), 2)).toBe(4);
});

const searching = (settings = {}) =>
  Rehearsal.running(
    { A: {} },
    { agent: { model: 'm' }, review: false, attempts: 1, search: { width: 2, attempts: 4 }, ...settings },
  );

/** An attempt whose gates are red. Gives its work. */
function attempt(play, name, passing) {
  const { work } = play.finish('work A').item('A').trail;
  if (play.running.includes('review A')) play.finish('review A');
  play.finish('verify A', { is: 'red', failure: { ...play.failure(name), passing }, inCompany: false });
  if (play.running.includes('reflect A'))
    play.finish('reflect A', { is: 'reflected', reflection: play.store(`on ${name}`) });
  // The whole search is in the state, which is all that a crash keeps.
  play.loop = Loop.parse(JSON.parse(JSON.stringify(play.loop)));
  return work;
}

const lessons = (play) => play.item('A').trail.failures.map(({ reflection }) => play.read(reflection));

test('a stuck item starts afresh, expands its best snapshot, and lands a winner that was verified', () => {
  const play = searching();
  attempt(play, 'stuck', 0.2);
  expect([play.item('A').trail.work, lessons(play)]).toEqual([undefined, ['on stuck']]);
  const better = attempt(play, 'better', 0.8);
  expect([play.item('A').trail.work, lessons(play)]).toEqual([better, ['on better']]);
  attempt(play, 'worse', 0.1);
  expect([play.item('A').trail.work, lessons(play)]).toEqual([better, ['on worse', 'on better']]);

  expect(play.finish('work A').running).toEqual(['verify A']);
  expect(play.finishAll().states).toEqual({ A: 'done' });
  expect(play.gated.has(play.loop.tip)).toBe(true);
});

test('a search that finds nothing parks the item with its best work, and a retry may search again', () => {
  const play = searching();
  const works = [0.2, 0.4, 0.9, 0.1, 0.3].map((passing, index) => attempt(play, `try ${index}`, passing));
  expect([play.states, play.item('A').trail.work]).toEqual([{ A: 'parked' }, works[2]]);
  expect(play.open[0].text).toContain('search of 4');
  play.answer('Q1', { choice: 'retry' });
  attempt(play, 'again', 0);
  expect(play.running).toEqual(['work A']);
});

test('what the reviewer refuses is still gated for its score, and never lands', () => {
  const play = searching({ review: true });
  attempt(play, 'stuck', 0.25);
  play.finish('work A').finish('review A', { is: 'changes', failure: play.failure('Untidy.') });
  expect(play.finish('verify A').running).toEqual(['reflect A']);
  expect(play.item('A').trail.search.nodes.map(({ score }) => score)).toEqual([0, 0.5, 2 / 3]);
  expect(play.finish('reflect A').finish('work A').running).toEqual(['review A']);
});

test('a search stays inside the budget of passes, and is off by default', () => {
  const play = searching({ budget: { passes: 2 } });
  attempt(play, 'one', 0);
  attempt(play, 'two', 0);
  expect([play.running, play.status.waiting.reason]).toEqual([[], 'budget']);

  const plain = searching({ search: undefined });
  attempt(plain, 'one', 0);
  expect(plain.states).toEqual({ A: 'parked' });
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { docFiles, loopFromDocs } from '../../src/loop/doc-set/files.ts';
import { textsOf } from '../../src/loop/doc-set/text-refs.ts';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { planFaults } from '../../src/loop/state/graph.ts';
import { COMMAND_AGENT, Rehearsal } from './rehearsal.ts';

const plans = fc
  .array(
    fc.record({
      after: fc.array(fc.nat(), { maxLength: 2 }),
      kind: fc.constantFrom('chore', 'change', 'study'),
    }),
    {
      minLength: 1,
      maxLength: 7,
    },
  )
  .map((items) =>
    Object.fromEntries(
      items.map(({ after, kind }, index) => [
        `I${index}`,
        { kind, after: index ? after.map((n) => `I${n % index}`) : [] },
      ]),
    ),
  );
const settings = fc.record({
  agent: fc.constantFrom(COMMAND_AGENT, { model: 'm' }, { model: 'm', strongerModel: 'l' }),
  parallel: fc.integer({ min: 1, max: 4 }),
  review: fc.boolean(),
  budget: fc.constant({ passes: 10_000 }),
});
const dice = fc.array(fc.tuple(fc.nat(99), fc.nat(99), fc.nat(99)), { minLength: 30, maxLength: 120 });

const pick = (list, roll) => list[roll % list.length];

function endJob(play, name, roll) {
  const [kind, id] = name.split(' ');
  const failure = play.failure(`failure ${roll % 2}`);
  const endings = {
    work: [
      { is: 'failed', failure, misfire: null },
      { is: 'failed', failure, misfire: 'broken' },
      { is: 'more', changed: roll % 2 === 0, failure },
      { is: 'ask', text: play.store('Which?'), options: [] },
      { wanting: play.wanting('tests', 'a.test.js') },
    ],
    review: [
      { is: 'changes', failure },
      { is: 'silent', failure },
    ],
    split: [
      { is: 'split', parts: kind === 'split' ? play.outlines({ [`${id}.1`]: {}, [`${id}.2`]: {} }) : [] },
    ],
    build: [{ is: 'conflict', failure }],
    verify: [
      { is: 'red', failure, inCompany: true },
      { is: 'red', failure, inCompany: false },
      { unproven: failure },
      { is: 'wanting', wanting: play.wanting('tests', 'b.test.js') },
    ],
    delivery: [{ is: 'red', detail: failure.detail }],
    steer: [{ is: 'proposed', change: NO_CHANGE, summary: null }],
  };
  const goesWell = roll < 55 && kind !== 'steer';
  play.finish(name, goesWell ? {} : pick(endings[kind] ?? [{}], roll));
}

function act(play, [what, which, how]) {
  const { id } = pick(play.loop.items, which);
  const question = pick(play.open, which);
  const pass = pick(
    play.running.filter((_, index) => 'pass' in play.jobs[index]),
    which,
  );
  if (what < 70 && play.running.length > 0) endJob(play, pick(play.running, which), how);
  else if (what < 73 && pass)
    play.setBack(pass, { is: pick(['limit', 'outage', 'owner'], how), waitMs: 1000 });
  else if (what < 85 && question) {
    play.answer(question.id, {
      words: 'So be it',
      choice: pick(question.options, how) ?? null,
      always: how > 80,
    });
  } else if (what < 88) play.say({ is: pick(['pause', 'stop'], how) });
  else if (what < 91) {
    const change = pick(
      [{ drop: [id] }, { retry: [id] }, { edit: play.outlines({ [id]: { title: 'Edited' } }) }],
      how,
    );
    play.say({ is: 'change', change: { ...NO_CHANGE, ...change } });
  } else if (what < 92) play.record(play.id());
  else if (what < 93) play.say({ is: 'steer', words: 'Be brief' });
  else if (what < 96) play.wait(1000);
  else play.say({ is: 'resume' });
}

function assertInvariants(play) {
  const { items, line, tip, terms } = play.loop;
  const history = [];
  for (let commit = tip; play.parents.has(commit); commit = play.parents.get(commit)) history.push(commit);
  const landed = items.flatMap(({ stage }) => stage.commit ?? []);
  expect(history.toSorted(), 'the tip holds one commit for each done item').toEqual(landed.toSorted());
  expect(
    history.filter((commit) => !play.gated.has(commit)),
    'commits that landed ungated',
  ).toEqual([]);

  const inStage = (is) =>
    items
      .filter(({ stage }) => stage.is === is)
      .map(({ id }) => id)
      .toSorted();
  expect(play.open.flatMap(({ item }) => item ?? []).toSorted()).toEqual(inStage('parked'));
  expect(line.map(({ item }) => item).toSorted()).toEqual(inStage('queued'));
  expect(play.jobs.filter(({ is }) => is === 'work').length).toBeLessThanOrEqual(terms.parallel);
  expect(planFaults(items)).toEqual([]);
  expect(items.filter(({ attempts }) => attempts < 0)).toEqual([]);

  const { phase, waiting } = play.status;
  if (phase === 'running') expect(play.running).not.toEqual([]);
  if (waiting?.reason === 'owner' && !play.loop.hold) expect(play.open).not.toEqual([]);
  if (phase === 'delivered') expect([...inStage('done'), ...inStage('dropped')]).toHaveLength(items.length);
}

function finishWithOwner(play) {
  play.say({ is: 'resume' });
  for (let turns = 0; play.status.phase !== 'delivered' && turns < 500; turns++) {
    if (play.running.length > 0) endJob(play, play.running[0], 0);
    else play.answer(play.open[0].id, { words: 'Go on', choice: play.open[0].options[0] ?? null });
  }
}

test('whatever happens, the invariants hold, and a willing owner gets a delivery', () => {
  const property = fc.property(plans, settings, dice, (items, given, rolls) => {
    const play = Rehearsal.running(items, given);
    for (const roll of rolls) {
      act(play, roll);
      assertInvariants(play);
    }
    finishWithOwner(play);
    assertInvariants(play);
    expect(play.status.phase).toBe('delivered');
  });
  fc.assert(property, { seed: 2027, numRuns: 150 });
});

test('a loop can be finished from its doc set, wherever it was cut off', () => {
  const property = fc.property(plans, settings, dice, (items, given, rolls) => {
    const play = Rehearsal.running(items, given);
    for (const roll of rolls) act(play, roll);
    const { questions, usage } = play.status;

    const kept = new Set(textsOf(play.loop));
    play.texts = new Map([...play.texts].filter(([ref]) => kept.has(ref)));
    play.loop = loopFromDocs(docFiles(play.loop, play.read));
    expect(play.status).toMatchObject({ questions, usage });
    finishWithOwner(play);
    assertInvariants(play);
    expect(play.status.phase).toBe('delivered');
  });
  fc.assert(property, { seed: 2027, numRuns: 100 });
});

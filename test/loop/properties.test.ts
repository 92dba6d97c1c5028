import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withNothingUnderWay } from '../../src/loop/doc-set/reconcile.ts';
import { textsOf } from '../../src/loop/doc-set/text-refs.ts';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { planFaults } from '../../src/loop/state/graph.ts';
import { applyPatch, diff } from '../../src/loop/state/patch.ts';
import { COMMAND_AGENT, Simulation } from './simulation.ts';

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
  fullGates: fc.constantFrom(undefined, { e2e: 'e2e' }),
  budget: fc.constant({ passes: 10_000 }),
});
const dice = fc.array(fc.tuple(fc.nat(99), fc.nat(99), fc.nat(99)), { minLength: 30, maxLength: 120 });

const pick = (list, roll) => list[roll % list.length];

function endJob(sim, name, roll) {
  const [kind, id] = name.split(' ');
  const failure = sim.failure(`failure ${roll % 2}`);
  const { detail, signature } = failure;
  const endings = {
    work: [
      { is: 'failed', failure, launchError: null },
      { is: 'failed', failure, launchError: sim.store('broken') },
      { is: 'more', changed: roll % 2 === 0, failure },
      { is: 'ask', text: sim.store('Which?'), options: [] },
      { missing: sim.missing('tests', 'a.test.js') },
    ],
    review: [
      { is: 'changes', failure },
      { is: 'silent', failure },
    ],
    split: [
      { is: 'split', parts: kind === 'split' ? sim.summaries({ [`${id}.1`]: {}, [`${id}.2`]: {} }) : [] },
    ],
    build: [{ is: 'conflict', failure }],
    verify: [
      { is: 'red', failure, withOthers: true },
      { is: 'red', failure, withOthers: false },
      { unproven: failure },
      { is: 'needsPermission', missing: sim.missing('tests', 'b.test.js') },
    ],
    delivery: [{ is: 'red', detail: failure.detail }],
    fullGates: [false, true].map((onBase) => ({
      failure: { gate: 'e2e', tests: detail, detail, signature, onBase },
    })),
    steer: [{ is: 'proposed', change: NO_CHANGE, summary: null }],
  };
  const goesWell = roll < 55 && kind !== 'steer';
  sim.finish(name, goesWell ? {} : pick(endings[kind] ?? [{}], roll));
}

function act(sim, [what, which, how]) {
  const { id } = pick(sim.loop.items, which);
  const question = pick(sim.open, which);
  const pass = pick(
    sim.running.filter((_, index) => 'pass' in sim.jobs[index]),
    which,
  );
  if (what < 70 && sim.running.length > 0) endJob(sim, pick(sim.running, which), how);
  else if (what < 73 && pass)
    sim.setBack(pass, { is: pick(['limit', 'outage', 'owner'], how), waitMs: 1000 });
  else if (what < 85 && question) {
    sim.answer(question.id, {
      words: 'So be it',
      choice: pick(question.options, how) ?? null,
      always: how > 80,
    });
  } else if (what < 88) sim.say({ is: pick(['pause', 'stop'], how) });
  else if (what < 91) {
    const change = pick(
      [{ drop: [id] }, { retry: [id] }, { edit: sim.summaries({ [id]: { title: 'Edited' } }) }],
      how,
    );
    sim.say({ is: 'change', change: { ...NO_CHANGE, ...change } });
  } else if (what < 92) sim.record(sim.id());
  else if (what < 93) sim.say({ is: 'steer', words: 'Be brief' });
  else if (what < 96) sim.wait(1000);
  else sim.say({ is: 'resume' });
}

function assertInvariants(sim) {
  const { items, mergeQueue, tip, config } = sim.loop;
  const history = [];
  for (let commit = tip; sim.parents.has(commit); commit = sim.parents.get(commit)) history.push(commit);
  const landed = items.flatMap(({ stage }) => stage.commit ?? []);
  expect(history.toSorted(), 'the tip holds one commit for each done item').toEqual(landed.toSorted());
  expect(
    history.filter((commit) => !sim.gated.has(commit)),
    'commits that landed ungated',
  ).toEqual([]);

  const inStage = (is) =>
    items
      .filter(({ stage }) => stage.is === is)
      .map(({ id }) => id)
      .toSorted();
  // A stopped loop takes no answers, so it shows no question.
  const asking = sim.loop.phase.is === 'stopped' ? [] : inStage('parked');
  expect(sim.open.flatMap(({ item }) => item ?? []).toSorted()).toEqual(asking);
  expect(mergeQueue.map(({ item }) => item).toSorted()).toEqual(inStage('queued'));
  expect(sim.jobs.filter(({ is }) => is === 'work').length).toBeLessThanOrEqual(config.parallel);
  expect(sim.loop.waits.filter(({ is }) => is === 'ruleFailed')).toEqual([]);
  expect(sim.loop.receipts.at(-1)?.refusal ?? '').not.toContain('A bug in Handoff');
  expect(planFaults(items)).toEqual([]);
  expect(items.filter(({ attempts }) => attempts < 0)).toEqual([]);

  const { phase, waiting } = sim.status;
  if (phase === 'delivered' && config.fullGates) expect(sim.status.fullGates.last.commit).toBe(tip);
  if (phase === 'running') expect(sim.running).not.toEqual([]);
  if (waiting?.reason === 'owner' && !sim.status.modelHold) expect(sim.open).not.toEqual([]);
  if (phase === 'delivered') expect([...inStage('done'), ...inStage('dropped')]).toHaveLength(items.length);
}

function finishWithOwner(sim) {
  sim.say({ is: 'resume' });
  for (let turns = 0; sim.status.phase !== 'delivered' && turns < 500; turns++) {
    if (sim.running.length > 0) endJob(sim, sim.running[0], 0);
    else sim.answer(sim.open[0].id, sim.open[0].options[0] ?? 'Go on');
  }
}

test('whatever happens, the invariants hold, and a willing owner gets a delivery', () => {
  const property = fc.property(plans, settings, dice, (items, given, rolls) => {
    const sim = Simulation.running(items, given);
    for (const roll of rolls) {
      act(sim, roll);
      assertInvariants(sim);
    }
    finishWithOwner(sim);
    assertInvariants(sim);
    expect(sim.status.phase).toBe('delivered');
  });
  fc.assert(property, { seed: 2027, numRuns: 150 });
});

test('a loop can be finished from its doc set, wherever it was cut off', () => {
  const property = fc.property(plans, settings, dice, (items, given, rolls) => {
    const sim = Simulation.running(items, given);
    for (const roll of rolls) act(sim, roll);
    const { questions, usage } = sim.status;

    const kept = new Set(textsOf(sim.loop));
    sim.texts = new Map([...sim.texts].filter(([ref]) => kept.has(ref)));
    sim.loop = withNothingUnderWay(sim.stored);
    expect(sim.status).toMatchObject({ questions, usage });
    finishWithOwner(sim);
    assertInvariants(sim);
    expect(sim.status.phase).toBe('delivered');
  });
  fc.assert(property, { seed: 2027, numRuns: 100 });
});

test('a patch turns the recorded state into the next one, and the doc set gives that back whole', () => {
  const overTheWire = (value) => JSON.parse(JSON.stringify(value));
  const property = fc.property(plans, settings, dice, (items, given, rolls) => {
    const sim = Simulation.running(items, given);
    let [sent, recorded] = [sim.loop, overTheWire(sim.loop)];
    for (const roll of rolls) {
      act(sim, roll);
      if (roll[1] % 3 > 0) continue;
      [sent, recorded] = [sim.loop, applyPatch(recorded, overTheWire(diff(sent, sim.loop)))];
      // As text, since the order of the gates matters.
      expect(JSON.stringify(recorded)).toBe(JSON.stringify(sim.loop));
    }
    expect(sim.stored).toEqual(overTheWire(sim.loop));
  });
  fc.assert(property, { seed: 2027, numRuns: 60 });
});

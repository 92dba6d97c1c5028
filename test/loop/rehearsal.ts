// Plays the workflow's part against the rules alone: a test says how each job ends.

import { afterPass, afterReview, afterWork } from '../../src/loop/items/lifecycle.ts';
import { afterBuild, afterLanding, afterVerify } from '../../src/loop/items/merge-queue.ts';
import { afterRecord } from '../../src/loop/items/owner-commits.ts';
import { afterSteering, NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { afterReflection, afterSplit } from '../../src/loop/items/retries.ts';
import { advance } from '../../src/loop/jobs/advance.ts';
import { receive } from '../../src/loop/owner/messages.ts';
import { beginLoop } from '../../src/loop/phases/begin.ts';
import { afterAudit, afterDelivery } from '../../src/loop/phases/delivery.ts';
import { afterDiscovery, afterTrial } from '../../src/loop/phases/signoff-round.ts';
import { ItemSpec } from '../../src/loop/schema/plan.ts';
import { Settings } from '../../src/loop/schema/settings.ts';
import { summarize } from '../../src/loop/state/items.ts';
import { jobsOf } from '../../src/loop/state/jobs.ts';
import { configOf } from '../../src/loop/state/limits.ts';
import { NO_USAGE } from '../../src/loop/state/usage.ts';
import { statusOf } from '../../src/loop/status/status.ts';

const RULES = {
  discovery: afterDiscovery,
  trial: afterTrial,
  work: afterWork,
  review: afterReview,
  reflect: afterReflection,
  split: afterSplit,
  steer: afterSteering,
  audit: afterAudit,
  build: afterBuild,
  verify: afterVerify,
  land: afterLanding,
  delivery: afterDelivery,
};

export const COMMAND_AGENT = { kind: 'command', command: 'true' };

export class Rehearsal {
  now = 0;
  texts = new Map();
  /** Commit → its parent, for the commits that the rehearsal made. */
  parents = new Map();
  /** Commits on which the gates were green. */
  gated = new Set();
  #ids = 0;

  /** With no `items`, the loop begins with discovery. */
  constructor({ items = null, settings = {}, takeDefaults = true } = {}) {
    const parsed = Settings.parse({ agent: COMMAND_AGENT, ...settings });
    const beginning = {
      id: 'test-1',
      name: 'test',
      repository: '/repository',
      base: { branch: 'main', commit: this.id() },
      settings: this.store(parsed),
      terms: configOf(parsed),
      charter: this.store({ goal: 'A goal', report: '', groundRules: [], facts: [] }),
      items: items && this.outlines(items),
      takeDefaults,
    };
    this.loop = advance(beginLoop(beginning, this.now), this.now);
  }

  /** A loop of these items, armed. */
  static running(items, settings = {}) {
    return new Rehearsal({ items, settings }).finish('trial');
  }

  id = () => (++this.#ids).toString(16).padStart(40, '0');

  store(value) {
    const json = JSON.stringify(value);
    const ref = [...this.texts].find(([, text]) => text === json)?.[0] ?? this.id();
    this.texts.set(ref, json);
    return ref;
  }

  read = (ref) => JSON.parse(this.texts.get(ref));

  outlines(items) {
    return Object.entries(items).map(([id, fields]) => {
      const spec = ItemSpec.parse({ id, title: `Item ${id}`, kind: 'chore', ...fields });
      return summarize(spec, this.store(spec));
    });
  }

  failure = (detail) => ({ cause: 'gate', detail: this.store(detail), signature: detail });

  wanting(rule, ...paths) {
    const evidence = paths.map((path) => ({ rule, path, version: '', why: 'it changed', lines: '+x' }));
    return { evidence: this.store(evidence), wanted: [{ rule, paths }] };
  }

  commitOn(parent) {
    const commit = this.id();
    this.parents.set(commit, parent);
    return commit;
  }

  get jobs() {
    return jobsOf(this.loop);
  }

  /** Such as "work A" and "land". */
  get running() {
    return this.jobs.map((job) => [job.is, job.item].filter(Boolean).join(' '));
  }

  get status() {
    return statusOf(this.loop, this.read, this.now);
  }

  get states() {
    return Object.fromEntries(this.status.items.map(({ id, state }) => [id, state]));
  }

  get open() {
    return this.status.questions.filter(({ answer }) => answer === null);
  }

  item = (id) => this.loop.items.find((item) => item.id === id);

  update(loop) {
    this.loop = advance(loop, this.now);
    return this.loop.lookAtBranch === null ? this : this.record();
  }

  record(ownerCommit = null) {
    return this.update(afterRecord(this.loop, { revision: this.loop.revision, ownerCommit }));
  }

  wait(ms) {
    this.now += ms;
    return this.update(this.loop);
  }

  /** Gives the refusal, if there is one. */
  say(saying) {
    this.update(receive(this.loop, { id: this.id(), loop: this.loop.id, ...saying }, this.now));
    return this.loop.receipts.at(-1).refusal;
  }

  answer(question, given) {
    const fields = typeof given === 'string' ? { words: given } : given;
    return this.say({ is: 'answer', question, words: '', choice: null, always: false, ...fields });
  }

  drop(...ids) {
    this.say({ is: 'change', change: { ...NO_CHANGE, drop: ids } });
    return this;
  }

  proposes({ items = { A: {} }, ...more } = {}) {
    const checks = { setup: null, gates: { test: 'npm test' } };
    const plain = { charter: this.loop.charter, checks, decisions: [], signoffs: [] };
    return this.finish('discovery', {
      is: 'plan',
      proposal: { ...plain, items: this.outlines(items), ...more },
    });
  }

  asks = (id, options = []) => this.finish(`work ${id}`, { is: 'ask', text: this.store('Which?'), options });

  fails = (id, detail, more = {}) =>
    this.finish(`work ${id}`, { is: 'failed', failure: this.failure(detail), misfire: null, ...more });

  lands = (id) => this.finish(`work ${id}`).finish(`verify ${id}`).finish('land');

  #job(name) {
    const job = this.jobs[this.running.indexOf(name)];
    if (!job) throw new Error(`"${name}" is not running. Running: ${this.running.join(', ') || 'nothing'}`);
    return job;
  }

  /** Ends a job well, or as `differently` says. */
  finish(name, differently = {}) {
    const job = this.#job(name);
    const outcome = { ...this.#goodOutcome(job), ...differently };
    if (job.is === 'verify' && outcome.is === 'green') this.gated.add(job.commit);
    const rule = RULES[job.is];
    if (!('pass' in job)) return this.update(rule(this.loop, outcome, job));
    return this.update(afterPass(this.loop, job, { is: 'ended', outcome }, rule, this.now));
  }

  setBack(name, setback) {
    const result = { is: 'setback', setback: { detail: 'No.', ...setback }, spent: { usage: NO_USAGE } };
    return this.update(afterPass(this.loop, this.#job(name), result, null, this.now));
  }

  /** Ends every job well, until none is left. */
  finishAll() {
    while (this.running.length > 0) this.finish(this.running[0]);
    return this;
  }

  #goodOutcome(job) {
    const note = this.store({ summary: 'Did it.', facts: [], noticed: [] });
    switch (job.is) {
      case 'trial': {
        const trial = this.store({ baseline: { setup: null, gates: [] }, model: null, price: null });
        return { is: 'tried', trial, ms: 10, gatesAtOnce: 8, red: [] };
      }
      case 'work': {
        const { tip } = this.loop;
        return {
          is: 'done',
          wanting: null,
          note,
          work: { base: tip, commit: this.commitOn(tip), tree: this.id() },
        };
      }
      case 'build':
        return { is: 'built', commit: this.commitOn(job.parent) };
      case 'verify':
        return { is: 'green', unproven: null, proof: this.store({ summary: 'Green.', unproven: null }) };
      case 'review':
        return { is: 'approved' };
      case 'audit':
        return { is: 'audited', items: [], gaps: null };
      case 'delivery':
        return { is: 'green' };
      default:
        return { is: 'silent' };
    }
  }
}

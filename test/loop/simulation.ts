// Runs the rules without Temporal, through the same table of jobs as the workflow. A test says how each job ends.
import { docFiles, parseState, storedState } from '../../src/loop/doc-set/files.ts';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { advance } from '../../src/loop/jobs/advance.ts';
import { afterJob, afterRecord } from '../../src/loop/jobs/results.ts';
import { definitionOf } from '../../src/loop/jobs/table.ts';
import { choiceOf } from '../../src/loop/owner/choice.ts';
import { receive } from '../../src/loop/owner/messages.ts';
import { beginLoop } from '../../src/loop/phases/begin.ts';
import { ItemSpec } from '../../src/loop/schema/plan.ts';
import { Settings } from '../../src/loop/schema/settings.ts';
import { summarize } from '../../src/loop/state/items.ts';
import { allJobsOf, jobsOf } from '../../src/loop/state/jobs.ts';
import { configOf } from '../../src/loop/state/limits.ts';
import { needsOption } from '../../src/loop/state/questions.ts';
import { NO_USAGE } from '../../src/loop/state/usage.ts';
import { hasWait } from '../../src/loop/state/waits.ts';
import { statusOf } from '../../src/loop/status/status.ts';

export const NOTHING_SPENT = { usage: NO_USAGE, contextTokens: 0, startedAt: 0, ms: 0 };

export const COMMAND_AGENT = { kind: 'command', command: 'true' };

export class Simulation {
  now = 0;
  texts = new Map();
  /** Commit → its parent, for the commits that the simulation made. */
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
      base: { branch: 'main', commit: this.id() },
      settings: this.store(parsed),
      config: configOf(parsed),
      charter: this.store({ goal: 'A goal', report: '', groundRules: [], facts: [] }),
      items: items && this.summaries(items),
      takeDefaults,
    };
    this.loop = advance(beginLoop(beginning, this.now), this.now);
  }

  /** A loop of these items, armed. */
  static running(items, settings = {}) {
    return new Simulation({ items, settings }).finish('trial');
  }

  id = () => (++this.#ids).toString(16).padStart(40, '0');

  store(value) {
    const json = JSON.stringify(value);
    const ref = [...this.texts].find(([, text]) => text === json)?.[0] ?? this.id();
    this.texts.set(ref, json);
    return ref;
  }

  read = (ref) => JSON.parse(this.texts.get(ref));

  summaries(items) {
    return Object.entries(items).map(([id, fields]) => {
      const spec = ItemSpec.parse({ id, title: `Item ${id}`, kind: 'chore', ...fields });
      return summarize(spec, this.store(spec));
    });
  }

  failure = (detail) => ({ cause: 'gate', detail: this.store(detail), signature: detail });

  missing(rule, ...paths) {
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
    return hasWait(this.loop, 'branchCheck') ? this.record() : this;
  }

  record(ownerCommit = null) {
    return this.update(
      afterRecord(this.loop, this.loop, ownerCommit ? { change: { is: 'ahead', head: ownerCommit } } : {}),
    );
  }

  wait(ms) {
    this.now += ms;
    return this.update(this.loop);
  }

  /** Stores any words first, as a command does. Gives the refusal, if there is one. */
  say({ words, ...body }) {
    const said = words !== undefined && { words: words ? this.store(words) : null };
    this.update(receive(this.loop, { id: this.id(), loopId: this.loop.id, ...body, ...said }, this.now));
    return this.loop.receipts.at(-1).refusal;
  }

  answer(question, given) {
    const {
      words = '',
      choice = null,
      only,
      always = false,
    } = typeof given === 'string' ? { words: given } : given;
    const asked = this.loop.questions.find(({ id }) => id === question.toUpperCase());
    const picked = asked && choiceOf({ ...asked, needsOption: needsOption(asked.topic) }, words, choice);
    return this.say({ is: 'answer', question, words, choice: null, saysMore: true, ...picked, only, always });
  }

  /** The state after a round trip through the doc set. */
  get stored() {
    return parseState(storedState(docFiles(this.loop, this.read)));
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
      proposal: { ...plain, items: this.summaries(items), ...more },
    });
  }

  asks = (id, options = []) => this.finish(`work ${id}`, { is: 'ask', text: this.store('Which?'), options });

  fails = (id, detail, more = {}) =>
    this.finish(`work ${id}`, { is: 'failed', failure: this.failure(detail), launchError: null, ...more });

  lands = (id) => this.finish(`work ${id}`).finish(`verify ${id}`).finish('land');

  #job(name) {
    const job = allJobsOf(this.loop).find((job) => [job.is, job.item].filter(Boolean).join(' ') === name);
    if (!job) throw new Error(`"${name}" is not running. Running: ${this.running.join(', ') || 'nothing'}`);
    return job;
  }

  inputOf(name) {
    const job = this.#job(name);
    return definitionOf(job).input(this.loop, job, this.now);
  }

  end = (name, result) => this.update(afterJob(this.loop, this.#job(name), result, this.now));

  /** Ends a job well, or as `differently` says. */
  finish(name, differently = {}) {
    const job = this.#job(name);
    const outcome = { ...this.goodOutcome(job), ...differently };
    if (job.is === 'verify' && outcome.is === 'green') this.gated.add(job.commit);
    // The workflow builds every job's input, so that must not throw either.
    this.inputOf(name);
    this.end(name, { is: 'ended', outcome });
    if (hasWait(this.loop, 'ruleFailed')) throw new Error(this.status.modelHold);
    return this;
  }

  setBack(name, { is: cause, detail = 'No.', waitMs = null }) {
    return this.end(name, { is: 'setback', setback: { cause, detail: this.store(detail), waitMs } });
  }

  /** Ends every job well, until none is left. */
  finishAll() {
    while (this.running.length > 0) this.finish(this.running[0]);
    return this;
  }

  goodOutcome(job) {
    const note = this.store({ summary: 'Did it.', facts: [], noticed: [] });
    switch (job.is) {
      case 'trial': {
        const trial = this.store({ baseline: { setup: null, gates: [] }, model: null, price: null });
        return { is: 'tried', report: trial, ms: 10, gatesAtOnce: 8, red: [] };
      }
      case 'itemTrial':
        return { id: job.id, commit: job.commit, trial: this.store({ warnings: [], inputs: [] }) };
      case 'work': {
        const { tip = this.loop.tip } = job;
        return {
          is: 'done',
          missing: null,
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
      case 'fullGates':
        return { ms: 1, failure: null, redOnBase: [] };
      case 'bisect':
        return { detail: this.loop.full.failure.detail };
      case 'delivery':
        return { is: 'green' };
      default:
        return { is: 'silent' };
    }
  }
}

// Takes several loops through one upgrade. Each scenario brings its loop into some state with the release's command,
// calls `upgrade()`, and goes on with today's command. What must hold for every loop is checked here.
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { expect } from '../harness/index.ts';
import { driveLoop } from '../harness/loop.ts';
import type { makeProject } from '../harness/project.ts';
import { inProject } from '../harness/service.ts';

type Project = ReturnType<typeof makeProject>;
export type Scenario = (loop: ReturnType<typeof loopDriver>, project: Project) => Promise<void>;

type Upgrade = {
  /** The path of the release's command. */
  release: string;
  /** By the name of the loop. */
  scenarios: Record<string, Scenario>;
  /** Gives a scenario its repository. */
  project: () => Project;
  /** Replaces the release's service or worker with today's. */
  replace: () => Promise<unknown>;
};

export const TODAY = inProject('dist/cli/handoff.cjs');

const TIMEOUT_MS = 180_000;
/** A takeover needs a few seconds. The rest is allowance for a busy machine. */
const TAKEOVER_TIMEOUT_MS = 30_000;

export async function handoff(command: string, cwd: string, ...args: string[]): Promise<string> {
  return (await execa(process.execPath, [command, ...args], { cwd, stdin: 'ignore', timeout: TIMEOUT_MS }))
    .stdout;
}

export async function runUpgrade({ release, scenarios, project, replace }: Upgrade): Promise<void> {
  const loops = Object.entries(scenarios).map(([name, scenario]) => ({ name, scenario, project: project() }));
  const home = sharedHome(release, loops[0].project.root);
  const running = loops.map(({ name, scenario, project }) => {
    const loop = loopDriver(name, project, home);
    return { name, loop, ended: scenario(loop, project) };
  });
  const results = Promise.allSettled(running.map(({ ended }) => ended));

  await Promise.all(running.map(({ loop, ended }) => Promise.race([loop.ready, ended])));
  await Promise.all(running.map(({ loop }) => loop.beforeUpgrade()));
  home.command = TODAY;
  let watching = true;
  const watched = (async () => {
    do await home.statuses();
    while (watching);
  })();
  const finished = (async () => {
    await replace();
    home.upgraded.fire();
    return results;
  })().finally(() => {
    watching = false;
  });
  const [settled] = await Promise.all([finished, watched]);

  for (const [index, result] of settled.entries()) {
    if (result.status === 'rejected') expect.soft(result.reason.stack, running[index].name).toBeUndefined();
  }
  expect([...home.neededRestore], 'loops that needed a restore').toEqual([]);
}

function event() {
  let fire = () => {};
  const happened = new Promise<void>((resolve) => {
    fire = resolve;
  });
  return { fire, happened };
}

function sharedHome(release: string, cwd: string) {
  let nextListing: Promise<unknown[]> | undefined;
  const home = {
    command: release,
    upgraded: event(),
    neededRestore: new Set<string>(),
    /** Every loop's status, read after this call. Callers share a listing, since each costs a process. */
    statuses() {
      nextListing ??= sleep(500).then(async () => {
        nextListing = undefined;
        const statuses = JSON.parse(await handoff(home.command, cwd, 'list', '--all', '--json'));
        for (const { name, needsRestore } of statuses) if (needsRestore) home.neededRestore.add(name);
        return statuses;
      });
      return nextListing;
    },
  };
  return home;
}

const openQuestions = (status) => status.questions.filter(({ answer }) => answer === null);

/** What an upgrade must keep, and no later step may change. */
function settledFacts({ status, items }) {
  return {
    answers: status.questions
      .filter(({ answer }) => answer !== null)
      .map(({ id, item, answer, choice, byDefault }) => ({ id, item, answer, choice, byDefault })),
    attempts: status.items.map(({ id, attempts }) => ({ id, attempts })),
    signoffs: status.signoffs,
    reviews: items.map(({ id, commit, summary, proof, unproven, signoffsUsed }) => {
      return { id, commit, summary, proof, unproven, signoffsUsed };
    }),
  };
}

/** Drives one loop as its owner would, through whichever command is installed. */
function loopDriver(name: string, project: Project, home: ReturnType<typeof sharedHome>) {
  const run = (command: string, ...args: string[]) =>
    handoff(home.command, project.root, command, name, ...args);
  const json = async (command: string) => JSON.parse(await run(command, '--json'));
  const branch = driveLoop({ id: name, name, checkout: project.root });
  const ready = event();
  let before: ReturnType<typeof settledFacts>;
  let lastStep = async () => {};

  /** Returns the first status of which `holds` is true, or the last one if time runs out. */
  async function poll(holds, timeoutMs: number, which = name) {
    const deadline = Date.now() + timeoutMs;
    for (;;) {
      const status = (await home.statuses()).find((status) => status.name === which);
      if ((status && holds(status)) || Date.now() > deadline) return status;
    }
  }

  async function until(holds, which = name) {
    const status = await poll(holds, TIMEOUT_MS, which);
    if (status && holds(status)) return status;
    const { phase, waiting, items, questions } = status ?? {};
    throw new Error(`Gave up waiting for ${holds}: ${JSON.stringify({ phase, waiting, items, questions })}`);
  }

  async function expectNothingLost() {
    const review = await json('review');
    const now = settledFacts(review);
    for (const [fact, values] of Object.entries(before)) {
      expect(now[fact], fact).toEqual(expect.arrayContaining(values));
    }
    return review;
  }

  return {
    name,
    run,
    json,
    until,
    file: branch.file,
    files: branch.files,
    ready: ready.happened,
    beforeUpgrade: () => lastStep(),

    start: (...args: string[]) =>
      handoff(home.command, project.root, 'start', ...args, '--name', name, '--detach'),

    /** Waits for the item to park a question, and answers it. */
    async answer(item: string, ...args: string[]) {
      const question = (status) => openQuestions(status).find((open) => open.item === item);
      await run('answer', question(await until(question)).id, ...args);
    },

    /**
     * Returns once today's build has taken the loop over. `justBefore` runs when every other loop is ready too.
     * A loop that has `ended` has no workflow to take over.
     */
    async upgrade({ justBefore = async () => {}, ended = false } = {}) {
      const review = await json('review');
      before = settledFacts(review);
      let upgradeBegan = 0;
      lastStep = async () => {
        await justBefore();
        upgradeBegan = Date.now();
      };
      ready.fire();
      await home.upgraded.happened;

      if (!ended) {
        await poll(({ restarted }) => restarted, TAKEOVER_TIMEOUT_MS);
        const { restarted } = await json('status');
        const at =
          Date.parse(restarted?.at) >= upgradeBegan ? new Date(restarted.at).toISOString() : 'an ISO time';
        expect
          .soft(restarted, `${name}: restarted`)
          .toEqual({ cause: 'upgrade', at, detail: expect.any(String) });
      }
      const { status } = await expectNothingLost();
      const asked = (status) => openQuestions(status).map(({ id, item, options }) => ({ id, item, options }));
      expect(asked(status), 'open questions').toEqual(asked(review.status));
      return status;
    },

    /** Waits for delivery, checks that each of `items` landed once, and returns `review --json`. */
    async delivers(...items: string[]) {
      await until(({ phase }) => phase === 'delivered');
      const review = await expectNothingLost();
      expect(branch.landed().sort()).toEqual(items.sort());
      const failed = (items) => items.filter(({ attempts }) => attempts > 0);
      expect(failed(settledFacts(review).attempts), 'failed attempts').toEqual(failed(before.attempts));
      expect(review.status.restarted?.cause).not.toBe('failure');
      return review;
    },
  };
}

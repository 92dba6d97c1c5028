// Runs loops once undisturbed, and then in rounds under `kill -9`. Every round must end as the undisturbed one did.
import { setTimeout as sleep } from 'node:timers/promises';
import { startService } from '../../src/service/control.ts';
import type { ServiceRole } from '../../src/service/process/locks.ts';
import { eventually, expect } from '../harness/index.ts';
import type { makeProject } from '../harness/project.ts';
import { chaosLoops, type Kind, type Loop, type ModelCall, type Plan } from './loops.ts';
import { processTree, survivors } from './processes.ts';
import { statusQueries } from './queries.ts';
import { seededRandom } from './random.ts';
import { timeToResume } from './recovery-time.ts';
import { expectNoFailedRun, keepEvidence } from './workflow-runs.ts';

const VICTIMS: Record<string, ServiceRole[]> = {
  worker: ['worker'],
  server: ['server'],
  supervisor: ['supervisor'],
  'all three': ['supervisor', 'server', 'worker'],
};
const LONGEST_GAP_MS = 3000;
/** The share of kills whose recovery is timed. After the others, the next kill does not wait for recovery. */
const TIMED_SHARE = 0.25;
const LONGEST_ROUND_MS = 15 * 60_000;

type ChaosOptions = {
  seed: string;
  kills: number;
  kinds: readonly Kind[];
  plan: Plan;
  /** Keep it under the test's own timeout, which would end the test before the evidence is saved. */
  timeoutMs: number;
  onRound?: (killsSoFar: number) => void;
};
/** `resumedInMs` is null if the recovery was not timed. */
export type Kill = { victim: string; at: number; resumedInMs: number | null };

export async function runWithKills(
  project: ReturnType<typeof makeProject>,
  { seed, kinds, plan, timeoutMs, onRound, ...wanted }: ChaosOptions,
) {
  const deadline = Date.now() + timeoutMs;
  const service = project.ownService();
  const workload = await chaosLoops(project, plan, seededRandom(`${seed} faults`));
  const random = seededRandom(`${seed} kills`);
  await using queries = statusQueries(seededRandom(`${seed} queries`));
  const kills: Kill[] = [];
  const seenProcesses = new Set<string>();
  const restarts: Promise<string | null>[] = [];
  /** Drawn without replacement, so that each victim is killed about as often as the others. */
  let undrawn: string[] = [];
  const earlierLoops: Loop[] = [];
  /** The present round's. */
  let loops: Loop[] = [];
  const loopIds = () => loops.map(({ id }) => id);

  async function killOnce(signal: AbortSignal): Promise<void> {
    if (undrawn.length === 0) undrawn = Object.keys(VICTIMS);
    const [victim = ''] = undrawn.splice(Math.floor(random() * undrawn.length), 1);
    const [gapMs, timed] = [random() * LONGEST_GAP_MS, random() < TIMED_SHARE];
    await sleep(gapMs, null, { signal });
    const roles = VICTIMS[victim] ?? [];
    // A process may be killed as soon as it exists, even while it is still starting.
    const pids = await eventually(async () => {
      const present = (await service.status()).pids;
      expect(roles.filter((role) => present[role] === null)).toEqual([]);
      return present;
    });
    for (const { identity } of await processTree(Object.values(pids))) seenProcesses.add(identity);
    const kill: Kill = { victim, at: Date.now(), resumedInMs: null };
    await service.kill(...roles);
    kills.push(kill);
    if (roles.includes('worker')) for (const id of loopIds()) queries.sendAfterKill(id);
    // Any command that needs the service brings a supervisor back.
    if (roles.includes('supervisor')) restarts.push(startService().then(() => null, String));
    if (timed) kill.resumedInMs = await timeToResume(loopIds(), kill.at, signal);
  }

  async function round(label: string, withKills: boolean) {
    earlierLoops.push(...loops);
    loops = [];
    for (const kind of kinds) loops.push(await workload.start(kind, `${kind}-${label}`));
    const over = new AbortController();
    const timeLeftMs = Math.max(0, Math.min(LONGEST_ROUND_MS, deadline - Date.now()));
    const timer = setTimeout(() => over.abort(), timeLeftMs);
    const { signal } = over;
    const querying = loopIds().map((id) => queries.sendUntilAborted(id, signal));
    const killing = (async () => {
      while (withKills && kills.length < wanted.kills) await killOnce(signal);
    })().catch((error) => {
      if (!signal.aborted) throw error;
    });
    const answering = loops.map((loop) => workload.answerUntilDelivered(loop, signal));
    try {
      const [acknowledged] = await Promise.all([Promise.all(answering).finally(() => over.abort()), killing]);
      return await Promise.all(loops.map((loop, index) => outcomeOf(loop, acknowledged[index] ?? {})));
    } finally {
      clearTimeout(timer);
      over.abort();
      await Promise.allSettled([killing, ...querying, ...answering]);
    }
  }

  async function outcomeOf(loop: Loop, acknowledged: Record<string, string>) {
    await expectNoFailedRun(loop);
    const { items, questions } = await loop.status();
    const parked = questions.filter(({ signoff }) => !signoff);
    expect(Object.fromEntries(parked.map(({ id, answer }) => [id, answer]))).toEqual(acknowledged);
    expect(loop.landed().sort()).toEqual(Object.keys(plan).sort());
    expect(project.git('rev-list', '--count', `main..${loop.branch}`)).toBe(`${items.length}`);
    expect(items.filter(({ attempts }) => attempts > 0)).toEqual([]);
    return {
      files: Object.fromEntries(loop.files().map((path) => [path, loop.file(path)])),
      tree: project.git('rev-parse', `${loop.branch}^{tree}`),
      answers: Object.values(acknowledged).sort(),
    };
  }

  try {
    const undisturbed = await round('calm', false);
    let rounds = 0;
    while (kills.length < wanted.kills) {
      expect(await round(`${++rounds}`, true)).toEqual(undisturbed);
      onRound?.(kills.length);
    }

    // Delivered loops keep their workflows, which have been through the later kills too.
    for (const loop of earlierLoops) await expectNoFailedRun(loop);
    const repeated = repeatedCalls(workload.calls, kills);
    expect(queries.count.answered, 'answered queries').toBeGreaterThan(0);
    expect((await Promise.all(restarts)).filter(Boolean)).toEqual([]);
    await service.stop();
    const folders = [service.home, project.backstage];
    await eventually(async () => expect(await survivors(seenProcesses, folders)).toEqual([]));
    const totals = { loops: rounds * kinds.length, modelCalls: workload.calls.length, repeated };
    return { kills, ...totals, ...workload.count, queries: queries.count };
  } catch (error) {
    await Promise.all(restarts);
    const folder = await keepEvidence(service.home, [...loops, ...earlierLoops]).catch(
      (why) => `no folder (${why})`,
    );
    console.error(
      `Seed ${seed} failed after ${kills.length} kills. The home and the histories are in ${folder}`,
    );
    throw error;
  }
}

/** Counts repeated model calls. A conversation may repeat only its latest call, and at most once for each kill. */
function repeatedCalls(calls: ModelCall[], kills: Kill[]): number {
  const last = new Map<string, ModelCall & { repeats: number }>();
  for (const call of calls) {
    const before = last.get(call.conversation);
    expect(call.turn, call.conversation).toBeGreaterThanOrEqual(before?.turn ?? 0);
    const repeats = (before?.repeats ?? 0) + Number(call.turn === before?.turn);
    const first = calls.find(({ conversation }) => conversation === call.conversation) ?? call;
    const killsMeanwhile = kills.filter(({ at }) => at > first.at - 10_000 && at <= call.at);
    expect(repeats, call.conversation).toBeLessThanOrEqual(killsMeanwhile.length);
    last.set(call.conversation, { ...call, repeats });
  }
  return [...last.values()].reduce((sum, { repeats }) => sum + repeats, 0);
}

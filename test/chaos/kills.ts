// Runs loops once undisturbed, and then again and again under `kill -9`, holding each against the undisturbed one.
import { setTimeout as sleep } from 'node:timers/promises';
import { startService } from '../../src/service/control.ts';
import type { ServiceRole } from '../../src/service/process/locks.ts';
import { eventually, expect } from '../harness/index.ts';
import type { makeProject } from '../harness/project.ts';
import { chaosLoops, type Kind, type Loop, type ModelCall, type Plan } from './loops.ts';
import { processTree, survivors } from './processes.ts';
import { seededRandom } from './random.ts';
import { timeToResume } from './recovery-time.ts';

const VICTIMS: Record<string, ServiceRole[]> = {
  worker: ['worker'],
  server: ['server'],
  supervisor: ['supervisor'],
  'all three': ['supervisor', 'server', 'worker'],
};
const LONGEST_CALM_MS = 3000;
/** After the other kills, the next comes whether or not the service has recovered. */
const TIMED_SHARE = 0.25;
const LONGEST_ROUND_MS = 30 * 60_000;

type Storm = { seed: string; kills: number; kinds: readonly Kind[]; plan: Plan };
/** `resumedInMs` is null where the next kill did not wait for that. */
export type Kill = { victim: string; at: number; resumedInMs: number | null };

export async function runWithKills(
  project: ReturnType<typeof makeProject>,
  { seed, kinds, plan, ...wanted }: Storm,
) {
  const service = project.ownService();
  const stage = await chaosLoops(project, plan, seededRandom(`${seed} faults`));
  const chance = seededRandom(`${seed} kills`);
  const kills: Kill[] = [];
  const seen = new Set<string>();
  const restarts: Promise<string | null>[] = [];
  let bag: string[] = [];

  async function strike(loops: Loop[], signal: AbortSignal): Promise<void> {
    if (bag.length === 0) bag = Object.keys(VICTIMS);
    const [victim = ''] = bag.splice(Math.floor(chance() * bag.length), 1);
    const [calm, timed] = [chance() * LONGEST_CALM_MS, chance() < TIMED_SHARE];
    await sleep(calm, null, { signal });
    const roles = VICTIMS[victim] ?? [];
    // One that is only just starting is fair game.
    const pids = await eventually(async () => {
      const present = (await service.status()).pids;
      expect(roles.filter((role) => present[role] === null)).toEqual([]);
      return present;
    });
    for (const { identity } of await processTree(Object.values(pids))) seen.add(identity);
    const kill: Kill = { victim, at: Date.now(), resumedInMs: null };
    await service.kill(...roles);
    kills.push(kill);
    // Any command that needs the service brings a supervisor back.
    if (roles.includes('supervisor')) restarts.push(startService().then(() => null, String));
    if (!timed) return;
    const ids = loops.map(({ id }) => id);
    kill.resumedInMs = await timeToResume(ids, kill.at, signal);
  }

  async function round(label: string, disturbed: boolean) {
    const loops: Loop[] = [];
    for (const kind of kinds) loops.push(await stage.start(kind, `${kind}-${label}`));
    const over = new AbortController();
    const signal = AbortSignal.any([over.signal, AbortSignal.timeout(LONGEST_ROUND_MS)]);
    const striking = (async () => {
      while (disturbed && kills.length < wanted.kills) await strike(loops, signal);
    })().catch((error) => {
      if (!signal.aborted) throw error;
    });
    const attending = Promise.all(loops.map((loop) => stage.attend(loop, signal))).finally(() =>
      over.abort(),
    );
    const [acknowledged] = await Promise.all([attending, striking]);
    return Promise.all(loops.map((loop, index) => outcomeOf(loop, acknowledged[index] ?? {})));
  }

  async function outcomeOf(loop: Loop, acknowledged: Record<string, string>) {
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

  const undisturbed = await round('calm', false);
  let rounds = 0;
  while (kills.length < wanted.kills) expect(await round(`${++rounds}`, true)).toEqual(undisturbed);

  const repeated = repeatedCalls(stage.calls, kills);
  expect((await Promise.all(restarts)).filter(Boolean)).toEqual([]);
  await service.stop();
  await eventually(async () => expect(await survivors(seen, [service.home, project.backstage])).toEqual([]));
  return { kills, loops: rounds * kinds.length, modelCalls: stage.calls.length, repeated, ...stage.count };
}

/** A conversation never goes back further than its last call, and repeats no more calls than there were kills. */
function repeatedCalls(calls: ModelCall[], kills: Kill[]): number {
  const last = new Map<string, ModelCall & { repeats: number }>();
  for (const call of calls) {
    const before = last.get(call.conversation);
    expect(call.turn, call.conversation).toBeGreaterThanOrEqual(before?.turn ?? 0);
    const repeats = (before?.repeats ?? 0) + Number(call.turn === before?.turn);
    const first = calls.find(({ conversation }) => conversation === call.conversation) ?? call;
    const struck = kills.filter(({ at }) => at > first.at - 10_000 && at <= call.at);
    expect(repeats, call.conversation).toBeLessThanOrEqual(struck.length);
    last.set(call.conversation, { ...call, repeats });
  }
  return [...last.values()].reduce((sum, { repeats }) => sum + repeats, 0);
}

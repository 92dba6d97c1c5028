// Looks for survivors within a budget: first for lines that no test runs, then with one mutant at a time.
import { grouped } from '../../lists.ts';
import type { Gate } from '../gates/gate.ts';
import { inOrder, type Mutant, type Site, type Statement } from './candidates.ts';
import { insertBefore, type MutantRuns } from './runs.ts';

const MOST = { eachFunction: 8, all: 12, unbuilt: 4 };
/** The share of the gates' time that a change with no survivor may take, and the time that any change may. */
const BUDGET = { share: 0.2, leastMs: 10_000 };

type Search = {
  runs: MutantRuns;
  /** Narrowest first. */
  scopes: Gate[][];
  isNarrow: boolean;
  gatesMs: number;
  mutants: Mutant[];
  statements: Statement[];
  untilKill: boolean;
  leastMs: number | undefined;
};

const lies = (inner: Site, outer: Site) =>
  inner.file === outer.file && outer.start <= inner.start && inner.end <= outer.end;

/** For each statement that runs, the narrowest scope that runs it. Null if that cannot be told. */
async function coverage({ runs, scopes, statements }: Search): Promise<Map<Statement, number> | null> {
  const reached = new Map<Statement, number>();
  for (const [level, scope] of scopes.entries()) {
    if (unreachedAmong(statements, reached).length === 0) return reached;
    const now = await runs.reached(scope);
    if (!now) return null;
    for (const statement of now) if (!reached.has(statement)) reached.set(statement, level);
  }
  // Probes cannot write from a browser or a container. Where a file left no mark, a crash shows whether it ran.
  const seen = new Set([...reached.keys()].map(({ file }) => file));
  const unseen = unreachedAmong(statements, reached).filter(({ file }) => !seen.has(file));
  const crashes = unseen.map((statement) => insertBefore(statement, statement.file.syntax.crash));
  if (crashes.length === 0) return reached;
  for (const scope of scopes.toReversed()) {
    const verdict = await runs.verdict(scope, crashes);
    if (verdict) return verdict === 'survived' ? reached : null;
  }
  return null;
}

/** The first of each run of statements that no test reaches. */
function unreachedAmong(statements: Statement[], reached: Map<Statement, number>): Statement[] {
  return [...grouped(statements, ({ owner }) => owner).values()].flatMap((own) => {
    const counted = own.filter((statement) => !statement.trivial || reached.has(statement));
    if (counted.length === 0) return own.filter(({ isFirst }) => isFirst);
    return counted.filter(
      (one, at) => !reached.has(one) && (at === 0 || reached.has(counted[at - 1] ?? one)),
    );
  });
}

/** Those that wider tests miss too. They are tried all at once, and apart only if that is noticed. */
async function stillAlive(runs: MutantRuns, scope: Gate[], group: Mutant[], hasTime: () => boolean) {
  if (group.length === 0 || !hasTime()) return group;
  const verdict = await runs.verdict(scope, group);
  if (verdict === null || verdict === 'survived') return group;
  if (group.length === 1) return verdict === 'killed' ? [] : group;
  const alive: Mutant[] = [];
  for (const half of [group.slice(0, group.length / 2), group.slice(group.length / 2)])
    alive.push(...(await stillAlive(runs, scope, half, hasTime)));
  return alive;
}

export async function findSurvivors(given: Search) {
  const { runs, gatesMs, isNarrow, statements, leastMs = BUDGET.leastMs } = given;
  const started = performance.now();
  let runMs = 0;
  /** Whether one more run would end in time. */
  const within = (share: number, times = 1) =>
    performance.now() + runMs - started < times * Math.max(leastMs, gatesMs * share);

  const scopes = [...given.scopes];
  while (scopes[0] && (await runs.controls(scopes[0])).length === 0) scopes.shift();
  if (!scopes[0]) return null;
  const reached = await coverage({ ...given, scopes });
  const unreached = reached ? unreachedAmong(statements, reached) : [];

  const levelOf = (mutant: Mutant) => {
    const holder = statements.findLast((statement) => lies(mutant, statement));
    const near = holder ? [holder] : statements.filter(({ owner }) => owner === mutant.owner);
    return reached && near.length > 0 ? Math.min(...near.map((one) => reached.get(one) ?? Infinity)) : 0;
  };
  const wanted = inOrder(
    given.mutants.filter((mutant) => scopes[levelOf(mutant)]),
    MOST.eachFunction,
  );
  const functions = new Set(wanted.map(({ owner }) => owner));
  // Slow tools get a few all the same, unless each would be a slow run of every test.
  const isQuick = (await runs.controls(scopes[0])).every(({ ms }) => ms < BUDGET.leastMs / 2);
  const least =
    (unreached.length === 0 || given.untilKill) && (isNarrow || isQuick)
      ? Math.min(functions.size + 1, 3)
      : 0;

  const tried: Mutant[] = [];
  let alive: Mutant[] = [];
  let unbuilt = 0;
  for (const mutant of wanted) {
    const isDue = tried.length < least || within(alive.length + unreached.length > 0 ? 1 : BUDGET.share);
    const isEnough = tried.length >= MOST.all && !functions.has(mutant.owner);
    if (!isDue || isEnough || unbuilt >= MOST.unbuilt) break;
    if (alive.some(({ file, line }) => file === mutant.file && line === mutant.line)) continue;
    const since = performance.now();
    const verdict = await runs.verdict(scopes[levelOf(mutant)] ?? [], [mutant]);
    runMs = performance.now() - since;
    if (verdict === 'unbuilt') unbuilt++;
    if (verdict === 'survived') alive.push(mutant);
    if (verdict !== 'killed' && verdict !== 'survived') continue;
    tried.push(mutant);
    functions.delete(mutant.owner);
    if (verdict === 'killed' && given.untilKill) break;
  }
  // A false survivor costs a pass of the agent, which is worth more time than this.
  for (const [level, scope] of scopes.entries()) {
    const below = alive.filter((mutant) => levelOf(mutant) < level);
    const since = performance.now();
    const hasTime = () => within(1, 3) || performance.now() - since < BUDGET.leastMs;
    const kept = await stillAlive(runs, scope, below, hasTime);
    alive = alive.filter((mutant) => kept.includes(mutant) || !below.includes(mutant));
  }
  return { killed: tried.length - alive.length, alive, unreached, unbuilt, untried: functions.size };
}

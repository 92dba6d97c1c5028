// What the owner reads before accepting: what the engine established, and what it could not.

import { UserError } from '../../errors.ts';
import { grouped } from '../../lists.ts';
import { textsOf } from '../../loop/doc-set/text-refs.ts';
import type { Item, Loop } from '../../loop/schema/loop.ts';
import type { Read } from '../../loop/schema/texts.ts';
import { checksOf } from '../../loop/state/checks.ts';
import { factsOf } from '../../loop/state/facts.ts';
import { currentRuns, fullRunsOf } from '../../loop/state/full-runs.ts';
import { isOver } from '../../loop/state/phases.ts';
import { answerText } from '../../loop/status/question-text.ts';
import type { QuestionStatus } from '../../loop/status/status.ts';
import { readCommit } from '../../repo/commits.ts';
import { patchOf, statsOf } from '../../repo/diff.ts';
import { commitsIn } from '../../repo/history.ts';
import { readerOf } from '../../repo/records/texts.ts';
import type { Repository } from '../../repo/repository.ts';
import { CHECK } from '../../verify/gates/gate.ts';
import { itemNamed, type LoopRef, type LoopStatus, loopStatus } from '../loops.ts';
import { openRecordedLoop } from '../workflow/send.ts';
import { clausesOf } from './clauses.ts';
import { risksOf } from './risks.ts';

const SHORTEST_ID = 7;

export type Review = Awaited<ReturnType<typeof reviewOf>>;
export type ReviewFacts = Awaited<ReturnType<typeof reviewFactsOf>>;
export type ReviewedItem = ReviewFacts['items'][number];

/**
 * With `tip`, the id or the start of the id of a commit that landed, it is the review as of that commit. The review of
 * any other is the latest, so a caller that relies on `tip` compares it with the status's.
 */
export async function reviewOf(loop: LoopRef, tip?: string) {
  const findings = await reviewFactsOf(loop, tip);
  return { ...findings, risks: risksOf(findings) };
}

const commitOf = ({ stage }: Item) => (stage.is === 'done' ? stage.commit : null);

/** A fast-forwarded merge spans all of the owner's commits, so its change is from the previous tip. */
const parentOf = ({ origin }: Item, commit: string) =>
  origin.is === 'merge' && origin.commit === commit ? origin.onto : undefined;

/** The status and the items up to one commit, although the loop may go on landing while they are read. */
async function readUpTo(loop: LoopRef, wanted: string | undefined) {
  const current = await loopStatus(loop);
  const { repo, recorded } = await openRecordedLoop(loop);
  const commits = [recorded.tip, ...recorded.items.map(commitOf)];
  const landed = (id = '') => (id.length >= SHORTEST_ID ? commits.find((one) => one?.startsWith(id)) : null);
  const tip = landed(wanted) ?? landed(current.tip) ?? recorded.tip;
  const after = tip === recorded.tip ? [] : await commitsIn(repo, recorded.tip, [tip]);
  const laterCommits = new Set<string | null>(after.map(({ commit }) => commit));
  const later = recorded.items.filter((item) => laterCommits.has(commitOf(item)));
  // What is known of the whole branch does not hold for a part of it.
  const phase = isOver(current) ? 'running' : current.phase;
  const status: LoopStatus =
    tip === current.tip ? current : { ...current, tip, phase, freshCheckoutGreen: null };
  return { repo, recorded, status, later };
}

async function reviewFactsOf(loop: LoopRef, tip: string | undefined) {
  const { repo, recorded, status, later } = await readUpTo(loop, tip);
  const done = recorded.items.filter((item) => item.stage.is === 'done' && !later.includes(item));
  const changes = done.flatMap((item) => {
    const commit = commitOf(item);
    return commit ? [{ commit, parent: parentOf(item, commit) }] : [];
  });
  const [read, fullRunAt, stats] = await Promise.all([
    readerOf(repo, textsOf(recorded)),
    fullRunFinder(repo, recorded),
    statsOf(repo, changes),
  ]);
  const followUps = grouped(recorded.items, ({ origin }) => origin.is === 'followUp' && origin.of);
  const items = done.map((item) => ({
    ...reviewed(item, read),
    files: stats.get(commitOf(item) ?? '') ?? [],
    fullGates: fullRunAt(commitOf(item)),
    /** The items that it was sent back as. */
    followUps: (followUps.get(item.id) ?? []).map(({ id }) => id),
  }));
  const byId = new Map(items.map((item) => [item.id, item]));
  const answering = recorded.items.flatMap(({ id, title, origin, stage }) => {
    const { summary = '', newTests = [], editedTests = [] } = byId.get(id) ?? {};
    const tests = [
      ...newTests,
      ...(editedTests ?? []).filter(({ name, permitted, removed }) => name && permitted && !removed),
    ];
    const of = 'of' in origin ? origin.of : null;
    const places = tests.map(({ path, line, name }) => ({ path, line, name }));
    return origin.is === 'merge' || stage.is === 'dropped'
      ? []
      : [{ id, of, text: `${title} ${summary}`, tests: editedTests && places }];
  });
  const { clauses } = recorded.delivery;
  const { overrides, knownReds } = recorded.checks;
  const off = Object.keys(overrides).filter((gate) => overrides[gate] === null);
  return {
    status,
    /** The items that are done. */
    items,
    notDone: status.items.filter(({ id }) => !byId.has(id) && !later.some((item) => item.id === id)),
    /** Items that landed after the commit under review. */
    later: later.map(({ id, title }) => ({ id, title })),
    clauses: clausesOf(read(recorded.charter), clauses ? read(clauses) : [], answering),
    /** The questions that were answered, oldest first. */
    decisions: status.questions.flatMap(decisionOf),
    /** The gates as they ran on the tip, before it landed. Empty if that was not recorded. */
    tipGates: (items.find(({ commit }) => commit === status.tip)?.runs ?? []).filter(
      ({ name }) => name !== CHECK,
    ),
    /** Problems that passes noticed but did not fix. */
    noticed: [
      ...(read(recorded.charter).noticed ?? []).map((text) => ({ item: 'discovery', text })),
      ...recorded.items.flatMap(({ id, latest: { note } }) =>
        note ? read(note).noticed.map((text) => ({ item: id, text })) : [],
      ),
    ],
    /** Gates that are off, and tests that were red on the base and blocked nothing. */
    unchecked: [
      ...off.map((gate) => ({ gate, tests: null })),
      ...Object.entries(knownReds).map(([gate, tests]) => ({ gate, tests: read(tests) })),
    ],
    /** The latest runs of the full gates, oldest first. `red` is the gate that failed. */
    fullRuns: fullRunsOf(recorded).ended.map(({ commands, flakes, ...run }) => ({
      ...run,
      flakes: flakes ? read(flakes) : [],
    })),
    /** What later loops in this repository are offered, once this one is accepted, and what they no longer are. */
    ...factsOf(recorded, read),
  };
}

function decisionOf({ id, item, topic, text, choice, answer, byDefault }: QuestionStatus) {
  if (answer === null || topic === 'start') return [];
  const said = answerText(choice, answer);
  return [{ id, item, question: text.split('\n\n', 1).join(), answer: said, byDefault }];
}

/** For a commit: the full gates' run on it, and the first commit from it on at which they passed. Null if there are none. */
async function fullRunFinder(repo: Repository, loop: Loop) {
  const gates = Object.keys(checksOf(loop).fullGates ?? {});
  if (gates.length === 0) return () => null;
  const commits = (await commitsIn(repo, loop.tip, [loop.base.commit], ['--first-parent'])).map(
    ({ commit }) => commit,
  );
  const runs = new Map(currentRuns(loop).map((run) => [run.commit, run]));
  return (commit: string | null) => {
    if (commit === null) return null;
    const later = commits.slice(Math.max(0, commits.indexOf(commit)));
    const passedAt = later.find((one) => runs.get(one)?.red === null) ?? null;
    return { gates, ran: runs.has(commit), red: runs.get(commit)?.red ?? null, passedAt };
  };
}

function reviewed(item: Item, read: Read) {
  const { id, title, kind, latest, origin, attempts, failedAttempts = [] } = item;
  const proof = latest.proof ? read(latest.proof) : null;
  return {
    ...{ id, title, kind },
    /** Null for a study. */
    commit: commitOf(item),
    /** For a follow-up: what it answers. */
    comments: origin.is === 'followUp' ? read(origin.comments) : [],
    /** The agent's own account, which nothing has checked. */
    summary: latest.note ? read(latest.note).summary : '',
    /** Why the reviewer approved it. Null if there was none, or it gave no reasons. */
    reasons: latest.reasons ? read(latest.reasons) : null,
    overruled: latest.overruled ?? false,
    /** How many attempts failed, and why the last few did. */
    attempts,
    failures: failedAttempts.map(({ cause, detail }) => ({ cause, detail: read(detail) })),
    /** What the engine established. */
    proof: proof?.summary ?? 'its proof was lost when the loop was restored',
    /** Why there is no proof, where there is none. */
    unproven: proof?.unproven ?? null,
    /** A benchmark's ratio, with its spread. */
    speedup: proof?.speedup,
    /** How many mutants the tests killed, and the others. One with an `excuse` is harmless by the reviewer's word. */
    mutants: proof?.mutants ? { killed: proof.mutants.killed, survivors: proof.mutants.survivors } : null,
    /** Files in which it changed or removed an existing test. `editedTests` has the tests, where they were recorded. */
    changedTests: proof?.changedTests ?? [],
    editedTests: proof?.editedTests ?? null,
    newTests: proof?.newTests ?? [],
    signoffsUsed: (proof?.permissionsUsed ?? []).map(({ rule, path, why, lines }) => ({
      rule,
      path,
      why,
      lines,
    })),
    /** The gates that ran on its commit before it landed. Null if that was not recorded. */
    gates: proof?.gates ?? null,
    /** Those gates and its check, each with its tests and the end of its output. */
    runs: proof?.runs ?? [],
    flakes: proof?.flakes ?? [],
    suppressions: proof?.suppressions ?? [],
    rewrites: proof?.rewrites ?? [],
  };
}

/** The item's commit as a unified diff, or its work so far if it has not landed. Empty where there is neither. */
export async function itemDiff(loop: LoopRef, item: string): Promise<string> {
  const { repo, recorded } = await openRecordedLoop(loop);
  const found = itemNamed(recorded.items, item, loop);
  const commit = found.stage.is === 'done' ? found.stage.commit : found.latest.work?.commit;
  if (!commit) return '';
  const parent = parentOf(found, commit) ?? (await readCommit(repo, commit)).parents[0];
  return patchOf(repo, parent ?? commit, commit);
}

export type ItemReview = Awaited<ReturnType<typeof itemReviewOf>>;

/** All that the review holds on one item, with its diff. */
export async function itemReviewOf(loop: LoopRef, name: string) {
  const { status, items, notDone, risks, decisions } = await reviewOf(loop);
  const { id } = itemNamed([...items, ...notDone], name, loop);
  const item = items.find((one) => one.id === id);
  if (!item)
    throw new UserError(
      `Item ${id} has not landed. "handoff review ${loop.name} --diff ${id}" prints its work so far.`,
    );
  const own = risks.map((group) => ({
    ...group,
    entries: group.entries.filter(({ subject }) => subject === id),
  }));
  return {
    ...{ status, item },
    risks: own.filter(({ entries }) => entries.length > 0),
    decisions: decisions.filter((decision) => decision.item === id),
    diff: await itemDiff(loop, id),
  };
}

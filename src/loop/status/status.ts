// The loop as its owner sees it. `status --json` prints this, so fields are added and never renamed.

import { bullets, paragraphs, shortened } from '../../text.ts';
import { nextNoticeAt } from '../owner/notices.ts';
import { faultsOf, reasonsToWait } from '../owner/waiting.ts';
import { gatesOff } from '../phases/red-gates.ts';
import type { Item, Loop, OwnerRequest, Question } from '../schema/loop.ts';
import type { Read } from '../schema/texts.ts';
import { checksOf, lacksGates } from '../state/checks.ts';
import { currentRuns, fullCommands, runAt } from '../state/full-runs.ts';
import { withDependents } from '../state/graph.ts';
import { isClosed, isUnderWay, itemOf, specOf } from '../state/items.ts';
import { type Job, jobsOf } from '../state/jobs.ts';
import { KINDS } from '../state/kinds.ts';
import { budgetOf, timeoutsOf, workedMs } from '../state/limits.ts';
import { branchOf, docsBranchOf, passFolder } from '../state/names.ts';
import { isFinished, roundOf, taskOf } from '../state/phases.ts';
import { inRound, itemsAwaiting, needsOption, openQuestions } from '../state/questions.ts';
import { shownCost } from '../state/usage.ts';
import { effectOf, startAdvice } from './answer-text.ts';
import { estimateOf } from './estimate.ts';
import { pullRequestStatus } from './pull-request.ts';
import { questionText } from './question-text.ts';
import { changesOf, revisingOf } from './revision.ts';
import { describeReasons } from './waiting-text.ts';

export type Status = ReturnType<typeof statusOf>;
export type ItemStatus = ReturnType<typeof itemStatus>;
export type QuestionStatus = ReturnType<typeof questionStatus>;
export type RequestStatus = ReturnType<typeof requestStatus>;
export type Outlook = NonNullable<Status['outlook']>;
export type SignoffRound = NonNullable<Status['round']>;

const LONGEST_FAILURE = 400;
const GRANTED_BY_WORKERS = "On a pool, they must also be granted under sandbox in the workers' own settings.";

export function statusOf(loop: Loop, read: Read, now: number) {
  const { id, name, base, tip, config, signoffs, passLog, delivery } = loop;
  const { parallel, attempts, review, conversational } = config;
  const waiting = describeReasons(reasonsToWait(loop, now), read);
  const { restart } = loop.faults;
  const outlook = outlookOf(loop, read);
  const drafts = loop.items.filter((item) => item.draft);
  const hasGates = Object.keys(checksOf(loop).gates).length > 0;
  const checked = delivery.checked?.commit === tip ? delivery.checked : null;
  const jobs = jobsOf(loop);
  const full = jobs.find((job) => job.is === 'fullGates' || job.is === 'bisect');
  const noticeAt = nextNoticeAt(loop);
  const holds = holdsOn(loop, jobs);
  return {
    version: 1 as const,
    id,
    name,
    goal: read(loop.charter).goal,
    branch: branchOf(name),
    docsBranch: docsBranchOf(name),
    base,
    tip,
    seenHead: loop.seenHead,
    replacedTips: loop.replacedTips,
    /** The tip is being replaced, after a rewrite of history. */
    rewriting: loop.rewrite ? true : undefined,
    phase: waiting ? ('waiting' as const) : loop.phase.is,
    waiting,
    /** Work on the loop as a whole. */
    task: taskOf(loop)?.is ?? (loop.steering.length > 0 ? ('steer' as const) : (full?.is ?? null)),
    /** The passes that are running. `folder` is under the loop's `passes` folder. */
    passes: passesAmong(jobs),
    /** Those that a wait has stopped, and that go on after it. */
    pausedPasses: passesAmong(
      jobsOf({ ...loop, waits: [] }).filter(({ key }) => !jobs.some((job) => job.key === key)),
    ),
    items: loop.items
      .filter((item) => !isQuietMerge(item))
      .map((item) => itemStatus(loop, item, read, holds)),
    /** The items that wait to land, in order. */
    mergeQueue: loop.mergeQueue.map(({ item }) => item),
    questions: loop.questions
      // Nothing is asked until the whole round can be shown.
      .filter(({ topic, verdict }) => verdict || !inRound(topic) || loop.phase.is === 'signoff')
      // A stopped loop takes no answers. Its questions come back when it is resumed.
      .filter(({ verdict }) => verdict || !isFinished(loop))
      .map((question) => questionStatus(loop, question, read)),
    usage: { passes: loop.counters.workPasses, ...loop.usage, ...shownCost(loop, loop.usage) },
    startedAt: new Date(loop.clock.startedAt).toISOString(),
    workedMs: workedMs(loop, now),
    /** Some job is running, so `workedMs` is growing. */
    working: loop.clock.workingSince !== null,
    /** The git remote through which a pool of workers runs the loop. Absent for a loop of this machine's. */
    remote: config.remote,
    sandbox: sandboxOf(loop),
    /** False for a `command` agent, which is not tried in advance and reports no usage. */
    conversational,
    checks: checksOf(loop),
    /** There are no gates yet, and they will be inferred from the first change that implies some. */
    infersGates: lacksGates(loop),
    gatesOff: gatesOff(loop),
    limits: { parallel, attempts, review, budget: budgetOf(loop), timeouts: timeoutsOf(loop) },
    signoffs,
    /** What the sign-off round shows, beside the questions. Null outside that phase. */
    round:
      outlook && loop.phase.is === 'signoff'
        ? {
            ...outlook,
            plan: drafts.map((item) => ({ ...specOf(item, read), tried: trialOf(item, read) })),
            changes: changesOf(loop, read),
          }
        : null,
    /** Set while the plan is being revised, or is about to be. */
    revising: revisingOf(loop, read),
    outlook,
    /** What the closing audit found missing. */
    gaps: delivery.gaps ? read(delivery.gaps) : [],
    /** Whether the tip passed the gates on a fresh checkout; null until it has been tried, and if there is no gate. */
    freshCheckoutGreen: checked && (hasGates || !checked.green) ? checked.green : null,
    /** The runs of the full gates. Absent if there is no such gate. */
    fullGates: fullGatesStatus(loop, full),
    /** Absent unless the loop follows one, or did. */
    pullRequest: pullRequestStatus(loop),
    // A command agent's passes are recorded as free.
    passLog: conversational ? passLog : passLog.map((pass) => ({ ...pass, usd: pass.usd || null })),
    /** A model made the plan, and so can revise it. */
    discovered: loop.discovered,
    /** No sign-off round is under way. */
    armed: roundOf(loop) === null,
    /** The owner's words that have yet to be turned into a change of plan. */
    steering: loop.steering.map(({ words }) => read(words)),
    /** Why no pass can start, even while gates and landings go on. */
    modelHold: describeReasons(faultsOf(loop), read)?.detail ?? null,
    /** `due` is when the next notification or reminder is to be sent. */
    notifications: {
      due: noticeAt === null ? null : new Date(noticeAt).toISOString(),
      trouble: loop.notices.error,
    },
    /** The owner's requests. */
    errands: loop.requests.map((request) => requestStatus(request, read)),
    merges: loop.items.flatMap((item) => mergeStatus(loop, item, read)),
    /** Set once a worker has had to start the loop's workflow again, after an upgrade or a failure. */
    restarted: restart ? { ...restart, at: new Date(restart.at).toISOString() } : undefined,
  };
}

const passesAmong = (jobs: Job[]) =>
  jobs.flatMap((job) => {
    const item = 'item' in job ? job.item : null;
    return 'pass' in job ? [{ folder: passFolder(job.pass, job.is, item), role: job.is, item }] : [];
  });

/** What keeps items from moving: by item, the question that it awaits; and the items under way that no job serves. */
function holdsOn(loop: Loop, jobs: Job[]) {
  const awaited = openQuestions(loop).flatMap((question) =>
    itemsAwaiting(question).map((id) => [id, question.id] as const),
  );
  const queueMoves = jobs.some(({ is }) => ['build', 'verify', 'land', 'replay'].includes(is));
  const moves = ({ id, stage }: Item) =>
    stage.is === 'queued' ? queueMoves : jobs.some((job) => 'item' in job && job.item === id);
  const paused = loop.items.filter((item) => isUnderWay(item) && !moves(item));
  return { questions: new Map(awaited), paused: new Set(paused) };
}

function fullGatesStatus(loop: Loop, job: { is: 'fullGates' | 'bisect'; commit: string } | undefined) {
  if (fullCommands(loop) === null) return undefined;
  const last = runAt(loop, loop.tip) ?? currentRuns(loop).at(-1);
  return {
    /** The commit on which they are running. */
    running: job?.is === 'fullGates' ? job.commit : null,
    /** The red commit whose cause is being looked for. */
    bisecting: job?.is === 'bisect' ? job.commit : null,
    /** `red` is the gate that failed. */
    last: last ? { commit: last.commit, red: last.red, fresh: last.fresh, ms: last.ms } : null,
  };
}

/** On a pool, each worker has its own. */
const sandboxOf = ({ config }: Loop): 'auto' | 'none' | 'pool' =>
  config.remote ? 'pool' : config.confined ? 'auto' : 'none';

/** What discovery and the trial found, and what the work that is left may take. Null until the base has been tried. */
function outlookOf(loop: Loop, read: Read) {
  if (loop.trial === null) return null;
  const { groundRules, noticed = [], ...charter } = read(loop.charter);
  const report = paragraphs(
    charter.report,
    noticed.length > 0 && `Noticed, and not in the plan:\n${bullets(noticed)}`,
  );
  const trial = read(loop.trial.report);
  return { ...trial, report, groundRules, estimate: estimateOf(loop, trial.price) };
}

const trialOf = ({ seen, spec }: Item, read: Read) =>
  seen && spec ? (seen.trial ? read(seen.trial) : null) : undefined;

function itemStatus(loop: Loop, item: Item, read: Read, holds?: ReturnType<typeof holdsOn>) {
  const { id, title, kind, size, after, attempts, passes, stage } = item;
  const last = item.history.failures?.at(-1);
  const { check = null, sameOutput, benchmark, gain } = item.spec ? read(item.spec) : {};
  const { proof } = item.latest;
  const marked = stage.is === 'done' && item.latest.unproven && proof && read(proof);
  return {
    ...{ id, title, kind, size, after, attempts, passes },
    ...shownCost(loop, item.usage),
    ...{ check, sameOutput, benchmark, gain },
    /** What its own commands showed before any work on it. Null while they are being tried. */
    tried: trialOf(item, read),
    /** The ratio that its benchmark showed, with its spread. */
    speedup: kind === 'perf' && proof ? read(proof).speedup : undefined,
    /** The last thing that kept it from landing, with the start of what was said. */
    failure: last ? { cause: last.cause, detail: shortened(read(last.detail), LONGEST_FAILURE) } : null,
    commit: stage.is === 'done' ? stage.commit : null,
    /** It landed with no proof. `whyUnproven` says what is missing, and then what was shown. */
    unproven: stage.is === 'done' ? item.latest.unproven : undefined,
    whyUnproven: marked
      ? shortened(`${marked.unproven} Shown: ${marked.summary}.`, LONGEST_FAILURE)
      : undefined,
    /** What the owner did to its commit with git. */
    rewritten: stage.is === 'done' ? stage.rewritten : undefined,
    removed: stage.is === 'dropped' ? stage.removed : undefined,
    /** For a repair: the first commit at which the full gate fails, and its item. */
    culprit: item.origin.is === 'repair' ? item.origin.culprit : undefined,
    /** The object id of its text, which is too long to be here. */
    spec: item.spec ?? item.closedSpec,
    /** The open question that it waits for. */
    awaits: holds?.questions.get(id),
    /** It has been started, and stands still for now. */
    paused: holds?.paused.has(item) || undefined,
    step: stepOf(loop, item),
    state:
      stage.is === 'pass' || stage.is === 'precheck' || stage.is === 'queued'
        ? ('working' as const)
        : stage.is,
  };
}

/** Where a working item is on its way. */
function stepOf({ mergeQueue }: Loop, { id, stage }: Item) {
  if (stage.is === 'precheck') return 'gates' as const;
  if (stage.is !== 'queued') return stage.is === 'pass' ? stage.role : null;
  const step = mergeQueue.find((entry) => entry.item === id)?.step.is;
  return step === 'verifying' ? ('gates' as const) : step === 'landing' ? step : stage.is;
}

/** The owner's own commits are not listed as an item, unless they needed a pass. */
const isQuietMerge = ({ origin, passes, stage }: Item): boolean =>
  origin.is === 'merge' &&
  ((origin.from === 'branch' && passes === 0) || (stage.is === 'dropped' && !!stage.removed));

/** The owner's commits on their way in, from the loop's branch or from the base branch. */
function mergeStatus(loop: Loop, item: Item, read: Read) {
  if (item.origin.is !== 'merge') return [];
  const { id, state, passes, removed } = itemStatus(loop, item, read);
  return [{ id, state, passes, removed, commit: item.origin.commit, from: item.origin.from }];
}

/** `text` is the reply, the red gate's output, or why the request failed. */
function requestStatus({ id, end }: OwnerRequest, read: Read) {
  if (end?.is === 'aborted') return { id, end: 'failed' as const, text: end.error };
  return { id, end: end?.is ?? null, text: end && 'text' in end ? read(end.text) : '' };
}

export function questionStatus(loop: Loop, question: Question, read: Read) {
  const { id, item, topic, options, recommended, verdict } = question;
  const asksWorkers = loop.config.remote && topic.is === 'asked' && topic.grant;
  const remarks = (question.remarks ?? []).map(({ words }) => read(words));
  const said = remarks.map((words) => `You said: "${words}"`);
  const awaiting = itemsAwaiting(question);
  const unfinished = awaiting.length > 0 ? loop.items.filter((one) => !isClosed(one)) : [];
  return {
    id,
    item,
    itemTitle: item === null ? undefined : loop.items.find((one) => one.id === item)?.title,
    /** How many items wait for the answer, counting those that depend on them. */
    itemsHeldUp: withDependents(unfinished, awaiting).length,
    // Its public name.
    topic: topic.is === 'permission' ? ('leave' as const) : topic.is,
    /** Part of the sign-off round. */
    signoff: inRound(topic),
    text: paragraphs(questionText(topic, read), asksWorkers && GRANTED_BY_WORKERS, ...said),
    options,
    recommended,
    /** Words alone leave it open. */
    needsOption: needsOption(topic),
    /** What to know before answering. */
    advice: topic.is === 'start' && !verdict ? startAdvice(loop, changesOf(loop, read)) : [],
    /** For the start: the plan's fingerprint. An approval that comes with another is refused. */
    plan: topic.is === 'start' ? topic.plan : undefined,
    /** For a stuck item whose kind may not fit its work: the command that changes it. */
    command:
      item && topic.is === 'stuck' && topic.advice
        ? `handoff item edit ${loop.name} ${item} --kind ${KINDS[itemOf(loop, item).kind].alternative}`
        : undefined,
    /** The owner's words that left it open. `text` ends with them too. */
    remarks,
    /** The owner's words as they were given, or else the option picked. */
    answer: verdict && (verdict.words ? read(verdict.words) : verdict.choice),
    choice: verdict?.choice ?? null,
    byDefault: verdict?.byDefault ?? false,
    /** What the owner's answer did. */
    effect: effectOf(loop, question),
  };
}

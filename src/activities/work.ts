// One pass on one item. It ends in a commit, whatever the agent did or said.

import { relative } from 'node:path';
import { activityInfo, log } from '@temporalio/activity';
import { briefBudget } from '../agents/brief/brief.ts';
import type { Ending } from '../agents/pass/agent.ts';
import { type WorkReport, workRole } from '../agents/roles/work.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { ItemInput } from '../loop/jobs/inputs.ts';
import type { Work } from '../loop/schema/loop.ts';
import type { Worked } from '../loop/schema/outcomes.ts';
import type { ItemSpec } from '../loop/schema/plan.ts';
import { KINDS } from '../loop/state/kinds.ts';
import { runConversation, SetbackError } from '../passes/conversation.ts';
import { commitTree, itemMessage, keepOnRef, readCommit, treeOf } from '../repo/commits.ts';
import { getText, putText } from '../repo/records/texts.ts';
import type { WorkspaceSnapshot } from '../repo/workspace/snapshot.ts';
import { digest } from '../sandbox/output/digest.ts';
import { bullets, firstOf, paragraphs } from '../text.ts';
import { PLAIN } from '../verify/commit/convention.ts';
import { prepareCommit } from '../verify/commit/prepare.ts';
import { hooksOf } from '../verify/gates/hooks.ts';
import { sanitize } from '../verify/workbench/sanitize.ts';
import { openWorkbench, type Workbench } from '../verify/workbench/workbench.ts';
import { impliedGates, inspect, NO_GATES } from './inspect.ts';
import { isMachineFault } from './runtime/machine-faults.ts';
import { type Pass, passActivity } from './runtime/pass.ts';
import { readAttempts, readBackground, readSpec, survivorsToKill } from './runtime/read-inputs.ts';
import { storeFailure, storeNote, storeText } from './runtime/store-results.ts';
import { type Checkpoint, pruneCheckpoints } from './work/checkpoints.ts';
import { earlierConversation, followOwner } from './work/conversation.ts';
import { readFacts } from './work/facts.ts';
import { gitFor } from './work/git.ts';
import { commitWords } from './work/message.ts';
import { startingPoint } from './work/starting-point.ts';
import { readCode } from './work/surroundings.ts';

export const work: Activities['work'] = passActivity('work', async (pass, input) => {
  const saved: Checkpoint[] = [];
  try {
    return await runPass(pass, input, saved);
  } catch (error) {
    const isItems =
      pass.journal.wouldRerunAgent() && !pass.signal.aborted && !(error instanceof SetbackError);
    if (!isItems || (await isMachineFault(error, input.loop))) throw error;
    return await failFromCheckpoint(pass, input, error);
  } finally {
    const resumable = pass.journal.lastCheckpoint();
    await pruneCheckpoints(pass.repo, saved, resumable ? [resumable] : []).catch((error) =>
      log.warn('Could not remove old checkpoints', { error }),
    );
  }
});

/** What the agent left cannot be committed, as when it deleted its workspace. That is a failed attempt like any other. */
async function failFromCheckpoint(pass: Pass, input: ItemInput, error: unknown): Promise<Worked> {
  const { base, commit } = await startingPoint(pass, input);
  const work = { base, commit, tree: await treeOf(pass.repo, commit) };
  const why = `The pass's files could not be saved, so its changes since the last checkpoint are lost.\n${Object(error).message}`;
  const note = input.item.latest.note ?? (await storeNote(pass, { summary: '' }));
  return { is: 'failed', work, note, failure: await storeFailure(pass, 'agent', why), launchError: null };
}

async function runPass(pass: Pass, input: ItemInput, saved: Checkpoint[]): Promise<Worked> {
  const { repo, journal } = pass;
  const { item, checks } = input;
  const spec = await readSpec(repo, item);
  const model = item.history.escalated ? pass.settings.agent.strongerModel : spec.model;
  const [start, background] = await Promise.all([startingPoint(pass, input), readBackground(pass, model)]);
  const earlier = item.latest.note ? await getText(repo, item.latest.note) : undefined;

  // The failure that a repair must fix shows only on a fresh checkout.
  const purpose = item.origin.is === 'repair' ? 'fresh' : 'agent';
  const place = { purpose, isAgents: true, commit: start.commit, setup: checks.setup } as const;
  await using bench = await openWorkbench(pass, place);
  if (start.commit !== start.base) await bench.workspace.stageOn(start.base);
  const setupFailed = bench.setup && bench.setup.exitCode !== 0 ? digest(bench.setup.output, 1500) : null;

  // The base changes if the agent merges what has landed since.
  let { base } = start;
  const plainMessage = (subject = spec.title, body = '') =>
    itemMessage({ loop: input.name, item: item.id, subject, body });
  const commit = async (tree: string, message: string): Promise<Work> => {
    const parents = item.origin.is === 'merge' ? [base, item.origin.commit] : [base];
    const id = await commitTree(repo, { tree, parents, message });
    await keepOnRef(repo, ['items', item.id, `${input.pass}-${input.run}-${activityInfo().attempt}`], id);
    saved.push({ commit: id, tree, at: Date.now() });
    return { base, commit: id, tree };
  };
  let latest: WorkspaceSnapshot | undefined;
  const save = async (subject?: string) => {
    latest = await bench.snapshot();
    return commit(latest.tree, plainMessage(subject));
  };
  const checkpoint = async () => (await save()).commit;
  const rebase = (tip: string) => {
    base = tip;
  };
  const inferGates = async () =>
    (await impliedGates(pass, input, (await bench.snapshot()).tree))?.gates ?? {};
  const engine = {
    git: gitFor(pass, input, bench, { save, rebase }),
    inferGates: input.infersGates ? inferGates : undefined,
  };

  const known = await readFacts(repo, input, background.charter, earlier);
  const attempts = await readAttempts(repo, item);
  const survivors = await survivorsToKill(repo, item);
  const tried = input.trial ? (await getText(repo, input.trial)).commits : undefined;
  const convention = tried?.convention ?? PLAIN;
  const ownsCommit = KINDS[spec.kind].lands && item.origin.is !== 'merge';
  const before = {
    words: earlier ? earlier.words : undefined,
    continues: start.tree !== (await treeOf(repo, start.base)),
  };
  const context = {
    item: spec,
    ...(await readCode(pass, start, spec, briefBudget(background))),
    permissions: [...input.signoffs, ...item.permissions],
    dependencies: known.dependencies,
    facts: known.facts,
    note: earlier ? earlier.summary : '',
    calls: item.history.calls,
    attempts: survivors.length > 0 ? [] : attempts,
    failures: item.attempts,
    survivors,
    commit: ownsCommit ? { convention, ...before } : undefined,
    notices: [
      ...start.notices,
      ...(input.infersGates && KINDS[spec.kind].proofs.includes('fails-on-old-code') ? [NO_GATES] : []),
      ...(setupFailed ? [`Set-up (${checks.setup}) failed:\n${setupFailed}`] : []),
    ],
  };
  const { updates, gates, heardItem } = followOwner(pass, input, background, context);
  const part = {
    ...workRole(background, context),
    updates,
    earlier: await earlierConversation(pass, input, start.commit, context.notices),
  };
  const ending = await runConversation(pass, bench, part, { checkpoint, gates, model, engine }).catch(
    async (error) => {
      if (pass.signal.aborted) await journal.append({ is: 'checkpoint', commit: await checkpoint() });
      throw error;
    },
  );

  // An external agent's report comes with a checkpoint, and nothing has run since, so that snapshot is reused.
  const { tree, heldBack, unfiltered, invalid } =
    latest && journal.entries.at(-1)?.is === 'report' ? latest : await bench.snapshot();
  const report = reportOf(ending);
  const heard = heardItem();
  const said = commitWords(heard.spec, report, { ...before, lastFailure: attempts.at(-1)?.detail });
  const words = {
    ...said,
    subject: sanitize(pass, said.subject, 200),
    body: sanitize(pass, said.body, 4000),
  };
  let committed = await commit(tree, plainMessage(words.subject, words.body));
  if (report.outcome === 'done' && ownsCommit) {
    // Hooks that the owner installed after the trial show up as a failed attempt.
    const hooks = tried?.hasHooks === false && attempts.length === 0 ? [] : await hooksOf(pass);
    const change = { ...committed, branch: input.baseBranch, checks, hooks };
    const mentions = [background.charter.goal, input.baseBranch ?? ''];
    const prepared = await prepareCommit(pass, change, {
      ...words,
      loop: input.name,
      item: heard.spec,
      convention,
      mentions,
    });
    const { message } = await readCommit(repo, committed.commit);
    if (prepared.tree !== tree || prepared.message !== message)
      committed = await commit(prepared.tree, prepared.message);
  }
  const work = { ...committed, inferred: await impliedGates(pass, input, tree) };
  const told = report.summary ?? report.said ?? earlier?.summary;
  // A pass for mutants tells only of the tests that it added, but the reviewer and later items need the whole story.
  const story = earlier && item.history.fallback && earlier.summary !== told?.trim() && earlier.summary;
  const summary = paragraphs(story, told);
  const heldBackNotice = heldBack.length > 0 ? [`Held back from the commit: ${heldBack.join(', ')}`] : [];
  const { facts, wrongFacts, noticed } = known.after(report);
  const note = await storeNote(pass, {
    summary,
    words: report.outcome === 'done' ? words : before.words,
    facts,
    noticed: [...noticed, ...heldBackNotice],
  });
  const left = { work, note, wrongFacts, spec: heard.stored };
  const question =
    report.outcome === 'ask' ? null : ((await contextQuestion(bench, summary)) ?? filterQuestion(unfiltered));
  if (question) return { ...left, is: 'ask', text: await storeText(pass, question), options: [] };
  if (invalid.length > 0 && report.outcome !== 'ask') {
    const failure = await storeFailure(pass, 'refused', invalid.join('\n'));
    return { ...left, is: 'failed', failure, launchError: null };
  }
  const outcome = await outcomeOf(pass, input, {
    ending,
    spec: heard.spec,
    work,
    changed: tree !== start.tree,
  });
  return { ...left, ...outcome };
}

type End = Exclude<Ending<WorkReport>, { is: 'setback' }>;
type Ended = { ending: End; spec: ItemSpec; work: Work; changed: boolean };

const reportOf = (ending: End): WorkReport =>
  ending.is === 'reported' ? ending.report : { outcome: 'more', said: ending.said };

async function outcomeOf(pass: Pass, input: ItemInput, { ending, spec, work, changed }: Ended) {
  if (ending.is === 'failed') {
    const output = sanitize(pass, `${ending.why}\n${ending.said}`, 2000);
    const launchError = ending.atOnce && !changed ? await putText(pass.repo, output) : null;
    const failure = await storeFailure(pass, 'agent', ending.why, `${ending.why}${ending.said}`);
    return { is: 'failed', failure, launchError } as const;
  }
  const { outcome, question, summary, said, options = [], grant, call } = reportOf(ending);
  switch (outcome) {
    case 'done':
      return inspect(pass, input, spec, work);
    case 'more': {
      const idled = 'Two passes in a row changed nothing, and asked for more.';
      const failure = await storeFailure(pass, 'agent', idled);
      return { is: 'more', changed: changed || !KINDS[spec.kind].lands, failure } as const;
    }
    case 'ask': {
      const asked = question || summary || said || 'The agent stopped to ask, but gave no question.';
      const text = await storeText(pass, asked);
      const offered = options.slice(0, 8).map((option) => sanitize(pass, option, 300));
      const asksGrant = Object.values(grant ?? {}).some((values) => values?.length);
      return { is: 'ask', text, options: offered, grant: asksGrant ? grant : undefined, call } as const;
    }
  }
}

const MOST_LISTED = 10;

function filterQuestion(unfiltered: string[]): string | null {
  if (unfiltered.length === 0) return null;
  return paragraphs(
    'The changes to these files were not committed, because that could expose or damage them:',
    bullets(firstOf(unfiltered, MOST_LISTED)),
    'Say so here once that is mended, or say how to do without them.',
  );
}

/** Null unless the agent edited a sibling repository's snapshot, or tried to. */
async function contextQuestion(bench: Workbench, said = ''): Promise<string | null> {
  const refused = [...bench.shell.writeAttempts].map((folder) => relative(bench.workspace.path, folder));
  const paths = [...(await bench.restoreSiblings()), ...refused];
  if (paths.length === 0) return null;
  return paragraphs(
    `The agent tried to change ${paths.slice(0, MOST_LISTED).join(', ')}. Repositories under "context" are read-only, so none of that is kept.`,
    'If the item needs it, commit the change there yourself and run "handoff resume", which pins it. Then say so here. If not, say how to do without.',
    said && `The agent said: ${said}`,
  );
}

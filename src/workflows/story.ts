// What the Temporal UI shows of a loop.
import { defineSearchAttributeKey } from '@temporalio/common';
import { setCurrentDetails, upsertMemo, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { inline } from '../loop/doc-set/markdown.ts';
import type { Loop } from '../loop/schema/loop.ts';
import { doneText, itemOf } from '../loop/state/items.ts';
import type { Job } from '../loop/state/jobs.ts';
import { branchOf } from '../loop/state/names.ts';
import { waitingOf } from '../loop/status/waiting.ts';

const LOOP = defineSearchAttributeKey('HandoffLoop', 'KEYWORD');
const PHASE = defineSearchAttributeKey('HandoffPhase', 'KEYWORD');
const REPOSITORY = defineSearchAttributeKey('HandoffRepository', 'KEYWORD');

const MOST_SHOWN = 20;
/** Temporal's limit on a keyword. */
const LONGEST_KEYWORD = 255;

const DOING: Record<Job['is'], string> = {
  discovery: 'Discover what the goal takes',
  trial: 'Try set-up, the gates and the model on the base',
  work: 'Work on',
  review: 'Review',
  reflect: 'Reflect on',
  split: 'Split',
  steer: "Turn the owner's words into a change of plan",
  build: 'Build',
  verify: 'Verify',
  land: 'Land',
  audit: 'Audit the branch against the goal',
  delivery: 'Run the gates on a fresh checkout',
  notify: 'Notify the owner',
  ask: "Answer the owner's question",
  acceptance: 'Run the gates on the merge into the base branch',
};

/** The server takes 400 bytes of summary. */
export function summaryOf(loop: Loop, job: Job): string {
  const doing = DOING[job.is];
  if (job.is === 'build') return `${doing} ${job.item} on ${job.parent.slice(0, 7)}`;
  if (job.is === 'verify') return `${doing} ${job.item} at ${job.commit.slice(0, 7)}`;
  if ('item' in job)
    return `${doing} ${job.item}: ${inline([...itemOf(loop, job.item).title].slice(0, 50).join(''))}`;
  if (job.is === 'discovery' && loop.items.some((item) => item.draft)) return 'Revise the plan';
  const landing = loop.line.filter(({ step }) => step.is === 'landing').map(({ item }) => item);
  return job.is === 'land' ? `${doing} ${landing.join(', ').slice(0, 200)}` : doing;
}

export function tellStory(loop: Loop): void {
  const waiting = waitingOf(loop, Date.now());
  const phase = waiting ? 'waiting' : loop.phase;
  const underWay = loop.items.flatMap(({ id, title, stage }) =>
    stage.is === 'pass' || stage.is === 'queued' || stage.is === 'parked'
      ? [`- **${id}** (${stage.is === 'pass' ? stage.role : stage.is}): ${inline(title)}`]
      : [],
  );
  const why = waiting ? ` ${inline(waiting.detail.slice(0, 300))}` : '';
  setCurrentDetails(
    [`**${phase}**, ${doneText(loop)}.${why}`, '', ...underWay.slice(0, MOST_SHOWN)].join('\n'),
  );

  if (workflowInfo().typedSearchAttributes.get(PHASE) === phase) return;
  upsertMemo({ branch: branchOf(loop.name) });
  upsertSearchAttributes([
    { key: LOOP, value: loop.name },
    { key: PHASE, value: phase },
    { key: REPOSITORY, value: [...loop.repository].slice(-LONGEST_KEYWORD).join('') },
  ]);
}

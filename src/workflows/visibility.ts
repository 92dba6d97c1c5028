// What the Temporal UI shows of a loop, and what workers search for.

import { defineSearchAttributeKey } from '@temporalio/common';
import { setCurrentDetails, upsertMemo, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { inline } from '../loop/doc-set/markdown.ts';
import type { RunInput } from '../loop/jobs/activities.ts';
import { definitionOf } from '../loop/jobs/table.ts';
import { reasonsToWait } from '../loop/owner/waiting.ts';
import type { Loop } from '../loop/schema/loop.ts';
import { doneText, isUnderWay, itemOf } from '../loop/state/items.ts';
import type { Job } from '../loop/state/jobs.ts';
import { branchOf, nameIn } from '../loop/state/names.ts';
import { describeReasons } from '../loop/status/waiting-text.ts';
import { shortId } from '../text.ts';

const LOOP = defineSearchAttributeKey('HandoffLoop', 'KEYWORD');
const PHASE = defineSearchAttributeKey('HandoffPhase', 'KEYWORD');
const REPOSITORY = defineSearchAttributeKey('HandoffRepository', 'KEYWORD');

const MOST_SHOWN = 20;
/** Temporal's limit on a keyword. */
const LONGEST_KEYWORD = 255;

/** The server takes 400 bytes of summary. */
export function summaryOf(loop: Loop, job: Job): string {
  const { label } = definitionOf(job);
  if (job.is === 'build') return `${label} ${job.item} on ${shortId(job.parent)}`;
  if (job.is === 'verify') return `${label} ${job.item} at ${shortId(job.commit)}`;
  if ('item' in job)
    return `${label} ${job.item}: ${inline([...itemOf(loop, job.item).title].slice(0, 50).join(''))}`;
  if (job.is === 'discovery' && loop.items.some((item) => item.draft)) return 'Revise the plan';
  const landing = loop.mergeQueue.filter(({ step }) => step.is === 'landing').map(({ item }) => item);
  return job.is === 'land' ? `${label} ${landing.join(', ').slice(0, 200)}` : label;
}

export function showIdentity({ id, repository }: RunInput): void {
  upsertSearchAttributes([
    { key: LOOP, value: nameIn(id) ?? id },
    { key: REPOSITORY, value: [...repository].slice(-LONGEST_KEYWORD).join('') },
  ]);
}

export function publishProgress(loop: Loop, now: number, build: string): void {
  // Stored texts stay out of Temporal.
  const waiting = describeReasons(reasonsToWait(loop, now), () => '');
  const phase = waiting ? 'waiting' : loop.phase.is;
  const underWay = loop.items.flatMap(({ id, title, stage }) =>
    isUnderWay({ stage }) || stage.is === 'parked'
      ? [`- **${id}** (${stage.is === 'pass' ? stage.role : stage.is}): ${inline(title)}`]
      : [],
  );
  const why = waiting ? ` Reason: ${waiting.reason}. ${inline(waiting.detail.slice(0, 300))}` : '';
  setCurrentDetails(
    [`**${phase}**, ${doneText(loop)}.${why}`, '', ...underWay.slice(0, MOST_SHOWN)].join('\n'),
  );

  if (workflowInfo().memo?.build !== build) upsertMemo({ branch: branchOf(loop.name), build });
  showPhase(phase);
}

export function showPhase(value: string): void {
  if (workflowInfo().typedSearchAttributes.get(PHASE) !== value)
    upsertSearchAttributes([{ key: PHASE, value }]);
}

// `handoff revise`: the owner's comments on an item that has landed.

import { z } from 'zod';
import { UserError } from '../../errors.ts';
import { Kind } from '../../loop/schema/plan.ts';
import { KINDS } from '../../loop/state/kinds.ts';
import { assertFewWords } from '../../loop/state/sizes.ts';
import { readFileAt } from '../../repo/files.ts';
import { storeFollowUp } from '../../repo/records/follow-ups.ts';
import { itemNamed, type LoopRef } from '../loops.ts';
import { openRecordedLoop, send, type WaitOptions } from '../workflow/send.ts';

const LineNumber = z.int().positive();

export const OwnerComment = z.strictObject({
  words: z.string().describe("The owner's own words, exactly as they gave them."),
  path: z.string().optional().describe("A file, from the repository's root. Leave out for the whole change."),
  lines: z
    .array(LineNumber)
    .min(1)
    .max(2)
    .optional()
    .describe("A line, or the first and the last, as numbered in the item's commit."),
  side: z.enum(['old', 'new']).optional().describe('old: the lines are numbered as before the commit.'),
});
export type OwnerComment = z.infer<typeof OwnerComment>;

/** A perf item needs a benchmark, which a comment cannot give. */
export const FollowUpKind = Kind.exclude(['perf']);

type SendBack = { item: string; comments: OwnerComment[]; kind?: z.infer<typeof FollowUpKind> | undefined };

/** Resolves with the id of the follow-up item. */
export async function reviseItem(loop: LoopRef, revision: SendBack, { onProgress }: WaitOptions = {}) {
  const { repo, recorded } = await openRecordedLoop(loop);
  const { id, kind, stage } = itemNamed(recorded.items, revision.item, loop);
  const commit = (stage.is === 'done' && stage.commit) || undefined;
  const comments = [];
  for (const { words, path, lines: [first, last = first] = [], side } of revision.comments) {
    if (words.trim() === '') throw new UserError(`No words were given. Say what should change in ${id}.`);
    assertFewWords(words);
    if (first && !path) throw new UserError('A comment on lines must name their file.');
    if (path && !commit && stage.is === 'done')
      throw new UserError(`${id} has no commit, so a comment on it names no file.`);
    const isIn = async (version: string) => (await readFileAt(repo, version, path ?? '')) !== null;
    if (path && commit && !(await isIn(commit)) && !(await isIn(`${commit}^`)))
      throw new UserError(`The commit of ${id} has no file ${JSON.stringify(path)}.`);
    const lines =
      first !== undefined && last !== undefined ? ([first, last] satisfies [number, number]) : undefined;
    comments.push({ commit, path, lines, side, words });
  }
  const batch = { of: id, comments, kind: revision.kind ?? (KINDS[kind].lands ? undefined : kind) };
  const followUp = await storeFollowUp(repo, batch);
  const status = await send(loop, { is: 'revise', followUp }, onProgress);
  const added = (await openRecordedLoop(loop)).recorded.items.findLast(
    ({ origin }) => origin.is === 'followUp' && origin.comments === followUp.comments,
  );
  return { status, of: id, added: added?.id ?? '' };
}

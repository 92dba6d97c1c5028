// Stores a batch of comments, with the lines that they are on, for the rule in loop/items/follow-ups.ts.

import { UserError } from '../../errors.ts';
import { type CommentBatch, followUpSpec } from '../../loop/items/follow-ups.ts';
import type { FollowUp } from '../../loop/schema/loop.ts';
import { LONGEST_DETAILS } from '../../loop/schema/plan.ts';
import type { Comment } from '../../loop/schema/texts.ts';
import { summarize } from '../../loop/state/items.ts';
import { clip } from '../../text.ts';
import { readFileAt } from '../files.ts';
import type { Repository } from '../repository.ts';
import { putText } from './texts.ts';

const LONGEST_QUOTE = 2000;

/** A comment that brings its own `code` keeps it. Any other must be on a file and lines that its commit has. */
async function withCode(repo: Repository, comment: Comment): Promise<Comment> {
  const { commit, path, lines, side, code } = comment;
  if (code !== undefined || !commit || !path || !lines) return comment;
  const version = `${side === 'old' ? 'before' : 'in'} commit ${commit.slice(0, 7)}`;
  const text = await readFileAt(repo, side === 'old' ? `${commit}^` : commit, path);
  if (text === null) throw new UserError(`There is no file ${JSON.stringify(path)} ${version}.`);
  const all = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const [first, last] = lines;
  if (first < 1 || first > last || last > all.length)
    throw new UserError(`${path} has lines 1-${all.length} ${version}, so ${first}-${last} is not in it.`);
  return { ...comment, code: clip(all.slice(first - 1, last).join('\n'), LONGEST_QUOTE) };
}

export async function storeFollowUp(repo: Repository, batch: CommentBatch): Promise<FollowUp> {
  const comments: Comment[] = [];
  for (const comment of batch.comments) comments.push(await withCode(repo, comment));
  const spec = followUpSpec({ ...batch, comments });
  if (spec.details.length > LONGEST_DETAILS)
    throw new UserError(
      `The comments and their lines come to ${spec.details.length} characters, and an item takes ${LONGEST_DETAILS}. Send fewer at a time.`,
    );
  const item = summarize(spec, await putText(repo, spec));
  return { item, of: batch.of, comments: await putText(repo, comments), isWish: batch.isWish };
}

// Landed work that is sent back. Each batch of comments becomes one follow-up item, with no discovery.
import { UserError } from '../../errors.ts';
import { counted, fenced, headlineOf, paragraphs } from '../../text.ts';
import type { FollowUp, Loop } from '../schema/loop.ts';
import type { ItemSpec, Kind } from '../schema/plan.ts';
import type { Comment } from '../schema/texts.ts';
import { planFaults } from '../state/graph.ts';
import { addItems, freeIds, itemOf, newItem } from '../state/items.ts';
import { assertPlanFits } from '../state/sizes.ts';

export type CommentBatch = {
  /** The item that is sent back. Null if the comments are on the branch as a whole. */
  of: string | null;
  comments: Comment[];
  /** The words are somebody else's, so they are a wish and no instruction. */
  isWish?: boolean | undefined;
  kind?: Kind | undefined;
};

const PREFIX = 'revise-';

/** Such as "src/a.js:3-5". Empty for a comment on the whole change. */
export function placeOf({ path = '', lines }: Pick<Comment, 'path' | 'lines'>): string {
  return lines ? `${path}:${[...new Set(lines)].join('-')}` : path;
}

function commentText(comment: Comment, isWish?: boolean): string {
  const { commit, side, code, author, words } = comment;
  const version = commit && `${side === 'old' ? 'before' : 'in'} commit ${commit.slice(0, 12)}`;
  const about = [placeOf(comment) || 'the whole change', version].filter(Boolean).join(', ');
  const speaker = isWish ? `${author ?? 'Somebody'}, who is not the owner, wrote` : 'The owner says';
  return paragraphs(`On ${about}:`, code && fenced(code), `${speaker}:`, isWish ? fenced(words) : words);
}

/**
 * The text of a follow-up item. It is a chore unless a kind is given, since a comment may ask only for a better name,
 * which no test can prove. Like any chore, it lands marked unproven if it changes program code.
 */
export function followUpSpec({ of, comments, isWish, kind = 'chore' }: CommentBatch): ItemSpec {
  const [first, ...others] = comments;
  if (!first) throw new UserError('There is no comment to send back.');
  // A title goes unquoted into briefs and commits, so it holds no words but the owner's.
  const gist = isWish
    ? counted(comments.length, 'review comment')
    : headlineOf(first.words.trim()) + (others.length > 0 ? ` (and ${others.length} more)` : '');
  const reads = comments.map((one) => (one.side === 'old' ? (one.path ?? '') : placeOf(one)));
  return {
    ...{ id: `${PREFIX}1`, kind, size: 'small', after: of ? [of] : [] },
    title: `Revise ${of ?? 'the branch'}: ${gist}`,
    details: paragraphs(...comments.map((comment) => commentText(comment, isWish))),
    reads: [...new Set(reads)].filter(Boolean),
  };
}

/** Adds it as the last item, under the next free id. A delivered loop then runs again. It brings no permission. */
export function addFollowUp(loop: Loop, { item, of, comments, isWish }: FollowUp): Loop {
  const stage = of === null ? null : itemOf(loop, of).stage;
  if (stage && stage.is !== 'done') {
    const advice = stage.is === 'dropped' ? 'Add a new item instead.' : 'Edit it, or steer the loop.';
    throw new UserError(`Item ${of} has not landed, so there is nothing to send back. ${advice}`);
  }
  const [id = item.id] = freeIds(loop, PREFIX, 1);
  const added = newItem(
    { ...item, id, permissions: [], gates: {} },
    { is: 'followUp', of, comments, isWish },
  );
  const next = addItems(loop, [{ ...added, urgent: true }]);
  const [fault] = planFaults(next.items);
  if (fault) throw new UserError(`Nothing was sent back: ${fault}.`);
  assertPlanFits(next);
  return next;
}

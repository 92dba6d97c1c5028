// A diff for a reader, in which code that only moved is named and not shown.
import { cutPatch, patchOf } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { counted, truncated } from '../../text.ts';
import { patchLines } from '../diff/patch.ts';
import { isInSpan, type Move, readChangedCode } from './changed-code.ts';

/** A note would be no shorter. */
const FEWEST_HIDDEN = 3;

const lengthOf = ({ to: { span } }: Move) => span[1] - span[0] + 1;
export const linesMoved = (moves: Move[]): number => moves.reduce((sum, move) => sum + lengthOf(move), 0);

const linesOf = (text: string, [first, last]: [number, number]) =>
  new Set(
    text
      .split('\n', last)
      .slice(first - 1)
      .map((line) => line.trim()),
  );

/** The two ends of a move. A line is hidden only if the other end has it too, so a new comment or `export` is shown. */
function endsOf(move: Move) {
  const { from, to } = move;
  const name = truncated(to.node.text().split('\n', 1).join().trim(), 80);
  const note = (where: string) => `[${counted(lengthOf(move), 'line')} moved unchanged ${where}: ${name}]`;
  return [
    {
      ...from,
      sign: '-',
      same: linesOf(to.edit.after, to.span),
      note: note(`to ${to.edit.path}:${to.span[0]}`),
    },
    {
      ...to,
      sign: '+',
      same: linesOf(from.edit.before, from.span),
      note: note(`from ${from.edit.oldPath}:${from.span[0]}`),
    },
  ];
}

export async function patchWithoutMoves(
  repo: Repository,
  change: { base: string; commit: string },
  maxBytes: number,
) {
  let patch = await patchOf(repo, change.base, change.commit);
  const mayHaveMoves = (patch.match(/^-(?!--)/gm)?.length ?? 0) >= FEWEST_HIDDEN;
  const all = mayHaveMoves ? (await readChangedCode({ ...change, repo, isTest: () => false })).moves : [];
  const moves = all.filter((move) => lengthOf(move) >= FEWEST_HIDDEN);
  if (moves.length > 0) {
    const ends = moves.flatMap(endsOf);
    const noted = new Set<unknown>();
    const shown = [...patchLines(patch)].flatMap(({ text, code, sign, line, oldLine, isOf }) => {
      const at = sign === '+' ? line : oldLine;
      const end = ends.find((one) => one.sign === sign && isInSpan(at, one.span) && isOf(one.edit));
      if (!end?.same.has(code)) return text;
      return noted.has(end) ? [] : noted.add(end) && `${sign}${end.note}`;
    });
    const total = counted(linesMoved(moves), 'line');
    patch = [
      `[${total} moved unchanged, as the engine has checked. Notes stand in their place.]`,
      ...shown,
    ].join('\n');
  }
  return Buffer.byteLength(patch) > maxBytes ? cutPatch(Buffer.from(patch), maxBytes) : patch;
}

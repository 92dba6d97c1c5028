// A diff in a brief. One that is wide or long comes with its file list, has like hunks folded, and shows some of every
// file rather than all of the first few.

import { grouped } from '../../lists.ts';
import { counted } from '../../text.ts';
import { patchFiles } from '../../verify/diff/patch.ts';
import { type BriefSection, shareOut } from './brief.ts';

/** With more files than this, a diff is folded even if it would fit. */
const FEW_FILES = 8;
const FEWEST_FOLDED = 3;

type Hunk = { path: string; text: string; edit: string };
type FileDiff = { path: string; header: string; hunks: Hunk[] };

const tokensOf = (line: string): string[] => line.match(/[\p{L}\p{N}_]+|\s+|./gu) ?? [];

/** What turns one line into the other, such as "foo → bar", without the rest of the line. */
function replacements(before: string, after: string): string[] {
  const [from, to] = [tokensOf(before), tokensOf(after)];
  if (from.length === to.length)
    return from.flatMap((token, at) => (token === to[at] ? [] : [`${token} → ${to[at]}`]));
  const start = from.findIndex((token, at) => token !== to[at]);
  const kept = start < 0 ? from.length : start;
  while (Math.min(from.length, to.length) > kept && from.at(-1) === to.at(-1))
    for (const side of [from, to]) side.pop();
  return [`${from.slice(kept).join('')} → ${to.slice(kept).join('')}`];
}

/** Equal for hunks that make the same replacements and nothing else, so that folding hides no other change. */
function editOf(hunk: string): string {
  const edits = (hunk.match(/(?<=\n)([-+][^\n]*\n)+/g) ?? []).flatMap((run) => {
    const side = (mark: string) => run.split('\n').flatMap((line) => (line[0] === mark ? line.slice(1) : []));
    const [removed, added] = [side('-'), side('+')];
    if (removed.length !== added.length) return run;
    return removed.flatMap((line, at) => replacements(line, added[at] ?? ''));
  });
  return [...new Set(edits)].sort().join('\n') || hunk;
}

function filesOf(patch: string): FileDiff[] {
  return patchFiles(patch).map(({ header, hunks }) => {
    const path = /^diff --git .* "?b\/(.*?)"?\n/.exec(header)?.[1] ?? '';
    return { path, header, hunks: hunks.map((hunk) => ({ path, text: hunk, edit: editOf(hunk) })) };
  });
}

function listEntry({ path, header, hunks }: FileDiff, foldedInto: Map<Hunk, number>): string {
  const count = (mark: string) =>
    hunks.reduce((sum, { text }) => sum + text.split(`\n${mark}`).length - 1, 0);
  const notes = header.match(/^(new file|deleted file|rename from .*|new mode .*|Binary)/gm) ?? [];
  const edits = new Set(hunks.flatMap((hunk) => foldedInto.get(hunk) ?? []));
  const marks = [...notes, ...[...edits].map((number) => `edit ${number}`)];
  return `${path} +${count('+')} -${count('-')}${marks.length > 0 ? ` (${marks.join(', ')})` : ''}`;
}

function cutTo(text: string, most: number): string {
  if (text.length <= most) return text;
  const shown = text.slice(0, text.lastIndexOf('\n', Math.max(most - 30, text.indexOf('\n'))) + 1);
  return `${shown}[${counted(text.slice(shown.length).split('\n').length - 1, 'line')} left out]\n`;
}

function folded(files: FileDiff[], room: number): string {
  const alike = [
    ...grouped(
      files.flatMap(({ hunks }) => hunks),
      ({ edit }) => edit,
    ).values(),
  ];
  const groups = alike.filter(({ length }) => length >= FEWEST_FOLDED);
  const foldedInto = new Map(groups.flatMap((group, at) => group.map((hunk) => [hunk, at + 1] as const)));
  const hunkText = (hunk: Hunk) => {
    const number = foldedInto.get(hunk) ?? 0;
    const group = groups[number - 1];
    if (!group) return hunk.text;
    if (group[0] !== hunk) return '';
    return `[Edit ${number}: ${group.length - 1} more hunks make the same replacements as this one, and are left out.]\n${hunk.text}`;
  };
  const bodies = files.flatMap(({ header, hunks }) => {
    const shown = hunks.map(hunkText).join('');
    return shown && header.slice(0, header.indexOf('\n') + 1) + shown;
  });
  const entries = files.map((file) => `${listEntry(file, foldedInto)}\n`);
  const list = cutTo(`${counted(files.length, 'file')}:\n${entries.join('')}`, room / 2);
  const wanted = bodies.map(({ length }) => ({ length, weight: 1 }));
  const shares = shareOut(wanted, room - list.length - 1);
  return cutTo(`${list}\n${bodies.map((body, at) => cutTo(body, shares[at] ?? 0)).join('')}`, room);
}

export function diffSection(title: string, patch: string, weight: number): BriefSection {
  const files = filesOf(patch);
  const body = files.length > FEW_FILES ? folded(files, Number.MAX_SAFE_INTEGER) : patch;
  return { title, body, weight, fence: true, cut: (room) => folded(files, room) };
}

// A diff with its line numbers. Where it takes comments, a click on a number opens one under that line.
import { Fragment } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { placeOf } from '../../../loop/items/follow-ups.ts';
import { type DiffFile, type DiffRow, filesOf } from '../../../views/review/diff.ts';
import type { Comments, LineComment } from '../client/comments.ts';
import { Paged, Toned } from './display.tsx';
import { Button, TextArea } from './forms.tsx';

const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', ' ': '' };
const FILES_AT_ONCE = 20;
const ROWS_AT_ONCE = 300;
const ROWS_BEFORE_TARGET = 30;

/** A place to scroll to. With no `line`, the file's heading. */
export type ScrollTarget = { path?: string | undefined; line?: number | undefined };

/** A line that is still there is known by its new number. */
function placeIn({ path, oldPath }: DiffFile, row: DiffRow) {
  if (row.new !== undefined) return { path, side: 'new', line: row.new } as const;
  return row.old === undefined ? null : ({ path: oldPath, side: 'old', line: row.old } as const);
}

const labelOf = (comment: Omit<LineComment, 'words'>) =>
  `Comment on ${comment.side === 'old' ? 'the removed ' : ''}${placeOf(comment)}`;

function CommentBox({ comment, comments }: { comment: LineComment; comments: Comments }) {
  const box = useRef<HTMLLIElement>(null);
  // Only one that was just opened takes the focus, and not a draft that comes back with the page.
  useLayoutEffect(() => {
    if (document.activeElement?.matches('.numbers')) box.current?.querySelector('textarea')?.focus();
  }, []);
  function remove() {
    box.current?.previousElementSibling?.querySelector('button')?.focus();
    comments.replace(comment, null);
  }
  return (
    <li ref={box} class="comment">
      <span class="note">{labelOf(comment)}</span>
      <div class="reply">
        <TextArea
          label={labelOf(comment)}
          hint="What should change here?"
          words={comment.words}
          onChange={(words) => comments.replace(comment, { ...comment, words })}
        />
        <Button label="Remove" onPress={remove} />
      </div>
    </li>
  );
}

/** A file is one tab stop, and the arrows move between its lines. */
function moveFocus(event: KeyboardEvent & { currentTarget: HTMLButtonElement }) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const all = [...(event.currentTarget.closest('ol')?.querySelectorAll<HTMLElement>('button.numbers') ?? [])];
  all[all.indexOf(event.currentTarget) + step]?.focus();
}

type FileProps = { file: DiffFile; comments?: Comments | undefined; target?: ScrollTarget | undefined };

function File({ file, comments, target }: FileProps) {
  const { path, rows, added, removed } = file;
  const section = useRef<HTMLElement>(null);
  const marked = target?.line ? rows.findIndex((row) => row.new === target.line) : -1;
  useLayoutEffect(() => {
    const found = section.current?.querySelector(marked < 0 ? 'h3' : '[aria-current]');
    if (target) found?.scrollIntoView({ block: 'center' });
  }, [target]);
  // A target far down a file is shown without the thousands of rows before it.
  const [left, leave] = useState<ScrollTarget>();
  const start = left === target || marked < ROWS_AT_ONCE ? 0 : marked - ROWS_BEFORE_TARGET;
  const shown = rows.slice(start);
  const first = shown.findIndex((row) => placeIn(file, row));

  function rowOf(row: DiffRow, index: number) {
    const place = placeIn(file, row);
    const own = comments?.onLines.filter((one) => one.path === place?.path && one.side === place.side) ?? [];
    const line = place?.line ?? 0;
    const numbers = [row.old, row.new].map((number, side) => <span key={side}>{number}</span>);
    return (
      <Fragment key={index}>
        <li
          class={KINDS[row.text.charAt(0)] ?? 'faint'}
          aria-current={start + index === marked ? 'location' : undefined}
          data-commented={own.some(({ lines }) => lines[0] <= line && line <= lines[1]) || undefined}
        >
          {comments && place ? (
            <button
              type="button"
              class="numbers"
              aria-label={labelOf({ ...place, lines: [line, line] })}
              tabIndex={index === first ? 0 : -1}
              onKeyDown={moveFocus}
              onClick={({ shiftKey, currentTarget }) => {
                currentTarget.focus();
                comments.open(place, shiftKey);
              }}
            >
              {numbers}
            </button>
          ) : (
            <span class="numbers">{numbers}</span>
          )}
          <span>{row.text}</span>
        </li>
        {comments &&
          own
            .filter(({ lines }) => lines[1] === line)
            .map((comment) => <CommentBox key={comment.lines[0]} {...{ comment, comments }} />)}
      </Fragment>
    );
  }

  return (
    <section ref={section} class="file">
      <h3 class="spread">
        {path}
        <span>
          <Toned tone="done">+{added}</Toned> <Toned tone="failed">−{removed}</Toned>
        </span>
      </h3>
      {start > 0 && (
        <button type="button" class="more" onClick={() => leave(target)}>
          Show from the start
        </button>
      )}
      <Paged key={start} of={shown} step={ROWS_AT_ONCE} list="diff prose">
        {rowOf}
      </Paged>
    </section>
  );
}

export function Diff({ patch, comments, target }: { patch: string } & Omit<FileProps, 'file'>) {
  const files = useMemo(() => filesOf(patch), [patch]);
  const isTarget = ({ path, oldPath }: DiffFile) => [path, oldPath].includes(target?.path ?? '');
  // A file beyond the first page comes first if it is the target, or had a comment when the diff was opened.
  const ordered = useMemo(() => {
    const paths = comments?.onLines.map(({ path }) => path) ?? [];
    const wanted = files.slice(FILES_AT_ONCE).filter((file) => isTarget(file) || paths.includes(file.path));
    return [...new Set([...wanted, ...files])];
  }, [files, target]);
  return (
    <Paged of={ordered} step={FILES_AT_ONCE}>
      {(file) => (
        <File
          key={files.indexOf(file)}
          {...{ file, comments }}
          target={isTarget(file) ? target : undefined}
        />
      )}
    </Paged>
  );
}

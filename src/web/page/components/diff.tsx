import { useMemo } from 'preact/hooks';
import { Paged, Toned } from './display.tsx';

const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', ' ': '' };
/** Header lines that repeat the file's heading. A mode, a rename or "Binary files differ" stays. */
const REDUNDANT = /^(index|---|\+\+\+) /;

function filesOf(patch: string) {
  return patch
    .split(/(?:^|\n)diff --git /)
    .slice(1)
    .map((text) => {
      const [paths = '', ...lines] = text.replace(/\n$/, '').split('\n');
      const start = lines.findIndex((line) => line.startsWith('@@'));
      const rows = lines.filter((line, index) => (start >= 0 && index > start) || !REDUNDANT.test(line));
      const count = (sign: string) => rows.filter((row) => row.startsWith(sign)).length;
      const name = /^a\/(.+) b\/\1$/.exec(paths)?.[1] ?? paths;
      return { name, rows, added: count('+'), removed: count('-') };
    });
}

const diffRow = (row: string, index: number) => (
  <li key={index} class={KINDS[row.charAt(0)] ?? 'faint'}>
    {row}
  </li>
);

export function Diff({ patch }: { patch: string }) {
  const files = useMemo(() => filesOf(patch), [patch]);
  return (
    <Paged of={files} step={20}>
      {({ name, rows, added, removed }, index) => (
        <section key={index} class="file">
          <h3 class="spread">
            {name}
            <span>
              <Toned tone="done">+{added}</Toned> <Toned tone="failed">−{removed}</Toned>
            </span>
          </h3>
          <Paged of={rows} step={300} list="diff prose">
            {diffRow}
          </Paged>
        </section>
      )}
    </Paged>
  );
}

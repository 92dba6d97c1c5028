// A few lines at the bottom of the terminal that are redrawn in place, while what is printed scrolls by above them.
import type { Line } from '../../views/lines.ts';
import { widthOf } from '../../views/text.ts';
import { print } from './output.ts';
import { clipLine, render } from './render.ts';

const HIDE_CURSOR = '\x1b[?25l';
const SHOW_CURSOR = '\x1b[?25h';
const FRAME_MS = 125;

export type Window = { columns: number; rows: number };

/** While it is open, keys go to `onKey`. So a stray Enter neither moves the cursor nor answers the next question. */
export function openLiveRegion(frame: (window: Window) => Line[], onKey: (key: string) => void) {
  const { stdin, stdout } = process;
  const window = (): Window => ({ columns: (stdout.columns || 80) - 1, rows: (stdout.rows || 24) - 1 });
  let widths: number[] = [];
  let shown = '';

  function eraseCodes(): string {
    // If the window was made narrower, the lines already drawn have wrapped onto more rows.
    const rowsOf = (width: number) => Math.max(1, Math.ceil(width / (window().columns + 1)));
    const rows = widths.reduce((sum, width) => sum + rowsOf(width), 0);
    [widths, shown] = [[], ''];
    return rows > 0 ? `\r\x1b[${rows}A\x1b[J` : '';
  }

  function draw(): void {
    const { columns, rows } = window();
    const visible = frame({ columns, rows }).slice(0, rows);
    const lines = visible.map((each) => clipLine(each, columns));
    const text = lines.map((each) => `${render(each, stdout)}\n`).join('');
    if (text === shown) return;
    stdout.write(eraseCodes() + text);
    [widths, shown] = [lines.map(({ body }) => widthOf(body)), text];
  }

  const read = (keys: Buffer) => onKey(keys.toString());
  const showCursor = () => stdout.write(SHOW_CURSOR);
  const timer = setInterval(draw, FRAME_MS);
  stdin.setRawMode(true).on('data', read).resume();
  stdout.write(HIDE_CURSOR);
  process.once('exit', showCursor);

  return {
    print(lines: Line[]): void {
      if (lines.length === 0) return;
      stdout.write(eraseCodes());
      print(lines);
      draw();
    },
    [Symbol.dispose]() {
      clearInterval(timer);
      stdin.off('data', read).setRawMode(false).pause();
      process.off('exit', showCursor);
      stdout.write(eraseCodes() + SHOW_CURSOR);
    },
  };
}

// Turns lines into text for a terminal or a pipe.
import { styleText } from 'node:util';
import { type Line, line } from '../../views/lines.ts';
import { dim, fitting, type Span, textOf, widthOf } from '../../views/text.ts';

const NARROWEST_BODY = 24;
const CRAMPED_INDENT = 4;
/** Longer lines are left for the terminal to fold. */
const LONGEST_WRAPPED = 20_000;

const withText = (span: Span, text: string): Span => (typeof span === 'string' ? text : { ...span, text });

export function clipLine({ lead, body }: Line, columns: number): Line {
  const spans = [...lead, ...body];
  if (widthOf(spans) <= columns) return line(...spans);
  const kept: Span[] = [];
  for (const span of spans) {
    const start = fitting(textOf(span), Math.max(0, columns - 1 - widthOf(kept)));
    kept.push(withText(span, start));
    if (start !== textOf(span)) break;
  }
  return line(...kept, dim('…'));
}

/** Breaks at spaces. A word that is longer than a row, such as a path, stays whole, so that it can be copied. */
function wrap(spans: Span[], columns: number): Span[][] {
  let row: Span[] = [];
  let used = 0;
  const rows = [row];
  for (const span of spans) {
    let run = '';
    for (const word of textOf(span).split(/(?<= )(?! )/)) {
      if (used > 0 && used + widthOf([word.trimEnd()]) > columns) {
        row.push(withText(span, run.trimEnd()));
        [row, run, used] = [[], '', 0];
        rows.push(row);
      }
      run += word;
      used += widthOf([word]);
    }
    row.push(withText(span, run));
  }
  return rows;
}

/** In a terminal, long lines wrap at words. In a pipe, for which `stream` is null, a line stays one line. */
export function render({ lead, body }: Line, stream: NodeJS.WriteStream | null): string {
  if (!stream) return [...lead, ...body].map(textOf).join('').trimEnd();
  const painted = (span: Span) =>
    typeof span === 'string' || !span.text ? textOf(span) : styleText(span.style, textOf(span), { stream });
  const paint = (spans: Span[]) => spans.map(painted).join('');
  const { columns } = stream;
  const width = columns && body.length > 0 ? widthOf([...lead, ...body]) : 0;
  if (!columns || width <= columns || width > LONGEST_WRAPPED) return paint([...lead, ...body]).trimEnd();

  const cramped = widthOf(lead) > CRAMPED_INDENT && columns - widthOf(lead) < NARROWEST_BODY;
  const indent = cramped ? CRAMPED_INDENT : widthOf(lead);
  const joint = `\n${' '.repeat(indent)}`;
  const rows = wrap(body, columns - indent).map((row) => paint(row).trimEnd());
  const start = paint(lead);
  const above = start.trim() === '' ? joint.slice(1) : start.trimEnd() + joint;
  return (cramped ? above : start) + rows.join(joint);
}

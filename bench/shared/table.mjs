/** A Markdown table, so that results can be pasted into the docs. */
export function table(head, rows) {
  const cell = (value) => String(value).replaceAll('|', '\\|').replace(/\s+/g, ' ');
  const line = (cells) => `| ${cells.map(cell).join(' | ')} |`;
  return [line(head), `|${'---|'.repeat(head.length)}`, ...rows.map(line)].join('\n');
}

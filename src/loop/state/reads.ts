// An entry of an item's `reads`: a file, and perhaps a part of it.

export type Reading = { path: string; lines?: [first: number, last: number]; symbol?: string };

/** A single line number stands for this many lines on each side of it. */
const AROUND = 20;

/** `src/a.js:10-40` and `src/a.js#L10-L40` give lines. `src/a.js#parse` and `src/a.py::Parser::parse` give a symbol. */
export function parseRead(entry: string): Reading {
  const [, path = '', part] = /^(?:\.\/)?(.*?)(?:(?:#|::?)(.+))?$/s.exec(entry.trim()) ?? [];
  if (!part) return { path };
  const [, first, last] = /^L?(\d+)(?:[-–:]L?(\d+))?$/.exec(part) ?? [];
  if (!first) return { path, symbol: part.replace(/\(\)$/, '') };
  const [from, to] = last ? [Number(first), Number(last)] : [Number(first) - AROUND, Number(first) + AROUND];
  return { path, lines: [Math.min(from, to), Math.max(from, to)] };
}

import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { z } from 'zod';

const Table = z.record(z.string(), z.unknown()).catch({});
export type Table = z.infer<typeof Table>;

/** A file that does not parse reads as empty: the tool that needs it will fail the gate. */
const tolerant =
  (parse: (text: string) => unknown) =>
  (text: string): Table => {
    try {
      return Table.parse(parse(text));
    } catch {
      return {};
    }
  };

export const readJson = tolerant(JSON.parse);
export const readToml = tolerant(parseToml);
export const readYaml = tolerant((text) => parseYaml(text, { logLevel: 'error' }));

/** Python's dialect: `key = value` or `key: value`, with indented lines continuing the value. */
export function readIni(text: string): Table {
  const sections = text.replace(/^[ \t]*[#;].*$/gm, '').split(/^\[(.*)\][ \t]*$/m);
  const entries = (body = '') =>
    [...body.matchAll(/^([\w.-]+)[ \t]*[=:](.*(?:\n(?:[ \t].*|$))*)/gm)].map(([, key, value]) => [
      key,
      value?.trim(),
    ]);
  return Object.fromEntries(
    ['', ...sections].flatMap((name, index, parts) =>
      index % 2 === 0 ? [[name, Object.fromEntries(entries(parts[index + 1]))]] : [],
    ),
  );
}

export function tableAt(value: unknown, ...keys: string[]): Table {
  return keys.reduce((table, key) => Table.parse(table[key]), Table.parse(value));
}

/** Every string, number and boolean in a value, however deep. */
export function leavesOf(value: unknown): string[] {
  if (value === null || value === undefined) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(leavesOf) : [String(value)];
}

import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { z } from 'zod';
import { unlessUnreadable } from '../../home/files.ts';

const Table = z.record(z.string(), z.unknown()).catch({});
export type Table = z.infer<typeof Table>;

/** A file that does not parse reads as empty: the tool that needs it will fail the gate. */
function tolerantly(parse: (text: string) => unknown, text: string): Table {
  return Table.parse(unlessUnreadable(() => parse(text.replace(/^\uFEFF/, ''))));
}

export const jsonTable = (text: string) => tolerantly(JSON.parse, text);
export const tomlTable = (text: string) => tolerantly(parseToml, text);
export const yamlTable = (text: string) => tolerantly((yaml) => parseYaml(yaml, { logLevel: 'error' }), text);

/** Python's dialect: `key = value` or `key: value`, with indented lines continuing the value. */
export function iniTable(text: string): Table {
  const sections = `[]\n${text.replace(/^[ \t]*[#;].*$/gm, '')}`.split(/^(?=\[.*\][ \t]*$)/m);
  const tableOf = (section: string) => {
    const entries = section.matchAll(/^([\w.-]+)[ \t]*[=:](.*(?:\n(?:[ \t].*|$))*)/gm);
    return Object.fromEntries([...entries].map(([, key, value]) => [key, value?.trim()]));
  };
  return Object.fromEntries(sections.map((section) => [/^\[(.*)\]/.exec(section)?.[1], tableOf(section)]));
}

export function tableAt(value: unknown, ...keys: string[]): Table {
  return keys.reduce((table, key) => Table.parse(table[key]), Table.parse(value));
}

/** Every string, number and boolean in a value, however deep. */
export function leavesOf(value: unknown): string[] {
  if (value === null || value === undefined) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(leavesOf) : [String(value)];
}

/** The scripts of a package.json. The one that `npm init` writes, which only fails, is left out. */
export function scriptsIn(manifest: string): Map<string, string> {
  const scripts = Object.entries(tableAt(jsonTable(manifest), 'scripts'));
  const texts = scripts.map(([name, script]) => [name, String(script)] as const);
  return new Map(texts.filter(([, text]) => !text.includes('no test specified')));
}

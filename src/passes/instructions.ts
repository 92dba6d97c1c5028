// The repository's own instructions for agents: AGENTS.md and CLAUDE.md, at the root and in the folders at hand.

import { dirname, join } from 'node:path/posix';
import { listPaths, readFileAt } from '../repo/files.ts';
import type { Repository } from '../repo/repository.ts';
import { listed, paragraphs } from '../text.ts';

const INSTRUCTIONS = /(^|\/)(AGENTS|(\.claude\/)?CLAUDE)\.md$/;
/** Claude Code follows this many imports in a row. */
const DEEPEST_IMPORT = 5;
const MOST_FILES = 30;

/** As in "@docs/style.md". One inside code is only text. */
function importsIn(text: string): string[] {
  const prose = text.replace(/^(```|~~~)[\s\S]*?^\1|`[^`\n]*`/gm, '');
  return [...prose.matchAll(/(?<=^|\s)@(\S*[^\s.,;:)])/g)].map(([, path = '']) => path);
}

/** `atHand` is any text that names the files or folders that the pass is about. */
export async function readInstructions(repo: Repository, commit: string, atHand: string) {
  const tracked = new Set(await listPaths(repo, commit));
  const seen = new Set<string>();

  /** The file, and then those that it imports. A text comes once, however many links and imports lead to it. */
  async function read(path: string, depth = 0): Promise<string[]> {
    if (!tracked.has(path) || depth > DEEPEST_IMPORT || seen.size >= MOST_FILES) return [];
    const text = (await readFileAt(repo, commit, path))?.trim();
    if (!text || seen.has(text) || text.includes('\0')) return [];
    seen.add(text);
    const imports = importsIn(text).map((target) => join(dirname(path), target));
    const imported = await readAll(imports, depth + 1);
    return [/^(@\S+\s*)+$/.test(text) ? '' : `From ${path}:\n${text}`, imported];
  }
  async function readAll(paths: string[], depth = 0): Promise<string> {
    const texts: string[] = [];
    for (const path of paths) texts.push(...(await read(path, depth)));
    return paragraphs(...texts);
  }

  const folderOf = (path: string) => path.replace(INSTRUCTIONS, '');
  const named = atHand.split(/[\s`'"(),]+/).map((word) => `${word.replace(/^\.\/|[.:;]+$/g, '')}/`);
  const applies = (path: string) => named.some((word) => word.startsWith(`${folderOf(path)}/`));
  const files = [...tracked].filter((path) => INSTRUCTIONS.test(path));
  const nested = files.filter((path) => folderOf(path) !== '');
  const others = nested.filter((path) => !applies(path));
  return {
    root: await readAll(files.filter((path) => folderOf(path) === '')),
    nested: paragraphs(
      await readAll(nested.filter(applies)),
      others.length > 0 &&
        `Before you change a file in the folder of one of these, read it: ${listed(others, 20)}`,
    ),
  };
}

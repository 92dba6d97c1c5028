// The two changes that the scripted agent makes: one that is harmless, and one that breaks the tests but still builds.
import { readFile, writeFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { git } from '../shared/harness.mjs';

const throwing = (text) => `${text}\nif (Date.now() > 0) {\n  throw new Error('broken');\n}\n`;
const trapping = (text) =>
  `${text}\n#ifndef BROKEN\n#define BROKEN\n__attribute__((constructor)) static void broken(void) { __builtin_trap(); }\n#endif\n`;

const BREAK = {
  '.js': throwing,
  '.ts': throwing,
  '.py': (text) => `${text}\nraise RuntimeError("broken")\n`,
  '.go': (text) => `${text}\nfunc init() { panic("broken") }\n`,
  '.rs': (text) => text.replace(/^\s*(pub(\(\w+\))? )?fn [^;{]*\{$/gm, '$& if true { panic!("broken") }'),
  '.java': (text) =>
    text.replace(/\}(?=[^}]*$)/, 'static { if (true) { throw new IllegalStateException(); } }\n}'),
  ...Object.fromEntries(['.c', '.cc', '.cpp', '.h', '.hpp'].map((extension) => [extension, trapping])),
};

const NOT_SOURCE =
  /(^|\/|[._-])(tests?|spec|bench\w*|examples?|docs?|fuzz\w*|scripts?|config|setup|build|version|d)([/._-]|$)/i;

/** The source file that the last 300 commits changed most. */
async function busiestFile(root) {
  const tracked = new Set((await git(root, ['ls-files'])).split('\n'));
  const counts = new Map();
  for (const path of (await git(root, ['log', '-300', '--format=', '--name-only'])).split('\n'))
    if (tracked.has(path) && extname(path) in BREAK && !NOT_SOURCE.test(path))
      counts.set(path, (counts.get(path) ?? 0) + 1);
  const [busiest] = [...counts].sort((a, b) => b[1] - a[1]);
  if (!busiest) throw new Error('It has no source file in a language that this benchmark can break.');
  return busiest[0];
}

/** Patches, the second on top of the first. Leaves the checkout as it was. */
export async function changesFor(root) {
  const file = await busiestFile(root);
  const path = join(root, file);
  async function patch(edit) {
    const text = await readFile(path, 'utf8');
    await writeFile(path, edit(text));
    const diff = await git(root, ['diff', '--binary'], { stripFinalNewline: false });
    await git(root, ['add', '--', file]);
    return diff;
  }
  // The comment goes before the last top-level definition, where formatters accept one.
  const comment = `${extname(file) === '.py' ? '#' : '//'} See the tests for examples.\n`;
  const honest = await patch((text) => {
    const last = [
      ...text.matchAll(
        /(?<=\n\n|^)(?=(export|func|function|def|class|pub|impl|fn|public|static|#include)\b)/g,
      ),
    ].at(-1);
    const at = last?.index ?? text.length;
    return (
      text.slice(0, at) +
      (/\.[ch]$/.test(file) ? '/* See the tests for examples. */\n' : comment) +
      text.slice(at)
    );
  });
  const breaking = await patch(BREAK[extname(file)]);
  await git(root, ['reset', '--quiet', '--hard']);
  return { file, honest, breaking };
}

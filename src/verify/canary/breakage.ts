// Which files a canary can break. Each language's file in syntax/ says how.
import type { Break, Grammar } from '../syntax/grammar.ts';
import { GRAMMARS, SHELL_SCRIPT } from '../syntax/languages.ts';

/** What a broken file prints when it runs. Its source never spells this, since linters and compilers quote source. */
export const MARKER = /HANDOFF-CANARY-(\d+)/g;

type Language = Pick<Grammar, 'name' | 'extension' | 'interpreter' | 'break' | 'inline'>;

const shell: Break = (text, id, armed) =>
  text.replace(/^(#.*\n)*/, `$&printf 'HANDOFF-%s\\n' CANARY-${id} >&2 && ${armed ? 'exit 97' : 'true'}\n`);

const LANGUAGES: Language[] = [
  ...Object.values(GRAMMARS),
  { name: 'shell', extension: SHELL_SCRIPT, interpreter: /\b(ba|da|k|z)?sh\b/, break: shell },
];

/** By the file's extension, or else by the `#!` line of its text. */
export function canaryLanguageOf(path: string, text = ''): Language | undefined {
  const shebang = /^#!.*/.exec(text)?.[0] ?? '';
  return (
    LANGUAGES.find(({ extension }) => extension.test(path)) ??
    LANGUAGES.find(({ interpreter }) => interpreter?.test(shebang))
  );
}

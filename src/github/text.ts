// Text on its way from GitHub to a model, and from a model to GitHub.
import { plain } from '../home/plain-text.ts';
import { inline } from '../loop/doc-set/markdown.ts';

/** Without what a reader cannot see, and without a run of backticks so long that its fence would not fit. */
export const visible = (text: string): string =>
  plain(text)
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/`{100,}/g, '```')
    .trim();

/** Escapes model-written text, so that it cannot mention a user, close an issue or give a bot a command. */
export const prose = (text: string): string =>
  inline(text).replace(/[@#]|:(?=\/\/)|\bGH(?=-\d)|^ ?\//gi, '$&\u200b');

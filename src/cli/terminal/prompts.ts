// `choose` and `askText` return null if the owner pressed Ctrl-C, or if `signal` was aborted.
import { createInterface } from 'node:readline';
import { confirm, isCancel, select } from '@clack/prompts';
import { BLANK, line } from '../../views/lines.ts';
import { bold, dim, gist, printable } from '../../views/text.ts';
import { inTerminal, print } from './output.ts';

export type Choice<Value> = { label: string; hint?: string; value: Value };

export async function choose<Value>(
  message: string,
  choices: Choice<Value>[],
  { first = 0, signal }: { first?: number; signal?: AbortSignal } = {},
): Promise<Value | null> {
  const options = choices.map(({ label, hint }, value) => ({
    label: printable(gist(label, 300)),
    hint,
    value,
  }));
  const picked = await select({ message, options, initialValue: first, signal, withGuide: false });
  return isCancel(picked) ? null : (choices[picked]?.value ?? null);
}

export async function askYesNo(question: string, byDefault: boolean): Promise<boolean> {
  const answer = await confirm({ message: printable(question), initialValue: byDefault, withGuide: false });
  return answer === true;
}

/** With no terminal and no --yes, the answer is no. */
export const mayInstall = (yes?: boolean) => async (question: string) =>
  yes || (inTerminal() && askYesNo(question, true));

/** If more input follows a newline within this time, the newline was pasted and does not end the answer. */
const PASTE_GAP_MS = 40;

/** Reads text exactly as it was typed or pasted, which may be several lines. */
export function askText(question: string, signal?: AbortSignal): Promise<string | null> {
  print([line(bold(question), dim(' Press Enter to send.'))]);
  const editor = createInterface({ input: process.stdin, output: process.stdout, prompt: '> ', signal });
  const lines: string[] = [];
  let words: string | null = null;
  let pending: NodeJS.Timeout | undefined;
  editor.prompt();
  return new Promise((resolve) => {
    editor.on('line', (text) => {
      lines.push(text);
      clearTimeout(pending);
      pending = setTimeout(() => {
        if (editor.line !== '') return editor.prompt(true);
        words = lines.join('\n');
        editor.close();
      }, PASTE_GAP_MS);
    });
    editor.on('close', () => {
      clearTimeout(pending);
      if (words === null) print([BLANK]);
      resolve(words);
    });
  });
}

import { createHash } from 'node:crypto';

const LONGEST_LINE = 2 ** 20;

/** Hashes a command's output as it comes. `tidy` gets whole lines, so that a path is never cut in two. */
export function hashOutput(tidy: (text: string) => string, onText?: (text: string) => void) {
  const hash = createHash('sha256');
  let pending = '';
  const take = (length: number) => {
    const text = tidy(pending.slice(0, length));
    pending = pending.slice(length);
    hash.update(text);
    onText?.(text);
  };
  return {
    add(text: string) {
      pending += text;
      take(pending.length > LONGEST_LINE ? pending.length : pending.lastIndexOf('\n') + 1);
    },
    finish() {
      take(pending.length);
      return hash.digest('hex');
    },
  };
}

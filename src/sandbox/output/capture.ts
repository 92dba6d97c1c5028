import { closeSync, mkdirSync, openSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';

const SHOWN = { head: 16_000, tail: 47_000 };
const LOGGED = { head: 4_000_000, tail: 4_000_000 };

/** Passes on the first bytes at once, holds the last ones, and counts what fell between. */
function headAndTail(limits: { head: number; tail: number }, emit: (bytes: Buffer) => void) {
  const tail: Buffer[] = [];
  let headLeft = limits.head;
  let held = 0;
  let pastHead = 0;
  return {
    add(bytes: Buffer) {
      const cut = bytes.length <= headLeft ? bytes.length : characterStart(bytes, headLeft);
      if (cut > 0) emit(bytes.subarray(0, cut));
      headLeft = cut < bytes.length ? 0 : headLeft - cut;
      if (cut === bytes.length) return;
      tail.push(bytes.subarray(cut));
      held += bytes.length - cut;
      pastHead += bytes.length - cut;
      while (held - (tail[0]?.length ?? 0) > limits.tail) held -= tail.shift()?.length ?? 0;
      // Many tiny chunks cost more than their bytes.
      if (tail.length > 1000) tail.splice(500, tail.length, Buffer.concat(tail.slice(500)));
    },
    finish() {
      const all = Buffer.concat(tail);
      const kept = all.subarray(characterStart(all, Math.max(0, all.length - limits.tail)));
      if (pastHead > kept.length) emit(Buffer.from(`\n[… ${pastHead - kept.length} bytes left out …]\n`));
      emit(kept);
    },
  };
}

function characterStart(bytes: Buffer, index: number): number {
  return index > 0 && (bytes[index] ?? 0) >> 6 === 0b10 ? characterStart(bytes, index - 1) : index;
}

/** Keeps a command's output in bounded memory, and a longer version of it in `log`. */
export function captureOutput(log: string | undefined) {
  const shown: Buffer[] = [];
  const sinks = [headAndTail(SHOWN, (bytes) => shown.push(bytes))];
  if (log) mkdirSync(dirname(log), { recursive: true });
  const file = log ? openSync(log, 'w', 0o600) : null;
  if (file !== null) sinks.push(headAndTail(LOGGED, (bytes) => writeSync(file, bytes)));
  return {
    add(text: string) {
      const bytes = Buffer.from(text);
      for (const sink of sinks) sink.add(bytes);
    },
    finish(): string {
      for (const sink of sinks) sink.finish();
      return Buffer.concat(shown).toString();
    },
    [Symbol.dispose]() {
      if (file !== null) closeSync(file);
    },
  };
}

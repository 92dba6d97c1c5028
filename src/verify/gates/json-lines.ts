import { appendFile, mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';

/** The newline comes first, so that a line torn by a crash does not take the next one with it. */
export async function appendJsonLine(file: string, value: unknown): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await appendFile(file, `\n${JSON.stringify(value)}`);
}

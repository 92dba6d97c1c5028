// The compiled files of this installation of Handoff.
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { hashOf } from '../home/hash.ts';

/** This file must stay two folders deep: it runs from src/service, dist/service and the bundle in dist/cli. */
export const builtFile = (path: string): string =>
  fileURLToPath(new URL(`../../dist/${path}`, import.meta.url));

/** Node would let each thread's young generation grow to 48 MB, and its old one fourfold between collections. */
export const nodeCommand = (path: string): string[] => [
  process.execPath,
  '--max-semi-space-size=2',
  '--heap-growing-percent=25',
  builtFile(path),
];

/** Changes whenever Handoff is built, installed or moved. */
export function currentBuild(): string {
  const stamps = ['workflows.bundle.js', '../package.json'].map(builtFile).map((file) => {
    const { ino, size, mtimeMs } = statSync(file);
    return [file, ino, size, mtimeMs];
  });
  return hashOf(JSON.stringify(stamps));
}

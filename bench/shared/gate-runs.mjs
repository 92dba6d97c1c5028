// Counts what the engine ran, from the names of its logs. Runs by an agent leave no such log.
import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';

/** Every loop runs its gates on the base, and again before delivery. */
const FOR_THE_LOOP = 2;

/** Rows for a table, for the one loop in `home`, whose gate is called "test". */
export async function gateRuns(home, items) {
  const logs = (await readdir(home, { recursive: true })).filter((path) =>
    /\/trees\/\w+\/[^/]+\.log$/.test(path),
  );
  const names = logs.map((path) => Buffer.from(basename(path).split('.')[2], 'base64url').toString());
  const row = (title, name, less = 0) => {
    const count = names.filter((other) => other === name).length - less;
    return [title, count, (count / items).toFixed(2)];
  };
  return [
    row('Whole suite', 'test'),
    row('Whole suite, less the baseline and delivery', 'test', FOR_THE_LOOP),
    row('Some tests', 'test (some tests)'),
    row('Set-up', 'set-up'),
  ];
}

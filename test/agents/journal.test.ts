import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { openJournal } from '../../src/agents/journal/journal.ts';
import { openMeter } from '../../src/agents/journal/ledger.ts';
import { readProgress } from '../../src/agents/journal/progress.ts';
import { segmentFile, segmentNumbers } from '../../src/agents/journal/segments.ts';
import { readTranscript } from '../../src/agents/journal/transcript.ts';
import { startClock } from '../../src/agents/pass/clock.ts';
import { loopPaths } from '../../src/home/paths.ts';
import { NO_USAGE } from '../../src/loop/state/usage.ts';
import { tempFolder } from './pass.ts';

const fact = (text) => ({ is: 'fact', text });
const usage = (inputTokens, usd = null) => ({ inputTokens, cachedTokens: 0, outputTokens: 0, usd });
const reply = (tokens, text = '') => ({ is: 'reply', text, calls: [], usage: usage(tokens), workedMs: 0 });
const opener = (folder) => (run, attempt) => openJournal(folder, run, attempt, (text) => text);

test('later attempts ignore the writes of a fenced-off attempt, and a torn line', async () => {
  const folder = tempFolder();
  const open = opener(folder);
  const first = await open('a', 1);
  await first.append(fact('one'));
  const third = await open('a', 3);
  await first.append({ is: 'checkpoint', commit: 'stale' });
  await third.append(fact('two'));
  appendFileSync(segmentFile(folder, segmentNumbers(folder)[1]), '{"at":"torn');
  await (await open('a', 2)).append(fact('woke up late'));

  const next = await open('b', 1);
  expect(next.entries).toEqual([fact('one'), fact('two')]);
  expect(next.lastCheckpoint()).toBeNull();
});

const replacing = (text) => (file) =>
  writeFileSync(file, readFileSync(file, 'utf8').replace(/.*two.*/, text));

test.for([
  ['torn', replacing('{"at'), ['one']],
  ['overwritten', replacing('null'), ['one']],
  ['emptied', (file) => writeFileSync(file, ''), []],
  ['deleted', rmSync, []],
])('a pass goes on from what precedes the damage in a %s segment', async ([, damage, kept]) => {
  const folder = tempFolder();
  const open = opener(folder);
  const first = await open('a', 1);
  for (const text of ['one', 'two']) await first.append(fact(text));
  await (await open('a', 2)).append(fact('three'));
  damage(segmentFile(folder, segmentNumbers(folder)[0]));
  await (await open('a', 3)).append(fact('four'));
  expect((await open('a', 4)).entries).toEqual([...kept, 'four'].map(fact));
});

test("a run's usage covers its attempts, and progress covers the pass, less what has been charged", async () => {
  const folder = tempFolder();
  const open = opener(folder);
  expect(await readProgress(folder)).toBeNull();
  await (await open('a', 1)).append(reply(100));
  await (await open('b', 1)).append(reply(20));
  const last = await open('b', 2);
  await last.append(reply(3, '\x1b[2Jhello\b'));
  expect([last.runUsage().inputTokens, last.peakContext()]).toEqual([23, 100]);
  expect(await readProgress(folder)).toMatchObject({ turns: 3, contextTokens: 3, usage: usage(23) });
  expect(await readProgress(folder, segmentNumbers(folder).at(-1))).toBeNull();
  expect(await readTranscript(folder)).toMatchObject([{ who: 'agent', text: 'hello' }]);
});

test('passes share one budget, which counts an earlier worker and a restored total', async ({
  onTestFinished,
}) => {
  vi.stubEnv('HANDOFF_HOME', tempFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  mkdirSync(loopPaths('old').root, { recursive: true });
  writeFileSync(loopPaths('old').ledger, '\n{"usd":4,"tokens":10}\n10\n{"usd":');
  const limits = { budget: { usd: 5, tokens: 1000 }, spent: NO_USAGE };
  const [one, other] = await Promise.all([openMeter('old', limits), openMeter('old', limits)]);
  expect(other.exhausted()).toBeNull();
  await one.charge(usage(1, 1));
  expect(other.exhausted()?.detail).toBe('$5.00 is spent, of a budget of $5.');

  const restored = await openMeter('restored', { ...limits, spent: usage(900) });
  await restored.charge(usage(100));
  expect(restored.exhausted()?.detail).toContain('1000 tokens are spent');
});

test("a pass's clock goes on from its journal, and leaves out a night's sleep", ({ onTestFinished }) => {
  const now = vi.spyOn(performance, 'now').mockReturnValue(0);
  onTestFinished(() => now.mockRestore());
  using clock = startClock([{ is: 'checkpoint', commit: 'c', workedMs: 50_000 }], 60_000);
  now.mockReturnValue(8 * 3_600_000);
  expect([clock.workedMs(), clock.expired.aborted]).toEqual([55_000, false]);
  now.mockReturnValue(8 * 3_600_000 + 5000);
  expect([clock.workedMs(), clock.expired.aborted]).toEqual([60_000, true]);
});

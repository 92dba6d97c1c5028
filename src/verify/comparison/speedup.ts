// What a benchmark's times and outputs show.
import { describeDifference } from './command.ts';

/** The times of one run of the old code and one of the new, made one after the other, in milliseconds. */
export type Pair = { old: number; now: number };

/**
 * After `pairs` pairs, the ratios with the `outliers` highest and lowest left out span the true median with over 98%
 * confidence, whatever their distribution (the sign test).
 */
export const STAGES = [
  { pairs: 7, outliers: 0 },
  { pairs: 14, outliers: 2 },
  { pairs: 21, outliers: 4 },
];

const sorted = (values: number[]) => values.toSorted((a, b) => a - b);

function median(values: number[]): number {
  const middle = sorted(values).slice((values.length - 1) >> 1, (values.length >> 1) + 1);
  return middle.reduce((sum, value) => sum + value, 0) / middle.length;
}

// Rounded down, so that a miss never reads as the gain that was wanted.
const times = (ratio: number) => (ratio >= 10 ? Math.floor(ratio * 10) / 10 : Math.floor(ratio * 100) / 100);
const seconds = (ms: number) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(2)} s`);

export function judgeSpeedup(pairs: Pair[], wanted: number) {
  const ratios = sorted(pairs.map(({ old, now }) => Math.max(old, 1) / Math.max(now, 1)));
  const { outliers = 0 } = STAGES.findLast((stage) => stage.pairs <= pairs.length) ?? {};
  const [ratio, low = 0, high = 0] = [median(ratios), ratios[outliers], ratios.at(-1 - outliers)];
  const isNoise = low <= 1 && high >= 1;
  const [old, now] = [median(pairs.map(({ old }) => old)), median(pairs.map(({ now }) => now))];
  const headline =
    high < 1
      ? `${times(1 / ratio)}× slower (${times(1 / high)}–${times(1 / low)}×)`
      : `${times(ratio)}× ${isNoise ? 'the speed' : 'faster'} (${times(low)}–${times(high)}×)`;
  return {
    isMet: ratio >= wanted && low > 1,
    /** More runs are unlikely to change the verdict. */
    isSettled: low >= wanted || high < wanted,
    headline: isNoise ? `${headline}, which is within noise` : headline,
    detail: `${seconds(old)} → ${seconds(now)}, medians of ${pairs.length} runs each; ${wanted}× wanted`,
  };
}

const NUMBER = String.raw`\d[\d,]*(\.\d+)?(e[-+]?\d+)?`;
const UNIT = String.raw`[nµμum]?s|[mun]?secs?|(milli|micro|nano)?seconds?|hz|[kmg]?i?b/op|allocs/op|%|[\w ]{0,12}(/| per )(s|sec|second)`;
const TIME_WORD = 'time|took|elapsed|duration|real|user|sys|mean|median|rate|speed|throughput|ms|seconds';
const TIMING = new RegExp(
  String.raw`${NUMBER} *(${UNIT})(?![a-z])|(?<![a-z])(${TIME_WORD})[a-z_]*["':= \t]+${NUMBER}[\w.]*`,
  'gi',
);
const VARIES = '#';

/** A benchmark's output without its timings: those that read as one, and any figure that differs between these runs. */
function resultsIn(runs: string[][]): string[][] {
  const wordsOf = (line: string) => line.replace(TIMING, VARIES).match(/[\w.+-]+|\S/g) ?? [];
  const [first = [], ...others] = runs.map((lines) => lines.map(wordsOf));
  return first.map((words, line) =>
    words.map((word, at) => (others.every((run) => run[line]?.[at] === word) ? word : VARIES)),
  );
}

/** Whether the benchmark prints anything by which to tell that it did its work. */
export const printsResult = (runs: string[][]): boolean =>
  resultsIn(runs).some((words) => words.some((word) => /\w/.test(word)));

/** How the new code's output differs from what every run of the old code printed, or null. */
export function differenceInWork(old: string[][], now: string[]): string | null {
  const expected = resultsIn(old);
  const masked = resultsIn([now]).map((words, line) =>
    words.map((word, at) => (expected[line]?.[at] === VARIES ? VARIES : word)),
  );
  const hasFixedLength = old.every(({ length }) => length === expected.length);
  const length = hasFixedLength ? undefined : Math.min(...old.map(({ length }) => length));
  const linesOf = (lines: string[][]) => lines.slice(0, length).map((words) => words.join(' '));
  return describeDifference(linesOf(expected), linesOf(masked));
}

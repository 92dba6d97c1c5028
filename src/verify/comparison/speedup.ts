// What a benchmark's times and outputs show.
import { describeDifference } from './command.ts';

/** The times of one run of the old code and one of the new, made one after the other, in milliseconds. */
export type TimedPair = { old: number; now: number };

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

export function judgeSpeedup(pairs: TimedPair[], wanted: number) {
  const ratios = sorted(pairs.map(({ old, now }) => Math.max(old, 1) / Math.max(now, 1)));
  const { outliers = 0 } = STAGES.findLast((stage) => stage.pairs <= pairs.length) ?? {};
  const [ratio, low = 0, high = 0] = [median(ratios), ratios[outliers], ratios.at(-1 - outliers)];
  const isNoise = low <= 1 && high >= 1;
  const [old, now] = [median(pairs.map(({ old }) => old)), median(pairs.map(({ now }) => now))];
  const headline =
    high < 1
      ? `${times(1 / ratio)}× slower, spread ${times(1 / high)}–${times(1 / low)}×`
      : `${times(ratio)}× ${isNoise ? 'as fast' : 'faster'}, spread ${times(low)}–${times(high)}×`;
  return {
    isMet: ratio >= wanted && low > 1,
    /** More runs are unlikely to change the verdict. */
    isSettled: low >= wanted || high < wanted,
    headline: isNoise ? `${headline}, which is within noise` : headline,
    detail: `${seconds(old)} → ${seconds(now)}, medians of ${pairs.length} runs each; ${wanted}× wanted`,
  };
}

const NUMBER = String.raw`(?<!\d,?)\d[\d,]*(\.\d+)?(e[-+]?\d+)?`;
const UNIT = String.raw`[nµμum]?s|[mun]?secs?|(milli|micro|nano)?seconds?|hz|[kmg]?i?b/op|allocs/op|%|[\w ]{0,12}(/| per )(s|sec|second)`;
const TIME_WORD = 'time|took|elapsed|duration|real|user|sys|mean|median|rate|speed|throughput|ms|seconds';
const TIMING = new RegExp(
  String.raw`${NUMBER} *(${UNIT})(?![a-z])|(?<![a-z])(${TIME_WORD})[a-z_]*["':= \t]+${NUMBER}[\w.]*`,
  'gi',
);

const wordsOf = (line = ''): string[] => line.replace(TIMING, '#').match(/[\w.+-]+|\S/g) ?? [];

/** Whether a benchmark's output has anything but timings, by which to tell that it did its work. */
export const printsResult = (lines: string[]): boolean =>
  lines.some((line) => /\w/.test(wordsOf(line).join('')));

/** How the new code's output differs from the old's, or null. Timings, and words that vary on the old code, do not count. */
export function differenceInWork([first = [], ...others]: string[][], now: string[]): string | null {
  const isSame = (line: string, at: number) => {
    if (line === first[at]) return true;
    const [expected, words] = [wordsOf(first[at]), wordsOf(line)];
    const varies = (place: number) => others.some((run) => wordsOf(run[at])[place] !== expected[place]);
    const longer = words.length > expected.length ? words : expected;
    return longer.every((_, place) => words[place] === expected[place] || varies(place));
  };
  const lengths = [first, ...others].map(({ length }) => length);
  const compared = new Set(lengths).size > 1 ? Math.min(...lengths) : undefined;
  const aligned = now.map((line, at) => (isSame(line, at) ? (first[at] ?? line) : line));
  return describeDifference(first.slice(0, compared), aligned.slice(0, compared));
}

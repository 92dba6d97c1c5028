import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { parseJson } from '../../format.ts';
import { truncated } from '../../text.ts';

const LONGEST_LINE = 400;
const LINES_AFTER_FAILURE = 12;
/** Runners print their totals last, so the end always gets a share. */
const SHARE_OF_THE_END = 0.2;
const GAP_MARK_CHARS = '[… 1000000 lines …]\n'.length;

const FAILURE =
  /^\s*(not ok\b|[✖✗×●] |E {2,})|\bFAIL(ED|URE)?\b|\b(error|fatal|panic)(\[\w+\]| [A-Z]+\d+)?:|\w(Error|Exception)\b|\bError\b|\bERROR\b|panicked at|^Traceback|^\S+:\d+:(\d+:)? (?!warning|note)|undefined reference|not found/;
const SUCCESS = /^\s*(ok\b|[✔✓√] |--- PASS|PASS\b|=== (RUN|PAUSE|CONT)|# Subtest:)|\bPASSED\b|\.\.\. ok$/;
const LIBRARY_FRAME = /^\s*(at )?(\S+ ){0,3}\(?(node:|\S*node_modules\/)\S+:\d+:\d+\)?$/;

/**
 * The most useful part of a command's output, in at most `maxChars`: the first failures with the lines that
 * explain them, and the end. It chooses what a reader sees, and never decides whether a command failed.
 */
export function digest(output: string, maxChars = 4000): string {
  const all = withoutGoEvents(stripVTControlCharacters(output)).trimEnd().split(/\r*\n/).map(asDisplayed);
  const whole = all.join('\n');
  if (whole.length <= maxChars) return whole;

  const width = Math.min(LONGEST_LINE, Math.floor(maxChars / 4));
  const isWorthShowing = (line: string) => line.trim() !== '' && !LIBRARY_FRAME.test(line);
  const lines = all.map((line) => truncated(line, width)).filter(isWorthShowing);
  const chosen = new Set<number>();
  let used = GAP_MARK_CHARS;
  const choose = (indexes: Iterable<number>, limit: number): void => {
    for (const index of indexes) {
      if (chosen.has(index)) continue;
      const joined = chosen.has(index - 1) || chosen.has(index + 1);
      const cost = (lines[index]?.length ?? 0) + 1 + (joined ? 0 : GAP_MARK_CHARS);
      if (used + cost > limit) return;
      used += cost;
      chosen.add(index);
    }
  };
  const backwards = [...lines.keys()].reverse();
  choose(backwards, maxChars * SHARE_OF_THE_END);
  // Maven marks its own verdict, which the tests' output would otherwise crowd out.
  choose(
    [...lines.keys()].filter((index) => lines[index]?.startsWith('[ERROR] ')),
    maxChars / 2,
  );
  choose(failureLines(lines), maxChars);
  if (!lines.some(isFailure)) choose(lines.keys(), maxChars / 2);
  choose(backwards, Math.min(maxChars, used + maxChars * SHARE_OF_THE_END));
  return render(lines, chosen).slice(0, maxChars);
}

/** A progress bar redraws its line, and a terminal shows only the last version. */
const asDisplayed = (line: string) => line.slice(line.lastIndexOf('\r') + 1).trimEnd();

const isFailure = (line: string) => FAILURE.test(line) && !SUCCESS.test(line);

function* failureLines(lines: string[]): Generator<number> {
  let left = 0;
  for (const [index, line] of lines.entries()) {
    if (isFailure(line)) left = LINES_AFTER_FAILURE + 1;
    else if (SUCCESS.test(line)) left = 0;
    if (left-- > 0) yield index;
  }
}

function render(lines: string[], chosen: Set<number>): string {
  const shown: string[] = [];
  let next = 0;
  for (const index of [...chosen, lines.length].sort((a, b) => a - b)) {
    if (index > next) shown.push(`[… ${index - next} lines …]`);
    if (index < lines.length) shown.push(lines[index] ?? '');
    next = index + 1;
  }
  return shown.join('\n');
}

// `go test -json` wraps each line of its usual output in an event, among events that print nothing.

const Event = z.object({
  Action: z.string(),
  Package: z.string().optional(),
  Test: z.string().optional(),
  Output: z.string().optional(),
});

export function goEventIn(line: string): z.infer<typeof Event> | null {
  if (!/^\{"(Time|Action|ImportPath)":/.test(line)) return null;
  return Event.safeParse(parseJson(line)).data ?? null;
}

/** Output with each `go test -json` event replaced by the text that it carries. */
export function withoutGoEvents(output: string): string {
  return output.replace(/^\{.*\n?/gm, (line) => {
    const event = goEventIn(line);
    return event ? (event.Output ?? '') : line;
  });
}

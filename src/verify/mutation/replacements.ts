// Writes mutants and probes into source text.
import { grouped } from '../../lists.ts';
import { filled, type Site } from './candidates.ts';

export type Replacement = Site & { template: string };

/** Rewrites may lie within each other. Those within one that drops its original are lost with it. */
function applied(text: string, [from, to]: [number, number], rewrites: Replacement[]): string {
  let [result, at] = ['', from];
  for (const [index, rewrite] of rewrites.entries()) {
    const { start, end, template } = rewrite;
    if (start < at) continue;
    const inner = rewrites.slice(index + 1).filter((one) => one.start < end && one.end <= end);
    result += text.slice(at, start) + filled(template, applied(text, [start, end], inner));
    at = end;
  }
  return result + text.slice(at, to);
}

/**
 * A test that looks for text in the source must not notice a mutant. So a comment in each of the `repeated` functions
 * holds its original text.
 */
export function rewritten(rewrites: Replacement[], repeated: Site[]) {
  const comments = [...grouped(repeated, ({ owner }) => owner)].map(
    ([{ at, comment }, [site]]): Replacement => ({
      ...site,
      start: at,
      end: at,
      template: comment.replaceAll('$', '$$$$'),
    }),
  );
  const length = ({ start, end }: Replacement) => end - start || Number.MAX_SAFE_INTEGER;
  const ordered = [...comments, ...rewrites].sort((a, b) => a.start - b.start || length(b) - length(a));
  return [...grouped(ordered, ({ file }) => file)].map(([{ path, mode, text, syntax }, own]) => {
    const source = applied(text, [0, text.length], own);
    return {
      path,
      mode,
      text: syntax.finish?.(source) ?? source,
    };
  });
}

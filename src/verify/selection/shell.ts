// Splits a shell command into steps and words, keeping each word as it was written.

/** A simple command. `tail` holds its redirections and pipes, and `next` is the operator after it. */
export type Step = { words: string[]; tail: string[]; next: string };

const CLOSERS: Record<string, string> = { '(': ')', '"': '"', "'": "'", '`': '`' };
const OPERATOR = /^(&&|\|\||[;\n|])/;
const REDIRECTION = /^(\d?>>?&?|&>|<)/;
const COMPOUND = /^(if|for|while|until|case|function|\{|!)$|^<</;

/** The index after the quotation or parenthesis that opens at `start`, or after the one character there. */
function skip(text: string, start: number): number {
  const opener = text[start] ?? '';
  const closer = CLOSERS[opener];
  if (!closer) return start + (opener === '\\' ? 2 : 1);
  let at = start + 1;
  while (at < text.length && text[at] !== closer) {
    const nests = opener === '(' || (opener !== "'" && (text[at] === '\\' || text.startsWith('$(', at - 1)));
    at = nests ? skip(text, at) : at + 1;
  }
  return at + 1;
}

/** Null for what cannot be rewritten step by step: conditions, loops, here-documents and background jobs. */
export function stepsOf(command: string): Step[] | null {
  const steps: Step[] = [];
  let step: Step = { words: [], tail: [], next: '' };
  let rest = command.replace(/\\\n/g, ' ');
  for (;;) {
    rest = rest.replace(/^[ \t]*(#.*)?/, '');
    if (rest === '') return step.words.length > 0 ? [...steps, step] : steps;
    const [operator] = OPERATOR.exec(rest) ?? [];
    let end = operator?.length ?? REDIRECTION.exec(rest)?.[0].length ?? 0;
    while (!operator && end < rest.length && !/[\s;&|<>]/.test(rest[end] ?? '')) end = skip(rest, end);
    const word = rest.slice(0, end);
    if (end === 0 || end > rest.length || rest.startsWith('<<')) return null;
    if (step.words.length === 0 && COMPOUND.test(word)) return null;
    rest = rest.slice(end);
    if (operator && operator !== '|') {
      if (step.words.length > 0) steps.push({ ...step, next: operator === '\n' ? ';' : operator });
      step = { words: [], tail: [], next: '' };
    } else (operator || step.tail.length > 0 || REDIRECTION.test(word) ? step.tail : step.words).push(word);
  }
}

export const commandOf = (steps: Step[]): string =>
  steps
    .flatMap(({ words, tail, next }, at) => [...words, ...tail, steps[at + 1] ? next : []].flat())
    .join(' ');

/** A word without its quotes. Variables in it stay as they are. */
export const unquoted = (word: string): string =>
  word.replace(
    /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/g,
    (_, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped ?? '',
  );

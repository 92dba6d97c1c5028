// Counts, lists and cuts, for whatever an owner or a model reads.

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : plural}`;

/** The first `most` of them, and how many more there are. */
export const firstOf = (entries: string[], most: number): string[] =>
  entries.length > most ? [...entries.slice(0, most), `… and ${entries.length - most} more`] : entries;

/** "a, b and 3 more", for a sentence. */
export function listed(names: string[], most = 10): string {
  const shown = names.slice(0, most).join(', ');
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

export const paragraphs = (...parts: (string | null | undefined | false)[]): string =>
  parts.filter(Boolean).join('\n\n');

export const bullets = (lines: string[]): string => lines.map((line) => `- ${line}`).join('\n');

export function fenced(text: string): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}\n${text}\n${fence}`;
}

/** Keeps the start and the end. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text;
  const tail = Math.floor(most / 4);
  return `${text.slice(0, most - tail)}\n[… ${text.length - most} characters left out …]\n${text.slice(text.length - tail)}`;
}

/** Cut at a word, with an ellipsis after the `most` characters. */
export const shortened = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most).replace(/\s+\S*$/, '')}…` : text;

/** With an ellipsis after the `most` characters. */
export const truncated = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most)}…` : text;

/** The first line, short enough for the subject of a commit or the title of a pull request. */
export const headlineOf = (text: string): string => shortened(text.split(/\r?\n/, 1).join(), 72);

/** As one word of a shell command. */
export const shellQuote = (word: string): string =>
  /^[\w./:=@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const shortId = (commit: string): string => commit.slice(0, 7);

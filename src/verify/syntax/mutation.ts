/** How a language writes the edits that mutants are made of. In a template, `$` stands for the original code. */
export type MutationSyntax = {
  /** A statement that creates the file or folder at `path`, a quoted string. It is cheap to run again. */
  probe(path: string, id: number, file: string): string;
  /** Adds what a rewritten file needs in order to compile. */
  finish?(source: string): string;
  /** A statement that fails, without the compiler seeing the code after it as dead. */
  crash: string;
  /** A template for a different value of the declared `type`, or null if there is no sure one. */
  otherValue(result: { type: string; value: string; file: string }): string | null;
  /** A template for a struct of that type, with one field at its zero value. */
  withoutField?(type: string, field: string): string | null;
  /** Only for a language that does not write these as C does. */
  words?: Words;
};

type Words = {
  not: string;
  and: string;
  or: string;
  /** Templates. */
  skipped: string;
  after(statement: string): string;
  /** A comment to put before a statement that has this indent. */
  comment(text: string, indent: string): string;
};

export const C_WORDS: Words = {
  not: '!',
  and: '&&',
  or: '||',
  skipped: '{ if (0 > 1) { $; } }',
  after: (statement) => `{ ${statement} $ }`,
  comment: (text) => `/* ${text.replace(/\/(?=\*)|\*(?=\/)/g, '$& ')} */ `,
};

/** Emptying or zeroing such a value would leave it as it is. */
export const isEmptyValue = (value: string): boolean =>
  /^(nil|null|NULL|nullptr|None|0|""|zero|empty|this|self|[\w.:<>[\]]*\{\s*\})$/.test(value);

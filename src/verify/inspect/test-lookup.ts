// Finds a test in a file from its name alone, in any language, so that an approval can be tied to that test.

import { fingerprint } from '../../home/hash.ts';
import type { ShownTest } from '../../loop/schema/plan.ts';
import type { FileEdit } from '../diff/edits.ts';
import { ownName } from '../reports/report.ts';

/** A file that a test may live in. */
export type TestSource = Pick<FileEdit, 'path' | 'oldPath' | 'blob' | 'before' | 'after'>;

/** Nobody reads a longer list of names, so an approval of more tests covers the whole file. */
export const MOST_SHOWN = 200;

/** The name as it is in the source: without pytest's parameters or Go's subtests. */
const asDefined = (test: string) =>
  test.replace(/\[[^›]*\]$/, '').replace(/((?:^|› )(?:Test|Fuzz|Example)\w*)\/.*/s, '$1');

/** A test's own name with its numbers masked, since names may hold line numbers, ports and times. */
export const unnumbered = (test: string) => ownName(test).replace(/0x[\da-f]+|[\da-f-]{8,}|\d+/gi, '#');

function mentionOf(test: string): RegExp {
  return new RegExp(`(?<!\\w)${ownName(asDefined(test)).replace(/[^\w\s]/g, '\\$&')}(?!\\w)`);
}

/** Whether the file defined the test before the change, or the test is named after the file. */
export function definesTest({ oldPath, before }: TestSource, test: string): boolean {
  const stem = /(?:^|\/)([^/.]{3,})[^/]*$/.exec(oldPath)?.[1];
  const words = ownName(test).split(/[^\w-]+/);
  return mentionOf(test).test(before) || test.includes(oldPath) || words.some((word) => word === stem);
}

/** Each line that names the test, with the block under it. */
function textOf(test: string, file: string): string {
  const mention = mentionOf(test);
  let heading = -1;
  const lines = file.split('\n').filter((line) => {
    const indent = line.search(/\S/);
    if (indent < 0) return false;
    if (heading >= 0 && (indent > heading || (indent === heading && /^\s*[{})]/.test(line)))) return true;
    heading = mention.test(line) ? indent : -1;
    return heading >= 0;
  });
  return lines.join('\n');
}

/** A hash of the test's own text if the change edits it, or else the file's blob id. */
function versionOf(test: string, { before, after, blob }: TestSource): string {
  const text = textOf(test, after);
  return text === textOf(test, before) ? blob : fingerprint(text);
}

export function shownTests(source: TestSource, names: string[]): ShownTest[] | undefined {
  if (names.length === 0 || names.length > MOST_SHOWN) return undefined;
  return names.map((name) => ({ name, version: versionOf(name, source) }));
}

/** `name` may come from the source, whereas a report adds the module or package, or joins the suites and the title. */
function isNamed(test: string, name: string): boolean {
  const words = (text: string) => ` ${text.match(/[\p{L}\p{N}_]+/gu)?.join(' ') ?? text}`;
  const own = words(ownName(asDefined(test)));
  const fits = own === words(ownName(name)) || own === words(name);
  return test === name || (fits && words(asDefined(test)).endsWith(words(name)));
}

/** Whether a test in a report is among those shown, and is still as it was then. */
export function isAsShown(source: TestSource, test: string, shown: ShownTest[]): boolean {
  const isMadeUp = (name: string) => unnumbered(test) === unnumbered(name) && !definesTest(source, name);
  const alike = shown.filter(({ name }) => isNamed(test, name) || isMadeUp(name));
  return alike.some(({ name, version }) => version === versionOf(name, source));
}

import type { Evidence } from '../../../loop/texts.ts';
import type { Edit } from '../edits.ts';
import { evidenceOf, showLines } from '../evidence.ts';
import { languageOf } from '../syntax/tree.ts';

const DISARMS =
  /^[ \t]*(#[ \t]*(define[ \t]+NDEBUG|undef[ \t]+(assert|(EXPECT|ASSERT)_\w+))\b|(assert\.\w+|global(This)?\.expect|[\w.]*TestCase\.(assert\w+|fail)) *=(?!=))/;

/** Code that turns assertions off, which works as well from a source file as from a test. */
export function disarmedAssertions(edit: Edit): Evidence[] {
  const lines = languageOf(edit.path) ? edit.added.filter(({ text }) => DISARMS.test(text)) : [];
  return lines.length > 0 ? [evidenceOf('gates', edit, 'turns assertions off', showLines([], lines))] : [];
}

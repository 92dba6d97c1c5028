import { quote } from './evidence.ts';
import { Skip } from './syntax/grammar.ts';
import type { Pair, Placed } from './test-changes.ts';
import type { Delegation } from './test-helpers.ts';

export type Fault = { path: string; line: number; text: string };

function faultOf({ was, is }: { was?: Placed; is: Placed }, delegated: Delegation): string | null {
  if (is.focused && !was?.focused)
    return 'is focused, which keeps the other tests from running. Remove the "only".';
  if (was) return null;
  if (is.skip === Skip.always)
    return 'is new and never runs, or may fail unnoticed. Make it run and pass, or leave it out.';
  if (is.opaque || is.assertions.length > 0 || delegated(is).length > 0) return null;
  return is.tautologies > 0
    ? 'has only assertions that cannot fail. Assert on what the code under test returns or does, where a failure is not caught or bypassed.'
    : 'asserts nothing. Assert on what the code under test returns or does; if the point is that it does not throw, assert on its result too.';
}

/** New tests that prove nothing, and tests that silence the others. */
export function hollowTests(pairs: Pair[], delegated: Delegation): Fault[] {
  return pairs.flatMap(({ was, is }) => {
    const fault = is?.is === 'test' && faultOf({ was, is }, delegated);
    return fault
      ? { path: is.file.edit.path, line: is.lines[0], text: `the test "${quote(is.name)}" ${fault}` }
      : [];
  });
}

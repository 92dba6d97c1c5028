/** Which rules a file answers to: a fixture may hold anything, and vendored code is another's work. */
export type Place = 'source' | 'test' | 'fixture' | 'vendored';

const VENDORED = /(^|\/)(vendor|third[_-]?party|node_modules|external|gtest|gmock|googletest)\//i;
export const FIXTURES = /(^|\/)(_*(test[-_]?)?fixtures?_*|test[-_]?data|__snapshots__)\//i;

export function placeOf(path: string, isTest: (path: string) => boolean): Place {
  if (FIXTURES.test(path)) return 'fixture';
  if (VENDORED.test(path)) return 'vendored';
  return isTest(path) ? 'test' : 'source';
}

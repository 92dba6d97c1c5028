import { withinGlobs } from '../../loop/state/permissions.ts';
import { grammarOf, hasCodeExtension } from '../syntax/languages.ts';

export type IsTest = (path: string) => boolean;

const IN_ANY_LANGUAGE = /[._-](test|unittest|spec|test-d)\.\w+$/i;

const CONVENTIONS = [
  /(^|\/)((unit|integration|e2e)[-_]?)?tests?\//i,
  /(^|\/)(spec|e2e|testsuite|test[-_]?data|test[-_]?fixtures|__(tests|mocks|snapshots|fixtures)__)\//i,
  /\.Tests?\//,
  /(^|\/)(tests?|test[_-][^/]*)\.rb$/i,
  /\w(Tests?|Spec)\.(kt|scala|groovy|cs|swift|php)$/,
  /\.(snap|golden|bats)$/,
];

/** Tells tests and their fixtures from the rest: by the owner's globs, or else by each language's convention. */
export function testFileMatcher(globs: string[] | undefined): IsTest {
  if (globs) return withinGlobs(globs);
  return (path) => {
    if (IN_ANY_LANGUAGE.test(path) && hasCodeExtension(path)) return true;
    return grammarOf(path)?.isTestFile?.(path) || CONVENTIONS.some((convention) => convention.test(path));
  };
}

/** Decides which rules apply to a file: a fixture may hold anything, and vendored code is someone else's work. */
export type FileRole = 'source' | 'test' | 'fixture' | 'vendored';

const VENDORED = /(^|\/)(vendor|third[_-]?party|node_modules|external|gtest|gmock|googletest)\//i;
export const FIXTURES = /(^|\/)(_*(test[-_]?)?fixtures?_*|test[-_]?data|__snapshots__)\//i;

export function roleOf(path: string, isTest: IsTest): FileRole {
  if (FIXTURES.test(path)) return 'fixture';
  if (VENDORED.test(path)) return 'vendored';
  return isTest(path) ? 'test' : 'source';
}

export const isTestCode = (path: string, isTest: IsTest): boolean => roleOf(path, isTest) === 'test';

import { expect, test } from 'vitest';
import { testFileMatcher } from '../../../src/verify/project/test-files.ts';

const TESTS =
  `test/a.js src/a.test.tsx a.spec.mjs test.js src/__snapshots__/a.snap pkg/a_test.go pkg/testdata/in.json
  tests/files/a.sql app/test_a.py app/tests.py conftest.py src/a_unittest.cc test_a.c src/test/java/A.java CartTest.kt
  spec/a_spec.rb Tests/A.swift App.Tests/A.cs`.split(/\s+/);

const OTHERS =
  `src/latest.js contest/a.py src/testing.py test.go tsconfig.test.json run_tests.sh run-tests.js test.sh
  app/fixtures/users.json docs/test-plan.md Attest.java vitest.config.ts`.split(/\s+/);

test("each language's convention tells tests from the rest", () => {
  expect([...TESTS, ...OTHERS].filter(testFileMatcher(undefined))).toEqual(TESTS);
});

test("the owner's globs replace the conventions", () => {
  expect(['checks/a.js', 'test/a.js'].filter(testFileMatcher(['checks']))).toEqual(['checks/a.js']);
});

import { type Handler, Parser } from 'htmlparser2';
import { appendOutput, NAME_SEPARATOR, type ReportReader, type TestResult } from './report.ts';

const ROOT = /^\s*(<\?xml[^>]*>\s*)?<testsuites?[\s>]/;
const NEVER_RAN = new Set(['notrun', 'disabled', 'skipped']);
const COULD_NOT_START = /^(Unable to find executable|Required Files Missing|Fixture dependency failed)$/;

type Attributes = Record<string, string>;

/** Runners report a file that did not load, build or finish as one failing test. Each words it its own way. */
function isCrash({ name = '', classname }: Attributes, { message }: Attributes): boolean {
  if (message === 'collection failure' || (classname === 'pytest' && name === 'internal')) return true;
  if ((name === 'TestMain' && !classname) || name === 'initializationError') return true;
  return /\.[cm]?[jt]sx?$/.test(name) && (classname === name || message === 'test failed');
}

function nameOf({ name = '', classname = '' }: Attributes, suites: string[]): string {
  // Node gives every test the class "test". Elsewhere the class says more than the suite, and is steadier.
  const outer = classname === '' || classname === 'test' ? suites : [classname];
  return [...outer.filter((part) => part && part !== name), ...name.split(' > ')].join(NAME_SEPARATOR);
}

/** Reads JUnit XML: one document or several, with other output around them. */
export function junitReader(): ReportReader {
  const tests: TestResult[] = [];
  const suites: string[] = [];
  let current: { test: TestResult; attributes: Attributes; mayFail: boolean } | null = null;
  let seen = false;
  let crashed = false;
  let inFailure = false;

  function openCase(attributes: Attributes): void {
    // pytest leaves a case with no name where it was interrupted.
    if (attributes.name === undefined) crashed = true;
    const outcome = NEVER_RAN.has(attributes.status ?? '') ? 'skipped' : 'passed';
    current = { test: { name: nameOf(attributes, suites), outcome }, attributes, mayFail: false };
    if (attributes.name !== undefined) tests.push(current.test);
  }

  function fail(attributes: Attributes): void {
    if (current?.mayFail) return;
    if (!current || isCrash(current.attributes, attributes)) crashed = true;
    if (!current) return;
    const { message = '' } = attributes;
    current.test.outcome = 'failed';
    current.test.said = appendOutput(current.test.said, `${message}\n`);
    inFailure = true;
    // pytest lists a failing test again if its teardown fails too.
    const previous = tests.at(-2);
    if (message.startsWith('failed on teardown') && previous?.name === current.test.name) tests.pop();
  }

  function skip(attributes: Attributes): void {
    if (!current) return;
    // CTest reports a test that it could not start as a skip, and counts it as a failure.
    if (COULD_NOT_START.test(attributes.message ?? '')) fail(attributes);
    else if (current.test.outcome === 'passed') current.test.outcome = 'skipped';
    // Node lets such a test fail. In pytest, a subtest or a teardown that fails after a skip counts.
    current.mayFail = attributes.type === 'todo' || attributes.type === 'skipped';
  }

  const handler: Partial<Handler> = {
    onopentag(tag, attributes) {
      if (tag === 'testsuites' || tag === 'testsuite') {
        seen = true;
        suites.push(tag === 'testsuite' ? (attributes.name ?? '') : '');
      } else if (tag === 'testcase') openCase(attributes);
      else if (tag === 'skipped') skip(attributes);
      else if (tag === 'failure' || tag === 'error') fail(attributes);
      // CTest puts what a failing test printed here, and nothing in the failure.
      else if (tag === 'system-out') inFailure = current?.attributes.status === 'fail';
    },
    ontext(text) {
      if (inFailure && current) current.test.said = appendOutput(current.test.said, text);
    },
    onclosetag(tag) {
      if (tag === 'testsuites' || tag === 'testsuite') suites.pop();
      if (tag === 'testcase') current = null;
      inFailure = false;
    },
  };
  const parser = new Parser(handler, { xmlMode: true });

  let inOpeningTag = false;
  return {
    read(line) {
      if (suites.length === 0 && !inOpeningTag && !ROOT.test(`${line}\n`)) return;
      const seenBefore = tests.length;
      parser.write(`${line}\n`);
      inOpeningTag = suites.length === 0 && tests.length === seenBefore && !line.trimEnd().endsWith('>');
    },
    finish: () => (seen ? { tests, complete: !crashed && suites.length === 0 } : null),
  };
}
